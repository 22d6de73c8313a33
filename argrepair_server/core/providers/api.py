"""What the gateway must know of an API besides its replies: its requests, its errors and how to ask again."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from ..syntax.values import Json, dumps
from .request import RawRequest, sets_a_format
from .stream import Object, Reader, Writer
from .turn import GatewayTurn, ToolResult
from .whole import well_formed

KEPT = "This call is accepted and will run. Its result comes after your next reply. Do not send it again."
"""What the model is told of a call that came before a held one."""
NO_WORDS = "(no text)"
"""Stands in a history for a reply with nothing in it, which servers reject."""


class Api(ABC):
    """The defaults are what most APIs share. One that differs overrides them."""

    endings: ClassVar[tuple[str, ...]]
    """How its routes end. Servers put them under many prefixes."""
    turn: ClassVar[type[GatewayTurn]]
    writer: ClassVar[type[Writer[Any]]]
    output_key: ClassVar[str]
    """Where a reply has what the model wrote."""
    history_key: ClassVar[str] = "messages"
    prompt_key: ClassVar[str] = ""
    """Where a system prompt stands apart from the history."""
    result_key: ClassVar[bytes] = b""
    """What a history with a tool's result holds, in an API that marks those which are errors."""
    limit_keys: ClassVar[tuple[str, ...]]
    format_keys: ClassVar[tuple[str, ...]]

    @abstractmethod
    def reader(self, request: RawRequest) -> Reader:
        """Make the reader of one streamed try."""

    @abstractmethod
    def ask_again(self, request: Object, reply: Object, results: list[str]) -> Object:
        """Follow `request` with `reply` and a result for each of its calls. With no calls, the user says `results`."""

    def repeat(self, request: Object) -> Object:
        """Make the request that draws another reply to the same history."""
        return request

    @abstractmethod
    def join(self, request: RawRequest, earlier: list[Object], reply: Object, replaced: list[Object]) -> None:
        """Make the last try's `reply` stand for the `earlier` ones too, which hold only the calls that are kept.

        It gets the first try's reasoning and prose, all that the provider did, its own prose, and then all the calls.
        `replaced` has the first try's other calls.
        """

    def error(self, status: int, message: str) -> Object:
        """The body of an error response."""
        kind = "invalid_request_error" if status < 500 else "server_error"
        return {"error": {"message": message, "type": kind, "param": None, "code": None}}

    def is_error(self, body: Object) -> bool:
        """Whether a body with status 200 holds an error and no reply."""
        return bool(body.get("error")) and not body.get(self.output_key)

    def has_unread_call(self, body: Object) -> bool:
        """Whether a reply or an error says that the server's own parser could not read the model's call."""
        return False

    def model(self, request: RawRequest) -> str | None:
        return name if isinstance(name := request.value("model"), str) else None

    def tools(self, request: RawRequest) -> bytes:
        """The JSON of the request's list of tools."""
        return request.raw("tools")

    def lists_tools(self, request: RawRequest) -> bool:
        return (tools := self.tools(request)).startswith(b"[") and b"{" in tools

    def why_unrepaired(self, request: RawRequest) -> str | None:
        """Say why a request may get calls that the gateway will not see or cannot check, if it may."""
        if not self.lists_tools(request) and (b"{" in self.tools(request) or self.may_have_more_tools(request)):
            return "the request may have tools, but has no list of them"
        return None

    def tool_choice(self, request: RawRequest) -> Json:
        return request.value("tool_choice")

    def is_streamed(self, request: RawRequest) -> bool:
        return request.raw("stream") == b"true"

    def streams_plain_json(self, request: RawRequest) -> bool:
        """Whether an answer labelled `application/json` is a stream."""
        return False

    def may_have_more_tools(self, request: RawRequest) -> bool:
        """Whether the model may know of tools that the request does not list."""
        return False

    def messages(self, request: RawRequest) -> list[Json]:
        """All that the model was given to read."""
        history, prompt = request.value(self.history_key), request.value(self.prompt_key)
        first = [{"role": "system", "content": prompt}] if prompt else []
        return first + (history if isinstance(history, list) else [history])

    def max_tokens(self, request: RawRequest) -> int | None:
        """The request's limit on its output. A malformed one is the upstream's to refuse."""
        return next((limit for limit in map(request.value, self.limit_keys) if type(limit) is int), None)

    def has_output_format(self, request: RawRequest) -> bool:
        return any(sets_a_format(given) for given in map(request.value, self.format_keys) if isinstance(given, dict))

    def allows_one_call(self, request: RawRequest) -> bool:
        """Whether the agent takes no more than one call in a reply."""
        return request.raw("parallel_tool_calls") == b"false"

    def has_failures(self, history: bytes) -> bool:
        """Whether the JSON of some messages may have a result that is marked as an error."""
        return False

    def add_note(self, failure: ToolResult, note: str) -> None:  # noqa: B027
        """Put a note after the error of a result, in the very message that it was read from."""

    def mend(self, request: Object, error: bytes) -> Object | None:
        """A request that the upstream would take, if its `error` comes of a call that the agent never saw."""
        return None


def fit_for_history(call: Object) -> Object:
    """Give a call arguments that are the text of an object, since servers reject any others in a history."""
    return {**call, "arguments": dumps(well_formed(call.get("arguments")) or {})}
