"""What becomes of one `tools/call`."""

import asyncio
import functools
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from msgspec import Raw

from ..rpc.messages import encode
from ..rpc.params import arguments_of
from ..syntax.values import Json
from .catalogue import Catalogue
from .judge import Judge
from .listing import Listing
from .message import Message
from .names import Naming
from .notes import Note, Notes
from .server import Deliver, NoResult, Server, ServerError
from .tasks import RefusedTasks


async def _at_once(work: Callable[[], Any]) -> Any:
    return work()


class Terms(NamedTuple):
    judge: Judge
    naming: Naming
    is_remote: bool
    work: Callable[[Callable[[], Any]], Awaitable[Any]] = _at_once
    """Runs a judgement that may be slow. Where there are several clients, it must not be on the event loop."""


class _Verdict(NamedTuple):
    call: Message
    note: Note | None = None
    refusal: str | None = None


class Calls:
    def __init__(self, server: Server, catalogue: Catalogue, terms: Terms) -> None:
        self._server, self._catalogue, self._terms = server, catalogue, terms
        self.notes, self.refused_tasks = Notes(server), RefusedTasks()
        self.held: set[Message] = set()
        """The calls that have been neither sent on nor refused yet."""
        self.none_held = asyncio.Event()
        self.none_held.set()

    async def handle(self, call: Message, deliver: Deliver) -> None:
        self.held.add(call)
        self.none_held.clear()
        try:
            sent, note, refusal = await self._verdict(call)
        finally:
            self.held.remove(call)
            if not self.held:
                self.none_held.set()
        if refusal is None:
            await (self.notes.send(sent, deliver, note) if note else self._server.send(sent, deliver))
        elif call.id is not None:
            await deliver(self._refusal(call, refusal))

    async def _verdict(self, call: Message) -> _Verdict:
        name, catalogue = call.string("params", "name"), self._catalogue
        if name is None:
            return _Verdict(call)  # no tool can run, and the server has its own words for that
        # The SDKs' lists are stale at once. A call that would go on untouched is not worth a round trip.
        aged = catalogue.only_aged(call, name) if self._terms.is_remote else None
        if aged and (verdict := await self._judged(aged, call, name, only_if_clean=True)):
            catalogue.renew_in_background(call)
            return verdict
        try:
            listing = await catalogue.listing_for(call, name)
        except ServerError as error:
            await self._judged(Listing(None), call, name)  # for `--record`
            if self._terms.judge.only_looks:
                return _Verdict(call)
            if not isinstance(error, NoResult):
                raise
            why = str(error)[:350]
            return _Verdict(
                call, refusal=f"The call to {name[:128]} was not run, since it could not be checked: {why}."
            )
        verdict = await self._judged(listing, call, name)
        assert verdict
        return verdict

    def _judged(
        self, listing: Listing, call: Message, name: str, *, only_if_clean: bool = False
    ) -> Awaitable[_Verdict | None]:
        # MCP lets a client leave out the arguments, which is no fault of the model's.
        raw = call.raw("params", "arguments") or Raw(b"{}")
        work = _at_once if listing.is_quick(name, len(raw)) else self._terms.work
        return work(functools.partial(self._decide, listing, call, name, raw, only_if_clean))

    def _decide(self, listing: Listing, call: Message, name: str, raw: Raw, only_if_clean: bool) -> _Verdict | None:
        """It may run in any thread."""
        judge, listed, arguments = self._terms.judge, listing.compiled(self._catalogue.server), arguments_of(raw)
        if only_if_clean and not judge.is_clean(listed, name, arguments):
            return None
        decision = judge.decide(listed, name, arguments)
        if decision.arguments is not None:
            if decision.name != name:
                call = call.changed(["params", "name"], encode(decision.name))
            call = call.changed(["params", "arguments"], encode(decision.arguments)).read_ahead()
            call.is_repaired = True
        tool = listing.by_name.get(decision.name or name)
        call.schema = tool.get("inputSchema") if tool else None

        def conclude(error: str | None) -> Awaitable[str | None]:
            return self._terms.work(functools.partial(judge.conclude, listed, name, arguments, error))

        return _Verdict(call, conclude if decision.awaits_answer else decision.note, decision.refusal)

    def _refusal(self, call: Message, text: str) -> Message:
        result: dict[str, Json] = {"content": [{"type": "text", "text": text}], "isError": True}
        if call.version:
            result["resultType"] = "complete"
        elif isinstance(call.value("params", "task"), dict):
            result = self.refused_tasks.add(result)
        return call.answer(result)
