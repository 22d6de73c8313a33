"""What becomes of one `tools/call`."""

import asyncio
import functools
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from msgspec import Raw

from ..core.syntax.values import Json
from ..rpc.messages import encode
from ..rpc.params import arguments_of
from ..service.mcp_calls import McpCall
from ..service.memory import Session
from .catalogue import ToolCatalogue
from .judge import Judge
from .listing import ToolListing
from .message import Message
from .names import ServerNaming
from .notes import NoteAppender
from .server import Deliver, OwnRequestFailed, ServerConnection, ServerError
from .tasks import RefusedTasks


async def _at_once(work: Callable[[], Any]) -> Any:
    return work()


class ProxySetup(NamedTuple):
    """What every proxy of one command is given."""

    judge: Judge
    naming: ServerNaming
    is_remote: bool
    work: Callable[[Callable[[], Any]], Awaitable[Any]] = _at_once
    """Runs a judgement that may be slow. Where there are several clients, it must not be on the event loop."""


class _NextStep(NamedTuple):
    """The call to send on, with its judgement if its result may get a note, or else the refusal to answer with."""

    call: Message
    judged: McpCall | None = None
    refusal: str | None = None


class CallHandler:
    """Judges one client's tool calls, and forwards or refuses each."""

    def __init__(self, server: ServerConnection, catalogue: ToolCatalogue, setup: ProxySetup) -> None:
        self._server, self._catalogue, self._setup = server, catalogue, setup
        self.notes, self.refused_tasks = NoteAppender(server), RefusedTasks()
        self._session = Session()
        self.held: set[Message] = set()
        """The calls that have been neither sent on nor refused yet."""
        self.none_held = asyncio.Event()
        self.none_held.set()

    async def handle(self, call: Message, deliver: Deliver) -> None:
        self.held.add(call)
        self.none_held.clear()
        try:
            sent, judged, refusal = await self._next_step(call)
        finally:
            self.held.remove(call)
            if not self.held:
                self.none_held.set()
        if refusal is None:
            await (self.notes.send(sent, deliver, judged) if judged else self._server.send(sent, deliver))
        elif call.id is not None:
            await deliver(self._refusal(call, refusal))

    async def _next_step(self, call: Message) -> _NextStep:
        name, catalogue = call.string("params", "name"), self._catalogue
        if name is None:
            return _NextStep(call)  # no tool can run, and the server has its own words for that
        # The SDKs' lists are stale at once. A call that would go on untouched is not worth a round trip.
        aged = catalogue.only_aged(call, name) if self._setup.is_remote else None
        if aged and (step := await self._judged(aged, call, name, only_if_clean=True)):
            catalogue.renew_in_background(call)
            return step
        try:
            listing = await catalogue.listing_for(call, name)
        except ServerError as error:
            unlisted = await self._judged(ToolListing(None), call, name)  # for `--record` and the model's allowlist
            if not (self._setup.judge.only_looks or isinstance(error, OwnRequestFailed)):
                raise
            if unlisted and self._setup.judge.passes_unchecked:
                return _NextStep(call, refusal=unlisted.refusal)
            why = str(error)[:350]
            return _NextStep(
                call, refusal=f"The call to {name[:128]} was not run, since it could not be checked: {why}."
            )
        step = await self._judged(listing, call, name)
        assert step
        return step

    def _judged(
        self, listing: ToolListing, call: Message, name: str, *, only_if_clean: bool = False
    ) -> Awaitable[_NextStep | None]:
        # MCP lets a client leave out the arguments, which is no fault of the model's.
        raw = call.raw("params", "arguments") or Raw(b"{}")
        work = _at_once if listing.is_quick(name, len(raw)) else self._setup.work
        return work(functools.partial(self._decide, listing, call, name, raw, only_if_clean))

    def _decide(
        self, listing: ToolListing, call: Message, name: str, raw: Raw, only_if_clean: bool
    ) -> _NextStep | None:
        """Judges the call, in any thread. With `only_if_clean`, gives None for a call that is not."""
        call.check_headers(listing.by_name.get(name))
        tools = listing.compiled(self._catalogue.server)
        if not (judged := self._setup.judge.decide(tools, name, arguments_of(raw), self._session, only_if_clean)):
            return None
        if repaired := judged.repaired:
            if repaired["name"] != name:
                call = call.changed(["params", "name"], encode(name := repaired["name"]))
            call = call.changed(["params", "arguments"], encode(repaired["arguments"])).read_ahead()
            call.is_repaired = True
        call.schema = listing.by_name[name].get("inputSchema") if name in listing.by_name else None
        return _NextStep(call, judged if judged.awaits_answer or judged.note else None, judged.refusal)

    def _refusal(self, call: Message, text: str) -> Message:
        result: dict[str, Json] = {"content": [{"type": "text", "text": text}], "isError": True}
        if call.version:
            result["resultType"] = "complete"
        elif isinstance(call.value("params", "task"), dict):
            result = self.refused_tasks.add(result)
        return call.answer(result)
