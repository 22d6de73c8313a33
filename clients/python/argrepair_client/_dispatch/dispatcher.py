"""From a model's call to its result: repair, approval, hooks, events and the tool, all on one set of arguments."""

import asyncio
import copy
import functools
import inspect
import uuid
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from .._client import Checker, Client
from .._json import as_text
from .._providers import Provider, ToolCall, define, is_from_program
from .._results import Posture, ReplyCall, Result, with_hints
from .checks import as_written, check_calls, check_response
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
class Turn:
    """What came of a whole response."""

    outcomes: tuple[Outcome, ...]
    """Empty if the response is a plain answer."""
    reply: dict[str, Any]
    """The response as JSON, repaired and fit for the history."""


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
    With `observe`, calls are judged and counted, but run as the model wrote them.

    A doubtful call is asked about once in a conversation, which is known by `messages` or `session`. Without either,
    the dispatcher is taken to serve one conversation.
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
        posture: Posture | None = None,
        observe: bool = False,
    ) -> None:
        self._tools: dict[str, Tool] = {}
        for tool in (item if isinstance(item, Tool) else Tool(item) for item in tools):
            if self._tools.setdefault(tool.name, tool) is not tool:
                raise ValueError(f"two tools are named {tool.name}")
        self._definitions = [tool._definition() for tool in self._tools.values()]
        self._checker = Checker(client or Client(), posture, observe)
        self._approve, self._before, self._after, self._on_event = approve, before, after, on_event
        self._id = uuid.uuid4().hex

    def definitions(self, provider: Provider) -> list[dict[str, Any]]:
        """List the tools as `provider` takes them in a request."""
        return define(provider, [(tool.name, tool.description, tool.schema) for tool in self._tools.values()])

    def dispatch(
        self,
        calls: Iterable[object],
        *,
        model: str | None = None,
        finish_reason: object = None,
        confirmed: bool = False,
        session: str | None = None,
    ) -> list[Outcome]:
        """Run the calls of one reply, in order. All are checked first, so an ArgrepairError means that none ran."""
        request = {"model": model, "confirmed": confirmed, "session": self._session(session)}
        checked = check_calls(self._checker, self._definitions, calls, finish_reason, **request)
        return [_run(self._steps(*item)) for item in checked]

    async def adispatch(
        self,
        calls: Iterable[object],
        *,
        model: str | None = None,
        finish_reason: object = None,
        confirmed: bool = False,
        session: str | None = None,
    ) -> list[Outcome]:
        """Run calls as `dispatch` does, awaiting async tools, hooks and `approve`. A plain tool runs in a thread."""
        request = {"model": model, "confirmed": confirmed, "session": self._session(session)}
        checked = await asyncio.to_thread(
            check_calls, self._checker, self._definitions, calls, finish_reason, **request
        )
        return [await _run_async(self._steps(*item)) for item in checked]

    def dispatch_reply(
        self,
        reply: object,
        *,
        messages: object = None,
        tool_choice: object = None,
        model: str | None = None,
        confirmed: bool = False,
        max_tokens: int | None = None,
        response_format: object = None,
        dialects: Sequence[str] | None = None,
        session: str | None = None,
    ) -> Turn:
        """Run the calls of a provider's whole response, including those written as text.

        The keywords are those of `Client.reply`. Without `messages`, an echo can pass for a call.
        """
        checked, repaired = check_response(
            self._checker,
            self._definitions,
            reply,
            messages=messages,
            tool_choice=tool_choice,
            model=model,
            confirmed=confirmed,
            max_tokens=max_tokens,
            response_format=response_format,
            dialects=dialects,
            session=self._session(session, messages),
        )
        return Turn(tuple(_run(self._steps(*item)) for item in checked), repaired)

    async def adispatch_reply(
        self,
        reply: object,
        *,
        messages: object = None,
        tool_choice: object = None,
        model: str | None = None,
        confirmed: bool = False,
        max_tokens: int | None = None,
        response_format: object = None,
        dialects: Sequence[str] | None = None,
        session: str | None = None,
    ) -> Turn:
        """Run a response as `dispatch_reply` does, awaiting async tools, hooks and `approve`."""
        checked, repaired = await asyncio.to_thread(
            check_response,
            self._checker,
            self._definitions,
            reply,
            messages=messages,
            tool_choice=tool_choice,
            model=model,
            confirmed=confirmed,
            max_tokens=max_tokens,
            response_format=response_format,
            dialects=dialects,
            session=self._session(session, messages),
        )
        return Turn(tuple([await _run_async(self._steps(*item)) for item in checked]), repaired)

    def _session(self, given: str | None, messages: object = None) -> str | None:
        """Name the conversation for the server, unless its messages are there to show what the model was asked."""
        return self._id if given is None and messages is None else given

    def _steps(self, call: ToolCall, reported: ReplyCall) -> _Steps:
        result = as_written(call, self._definitions) if reported.untouched else reported

        def outcome(status: Status, text: str, value: Any = None, error: Exception | None = None) -> Outcome:
            if status != "refused" and not is_from_program(call._holder):
                text = with_hints(text, result.hints)
            reply = call.reply(text, is_error=status != "ran")
            return Outcome(status=status, result=reported, reply=reply, value=value, error=error)

        def invocation() -> Invocation:
            return Invocation(call.id or reported.id, result.name, copy.deepcopy(result.arguments or {}))

        if result.arguments is None:
            return outcome("failed" if reported.untouched else "refused", result.error or "")
        tool = self._tools[result.name]
        call.rewrite(result)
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
