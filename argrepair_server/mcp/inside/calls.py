"""One call: finding its tools, and asking the judge away from the event loop."""

import functools
from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from typing import TypeVar

import anyio

from ...core.syntax.values import Json, to_python
from ...service.mcp_calls import McpCall
from ...system.log import log_bug, warn
from .judges import JUDGES, RepairSetup
from .tools import ServedTool, ToolLookup, compiled

T = TypeVar("T")

_RUNNING: ContextVar["CheckedCall | None"] = ContextVar("argrepair_running", default=None)


class CheckedCall:
    """Takes one tool call from its decision to its note.

    Whatever goes wrong here, the call goes on as sent, and the server validates it as it always did.
    """

    def __init__(self, setup: RepairSetup, name: str, arguments: Json, client: object) -> None:
        """`client` is the same for the calls of one session, and for no others."""
        self._setup, self._name, self._arguments, self._client = setup, name, arguments, client
        self._judged: McpCall | None = None
        self.refusal: str | None = None
        self.repaired: dict[str, Json] | None = None
        """The name and the arguments to run, unless they are as sent."""

    async def decide(self, tools: ToolLookup) -> None:
        try:
            self._judged = await self._decide(tools)
        except Exception as error:
            log_bug(error)
            _warn_once(f"a tool call went on unchecked after {type(error).__name__}, which is in argrepair's log")
        if self._judged:
            self.refusal, self.repaired = self._judged.refusal, to_python(self._judged.repaired)

    async def run(
        self,
        tool: Awaitable[T],
        conclude: Callable[[McpCall, T], T],
        raise_with_note: Callable[[BaseException, str], None],
    ) -> T:
        """Awaits the tool, concludes the call however it ends, and adds the note to its result or its error."""
        token = _RUNNING.set(self)
        try:
            result = await tool
        except BaseException as error:
            said = str(error) if isinstance(error, Exception) else None  # or else it was cancelled
            if self._judged and (note := self._judged.conclude(said, is_over=said is not None)):
                raise_with_note(error, note)
            raise
        finally:
            _RUNNING.reset(token)
        return conclude(self._judged, result) if self._judged else result

    def is_repeat(self) -> bool:
        """Whether this is the running call again, seen by its own server or by one that its server mounts."""
        outer = _RUNNING.get()
        if outer is None or self._arguments != outer._passed_on:
            return False
        return outer._setup is self._setup or (outer._judged is not None and not outer._judged.outcome.is_observed)

    @property
    def _passed_on(self) -> Json:
        return self.repaired["arguments"] if self.repaired else self._arguments or {}

    async def _decide(self, tools: ToolLookup) -> McpCall | None:
        def judge(served: Sequence[ServedTool], *, is_whole_list: bool) -> McpCall | None:
            judge = JUDGES.get(self._setup)
            session = judge.sessions.of(tools.server, self._client)
            only_if_clean = not (is_whole_list or judge.only_looks)
            return judge.decide(compiled(tools.server, served), self._name, self._arguments, session, only_if_clean)

        own = await tools.own(self._name)
        # Most calls are clean, and need no listing, which may be slow and which the server's middleware would see.
        if own and (judged := await _in_thread(lambda: judge([own], is_whole_list=False))):
            return judged
        listed = await tools.listed(as_caller=not await _in_thread(lambda: JUDGES.get(self._setup).only_looks))
        if (own or tools.may_have(self._name)) and all(tool.name != self._name for tool in listed):
            return None  # a tool that is hidden from this caller is not described to them, nor taken for another
        return await _in_thread(lambda: judge(listed, is_whole_list=True))


async def _in_thread(job: Callable[[], T]) -> T:
    # The default limiter is shared with the server's own blocking tools, which may hold all of it.
    return await anyio.to_thread.run_sync(job, limiter=anyio.CapacityLimiter(1))


_warn_once = functools.cache(warn)
