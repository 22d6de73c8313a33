"""One call: finding its tools, and asking the judge away from the event loop."""

import contextlib
import copy
import functools
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import TypeVar

import anyio

from ...core.syntax.values import Json, to_python
from ...service.mcp_calls import Decision
from ...system.log import log_bug, warn
from ..judge import Listed
from .judges import JUDGES, RepairSetup
from .tools import ToolLookup, compiled

T = TypeVar("T")

_RUNNING: ContextVar["CheckedCall | None"] = ContextVar("argrepair_running", default=None)


class CheckedCall:
    """Takes one tool call from its decision to its note.

    Whatever goes wrong here, the call goes on as sent, and the server validates it as it always did.
    """

    def __init__(self, setup: RepairSetup, name: str, arguments: Json) -> None:
        self._setup, self._name, self._arguments = setup, name, arguments
        self._judged: tuple[Listed, Decision] | None = None
        self.refusal: str | None = None
        self.repaired: dict[str, Json] | None = None
        """The name and the arguments to run, unless they are as sent."""

    async def decide(self, tools: ToolLookup) -> None:
        try:
            self._judged = await self._decide(tools)
        except Exception as error:
            _went_unchecked(error)
        if self._judged:
            decision = self._judged[1]
            self.refusal = decision.refusal
            if decision.arguments is not None:
                self.repaired = {"name": decision.name, "arguments": to_python(decision.arguments)}

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        token = _RUNNING.set(self)
        try:
            yield
        finally:
            _RUNNING.reset(token)

    def is_repeat(self) -> bool:
        """Whether this is the running call again, seen by its own server or by one that its server mounts."""
        outer = _RUNNING.get()
        if outer is None or self._arguments != outer._passed_on:
            return False
        return outer._setup is self._setup or (outer._judged is not None and not outer._judged[1].outcome.is_observed)

    @property
    def _passed_on(self) -> Json:
        return self.repaired["arguments"] if self.repaired else self._arguments or {}

    async def conclude(self, error: str | None) -> str | None:
        """Counts the call and returns the note for its result. Call it once the server has answered or never will."""
        if self._judged is None:
            return None
        listed, decision = self._judged
        if not decision.awaits_answer:
            return decision.note
        try:
            with anyio.CancelScope(shield=True):  # a cancelled call counts too
                return await _in_thread(
                    lambda: JUDGES.get(self._setup).conclude(listed, self._name, self._arguments, error)
                )
        except Exception as bug:
            _went_unchecked(bug)
        return None

    async def _decide(self, tools: ToolLookup) -> tuple[Listed, Decision] | None:
        own = await tools.own(self._name)
        # Most calls are clean, and need no listing, which may be slow and which the server's middleware would see.
        if own and (judged := await _in_thread(lambda: self._judge_if_clean(compiled(tools.server, [own])))):
            return judged
        only_looks = await _in_thread(lambda: JUDGES.get(self._setup).only_looks)
        listed = await tools.listed(as_caller=not only_looks)
        if (own or tools.may_have(self._name)) and all(tool.name != self._name for tool in listed):
            return None  # a tool that is hidden from this caller is not described to them, nor taken for another
        return await _in_thread(lambda: self._judge(compiled(tools.server, listed)))

    def _judge_if_clean(self, listed: Listed) -> tuple[Listed, Decision] | None:
        judge = JUDGES.get(self._setup)
        is_enough = judge.only_looks or judge.is_clean(listed, self._name, self._arguments)
        return self._judge(listed) if is_enough else None

    def _judge(self, listed: Listed) -> tuple[Listed, Decision]:
        decision = JUDGES.get(self._setup).decide(listed, self._name, self._arguments)
        if decision.awaits_answer:
            self._arguments = copy.deepcopy(self._arguments)  # the server may change them before it answers
        return listed, decision


async def _in_thread(job: Callable[[], T]) -> T:
    # The default limiter is shared with the server's own blocking tools, which may hold all of it.
    return await anyio.to_thread.run_sync(job, limiter=anyio.CapacityLimiter(1))


def _went_unchecked(error: Exception) -> None:
    log_bug(error)
    _warn_once(f"a tool call went on unchecked after {type(error).__name__}, which is in argrepair's log")


_warn_once = functools.cache(warn)
