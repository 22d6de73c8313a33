"""From a model's call to its result: repair, approval, hooks, events and the tool, all on one set of arguments."""

import asyncio
import copy
import functools
import inspect
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from .._client import Client
from .._json import as_text
from .._providers import Provider, ToolCall, define
from .._results import Result, with_hints
from .functions import Tool

Status = Literal["ran", "failed", "denied", "refused"]


@dataclass(frozen=True)
class Invocation:
    """A checked call. Each observer gets its own copy, so none can change what another approved."""

    id: str | None
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Outcome:
    status: Status
    result: Result
    """What argrepair said of the call."""
    reply: dict[str, Any]
    """The provider's tool result, to send to the model whatever the status."""
    value: Any = None
    error: Exception | None = None
    """What the tool raised."""


@dataclass(frozen=True)
class Event:
    kind: Literal["start", "end"]
    invocation: Invocation
    outcome: Outcome | None = None


_Job = Callable[[], Any]
_Steps = Generator[tuple[_Job, bool], Any, Outcome]
"""The steps of one call, as a generator so that `dispatch` and `adispatch` can share them.

It yields each job, and whether that job may block. The runner sends back the job's value, or throws in its exception.
"""


class Dispatcher:
    """Repairs a model's calls and runs their tools.

    `approve` returns True to let a call run. An exception from it or from a hook stops the call and reaches the caller.
    """

    def __init__(
        self,
        tools: Iterable[Tool | Callable[..., Any]],
        *,
        client: Client | None = None,
        approve: Callable[[Invocation], Any] | None = None,
        before: Sequence[Callable[[Invocation], Any]] = (),
        after: Sequence[Callable[[Invocation, Outcome], Any]] = (),
        on_event: Callable[[Event], Any] | None = None,
    ) -> None:
        self._tools: dict[str, Tool] = {}
        for tool in (item if isinstance(item, Tool) else Tool(item) for item in tools):
            if self._tools.setdefault(tool.name, tool) is not tool:
                raise ValueError(f"two tools are named {tool.name}")
        self._definitions = [tool._definition() for tool in self._tools.values()]
        self._client = client or Client()
        self._approve, self._before, self._after, self._on_event = approve, before, after, on_event

    def definitions(self, provider: Provider) -> list[dict[str, Any]]:
        """The tools, as `provider` takes them in a request."""
        return define(provider, [(tool.name, tool.description, tool.schema) for tool in self._tools.values()])

    def dispatch(
        self, calls: Iterable[object], *, model: str | None = None, finish_reason: object = None
    ) -> list[Outcome]:
        """Run the calls of one reply, in order. All are checked first, so an ArgrepairError means that none ran."""
        return [_run(self._steps(*checked)) for checked in self._check(calls, model, finish_reason)]

    async def adispatch(
        self, calls: Iterable[object], *, model: str | None = None, finish_reason: object = None
    ) -> list[Outcome]:
        """As `dispatch`, where tools, hooks and `approve` may be async. A plain tool runs in a thread."""
        checked = await asyncio.to_thread(self._check, calls, model, finish_reason)
        return [await _run_async(self._steps(*item)) for item in checked]

    def _check(self, calls: Iterable[object], model: str | None, reason: object) -> list[tuple[ToolCall, Result]]:
        read = [ToolCall.read(call) for call in calls]
        # Only the last call of a reply can be cut off.
        reasons = [reason if call is read[-1] else None for call in read]
        return [
            (call, self._client.repair(call, model=model, finish_reason=reason, tools=self._definitions))
            for call, reason in zip(read, reasons, strict=True)
        ]

    def _steps(self, call: ToolCall, result: Result) -> _Steps:
        def outcome(status: Status, text: str, value: Any = None, error: Exception | None = None) -> Outcome:
            text = text if status == "refused" else with_hints(text, result.hints)
            reply = call.reply(text, is_error=status != "ran")
            return Outcome(status=status, result=result, reply=reply, value=value, error=error)

        def invocation() -> Invocation:
            return Invocation(call.id, result.name, copy.deepcopy(result.arguments or {}))

        if result.arguments is None:
            return outcome("refused", result.error or "")
        call.rewrite(result)
        tool = self._tools[result.name]
        if self._approve and (yield functools.partial(self._approve, invocation()), False) is not True:
            return outcome("denied", f"The call to {result.name} was not approved, and was not run.")
        for before in self._before:
            yield functools.partial(before, invocation()), False
        if self._on_event:
            yield functools.partial(self._on_event, Event("start", invocation())), False
        try:
            value = yield functools.partial(tool.function, **tool._keywords(invocation().arguments)), True
        except _NeedsAsync:
            raise
        except Exception as error:
            done = outcome("failed", f"{result.name} failed: {type(error).__name__}: {error}", error=error)
        else:
            done = outcome("ran", as_text(value), value)
        if self._on_event:
            yield functools.partial(self._on_event, Event("end", invocation(), done)), False
        for after in self._after:
            yield functools.partial(after, invocation(), done), False
        return done


class _NeedsAsync(TypeError):
    pass


def _run(steps: _Steps) -> Outcome:
    resume: Callable[[], tuple[_Job, bool]] = steps.__next__
    while True:
        try:
            job, _ = resume()
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        try:
            value = job()
            if inspect.isawaitable(value):
                getattr(value, "close", bool)()  # or Python warns that the coroutine was never awaited
                raise _NeedsAsync("a tool, a hook or approve is async: use adispatch")
            resume = functools.partial(steps.send, value)
        except Exception as error:
            resume = functools.partial(steps.throw, error)


async def _run_async(steps: _Steps) -> Outcome:
    resume: Callable[[], tuple[_Job, bool]] = steps.__next__
    while True:
        try:
            job, may_block = resume()
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        try:
            value = await asyncio.to_thread(job) if may_block and not inspect.iscoroutinefunction(job) else job()
            resume = functools.partial(steps.send, await value if inspect.isawaitable(value) else value)
        except Exception as error:
            resume = functools.partial(steps.throw, error)
