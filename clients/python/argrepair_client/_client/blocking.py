"""The blocking client."""

import os
import re
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

from .._errors import ArgrepairError, ToolRejected
from .._json import as_wire, dumps, dumps_history, reason_text
from .._providers import ToolCall
from .._results import Posture, Refusal, ReplyResult, Result, read_refusal, read_reply, read_result
from .._transport import INHERITED, Session

_MAX_UNREAD_REFUSALS = 10_000


def _json_text(what: str, value: object, write: Callable[[object], str] = dumps) -> str:
    try:
        return write(value)
    except (TypeError, ValueError, RecursionError) as error:
        raise ArgrepairError(f"{what} cannot be sent as JSON: {error}") from None


class Client:
    """Checks calls through an argrepair server, which it starts when first needed and again after a crash.

    Threads may share it. Without `tools`, calls are checked against the workspace's tool files. `command` is
    what runs argrepair, without `serve`; `env` adds to the environment.
    """

    def __init__(
        self,
        tools: object = None,
        *,
        root: str | os.PathLike[str] | None = None,
        shared: bool = True,
        timeout: float = 30.0,
        command: Sequence[str] | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        # Without -P, a file in the current folder could shadow one of the server's modules.
        start = [*(command or (sys.executable, "-P", "-m", "argrepair_server")), "serve"]
        start += ["--shared"] * shared + ([] if root is None else ["--root", os.path.abspath(root)])
        self._session = Session(start, env, timeout)
        self._tools: str | None = None
        self._finalize = weakref.finalize(self, self._session.close)
        if tools is not None:
            self.set_tools(tools)

    def set_tools(self, tools: object) -> None:
        """Check calls against just these, in any provider's format. Raises ToolRejected, and then changes nothing."""
        text = _json_text("the tools", tools)
        if rejected := self._session.request("repair/info", "{}", text)[1]:
            raise ToolRejected(rejected)
        self._tools = text

    def list_tools(self, *, model: str | None = None) -> list[dict[str, Any]]:
        """List the definitions to offer `model`: all but those outside its allowlist."""
        return list(self._session.request("repair/listTools", dumps({"model": model}), self._tools)[0]["tools"])

    def repair(
        self,
        call: object,
        arguments: object = None,
        *,
        model: str | None = None,
        finish_reason: object = None,
        posture: Posture | None = None,
        tools: object = None,
        confirmed: bool = False,
        session: str | None = None,
    ) -> Result:
        """Check one call: a provider's, as its SDK gives it, or a tool's name with `arguments` beside it.

        `tools` replaces the client's tools for this call. `confirmed` skips the checks that only ask, and so does
        a call that was asked about earlier in `session`. Raises ArgrepairError if the call could not be checked.
        """
        if not isinstance(call, str):
            if arguments is not None:
                raise TypeError("a provider's call carries its own arguments")
            read = ToolCall.read(call)
            call, arguments = read.name, read.arguments
        params = {"name": call, "arguments": arguments, "model": model, "posture": posture, "confirmed": confirmed}
        text = _json_text("the call", {**params, "finishReason": reason_text(finish_reason), "session": session})
        answer, rejected = self._session.request(
            "repair/toolCall", text, self._tools if tools is None else _json_text("the tools", tools)
        )
        if call in rejected:
            raise ToolRejected({call: rejected[call]})
        return read_result(answer)

    def reply(
        self,
        reply: object,
        *,
        tools: object = None,
        messages: object = None,
        tool_choice: object = None,
        model: str | None = None,
        posture: Posture | None = None,
        observe: bool = False,
        confirmed: bool = False,
        max_tokens: int | None = None,
        response_format: object = None,
        dialects: Sequence[str] | None = None,
        session: str | None = None,
        host: bool = False,
    ) -> ReplyResult:
        """Check every call of a whole reply: the neutral dict, a provider's JSON or its SDK's response.

        `tools` replaces the client's tools for this reply. `messages`, `tool_choice`, `max_tokens` and
        `response_format` are those of the request. `dialects` are the ones in which a call written as text is trusted.
        `session` names the conversation, if `messages` do not show its calls. With `host`, the caller has a validator
        of its own, to which a call may be passed. Raises ArgrepairError if the reply could not be checked.
        """
        given = {"tools": tools, "toolChoice": tool_choice, "model": model, "posture": posture, "observe": observe}
        given |= {"confirmed": confirmed, "maxTokens": max_tokens, "dialects": dialects}
        given |= {"session": session, "host": host}
        # OpenAI's SDK also takes a class as the format.
        given["responseFormat"] = True if isinstance(response_format, type) else response_format
        params = {"reply": _json_text("the reply", reply, lambda value: dumps(as_wire(value)))}
        params |= {key: _json_text(f"the {key}", value) for key, value in given.items() if value is not None}
        if messages is not None:
            params["messages"] = _json_text("the messages", messages, dumps_history)
        text = "{" + ", ".join(f'"{key}": {value}' for key, value in params.items()) + "}"
        try:
            return read_reply(self._session.request("repair/reply", text, self._tools if tools is None else ...)[0])
        except ArgrepairError as error:
            if tools is not None and type(error) is ArgrepairError:
                self._raise_if_rejected(params["tools"], str(error))
            raise

    def _raise_if_rejected(self, tools: str, message: str) -> None:
        """Raise ToolRejected if the server's `message` names a tool that cannot be registered."""
        try:
            rejected = self._session.request("repair/info", "{}", tools)[1]
        except ArgrepairError:
            return
        words = re.findall(r"[\w.-]*\w", message)
        if named := {name: reason for name, reason in rejected.items() if name in words}:
            raise ToolRejected(named) from None

    def refusals(self) -> "Refusals":
        """Subscribe to every refusal in the server from now on, whichever client made the call."""
        return Refusals(self._session, lambda: self._session.request("repair/info", "{}", self._tools))

    def close(self) -> None:
        self._finalize()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Refusals:
    """An iterator that waits for each refusal, and ends when it or its client is closed."""

    def __init__(self, session: Session, reconnect: Callable[[], object]) -> None:
        self._session, self._reconnect = session, reconnect
        self._unread: deque[Refusal] = deque(maxlen=_MAX_UNREAD_REFUSALS)
        self._is_lost = self._is_closed = False
        self._news = threading.Event()
        self._wake: Callable[[], object] = self._news.set
        session.listeners.add(self._hear)
        INHERITED.add(self)
        try:
            reconnect()
        except BaseException:
            self.close()
            raise

    def start_afresh(self) -> None:
        """Drop the parent's subscription in a forked child, which needs its own."""
        self._is_lost, self._news = True, threading.Event()
        self._wake = self._news.set

    def _hear(self, method: str | None, params: Any) -> None:
        if method == "repair/didRefuse":
            self._unread.append(read_refusal(params))
        self._is_lost |= method is None
        self._wake()

    def _has_ended(self) -> bool:
        return self._is_closed or self._session.is_closed

    def _recover(self) -> None:
        self._is_lost = False
        try:
            self._reconnect()
        except ArgrepairError:
            if not self._has_ended():
                raise

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Refusal:
        while not self._unread:
            if self._has_ended():
                raise StopIteration
            if self._is_lost:
                self._recover()
            else:
                self._news.wait()
                self._news.clear()
        return self._unread.popleft()

    def close(self) -> None:
        self._is_closed = True
        self._session.listeners.discard(self._hear)
        self._wake()
