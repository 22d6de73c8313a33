"""What becomes of one `tools/call`."""

import asyncio
import functools
import json
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from msgspec import Raw

from ..rpc.messages import encode
from ..rpc.params import arguments_of
from ..syntax.values import Json
from ..workspace.mcp_calls import Decision
from .asking import Listing, NoResult
from .catalogue import Catalogue
from .judge import Judge, Listed
from .message import Message
from .names import Naming
from .notes import Note, Notes
from .server import Deliver, Server, ServerError
from .tasks import RefusedTasks


async def _at_once(work: Callable[[], Any]) -> Any:
    return work()


class Terms(NamedTuple):
    judge: Judge
    naming: Naming
    is_remote: bool
    work: Callable[[Callable[[], Any]], Awaitable[Any]] = _at_once
    """Runs a judgement. Where there are several clients, it must not be on the event loop."""


class _Verdict(NamedTuple):
    answer: Message | None
    call: Message
    note: Note | None = None


@functools.lru_cache(32)
def _compiled(server: str, definitions: str) -> Listed:
    """Clients that are offered the same tools share them, and an unchanged list is not compiled again."""
    return Listed(server, json.loads(definitions))


class Calls:
    def __init__(self, server: Server, catalogue: Catalogue, terms: Terms) -> None:
        self._server, self._catalogue, self._terms = server, catalogue, terms
        self.notes, self.refused_tasks = Notes(server), RefusedTasks()
        self._last: tuple[Listing, Listed] | None = None
        self.held: set[Message] = set()
        self.none_held = asyncio.Event()
        self.none_held.set()

    async def handle(self, call: Message, deliver: Deliver) -> None:
        self.held.add(call)
        self.none_held.clear()
        try:
            answer, sent, note = await self._verdict(call)
        finally:
            self.held.remove(call)
            if not self.held:
                self.none_held.set()
        if answer is None:
            await (self.notes.send(sent, deliver, note) if note else self._server.send(sent, deliver))
        elif call.id is not None:
            await deliver(answer)

    async def _verdict(self, call: Message) -> _Verdict:
        name, catalogue, work = call.string("params", "name"), self._catalogue, self._terms.work
        if name is None:
            return _Verdict(None, call)  # no tool can run, and the server has its own words for that
        # The SDKs' lists are stale at once. A call that would go on untouched is not worth a round trip.
        if self._terms.is_remote and (aged := catalogue.only_aged(call, name)):
            decided = await work(functools.partial(self._decide, aged, call, name, only_if_clean=True))
            if decided:
                catalogue.renew_in_background(call)
                return self._carried_out(call, *decided)
        try:
            listing = await catalogue.listing_for(call, name)
        except ServerError as error:
            await work(functools.partial(self._decide, Listing(None), call, name))  # for `--record`
            if self._terms.judge.only_looks:
                return _Verdict(None, call)
            if not isinstance(error, NoResult):
                raise
            return self._refusal(
                call, f"The call to {name[:128]} was not run, since it could not be checked: {str(error)[:350]}."
            )
        return self._carried_out(call, *await work(functools.partial(self._decide, listing, call, name)))

    def _decide(
        self, listing: Listing, call: Message, name: str, *, only_if_clean: bool = False
    ) -> tuple[Decision, Message, Note | None] | None:
        """All that may take long. It may run in any thread."""
        judge, arguments, last = self._terms.judge, _arguments(call), self._last
        if last is None or last[0] is not listing:
            last = self._last = listing, _compiled(self._catalogue.server, json.dumps([*listing.by_name.values()]))
        listed = last[1]
        if only_if_clean and not judge.is_clean(listed, name, arguments):
            return None
        decision = judge.decide(listed, name, arguments)
        if decision.arguments is not None:
            call = call.changed(["params", "name"], encode(decision.name))
            call = call.changed(["params", "arguments"], encode(decision.arguments))
            call.is_repaired = True
        tool = listing.by_name.get(decision.name or name)
        call.schema = tool.get("inputSchema") if tool else None

        def conclude(error: str | None) -> Awaitable[str | None]:
            return self._terms.work(functools.partial(judge.conclude, listed, name, arguments, error))

        return decision, call, conclude if decision.awaits_answer else decision.note

    def _carried_out(self, sent: Message, decision: Decision, call: Message, note: Note | None) -> _Verdict:
        return _Verdict(None, call, note) if decision.refusal is None else self._refusal(sent, decision.refusal)

    def _refusal(self, call: Message, text: str) -> _Verdict:
        result: dict[str, Json] = {"content": [{"type": "text", "text": text}], "isError": True}
        if call.version:
            result["resultType"] = "complete"
        elif isinstance(call.value("params", "task"), dict):
            result = self.refused_tasks.add(result)
        return _Verdict(call.answer(result), call)


def _arguments(call: Message) -> object:
    """MCP lets a client leave them out, which is no fault of the model's."""
    return arguments_of(call.raw("params", "arguments") or Raw(b"{}"))
