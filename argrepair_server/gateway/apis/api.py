from typing import ClassVar

from ...core.providers.request import sets_a_format
from ...core.providers.streams.stream import Stream
from ...core.providers.whole import well_formed
from ...core.syntax.values import Json, dumps
from ..asked import Asked

Object = dict[str, Json]


class Api:
    history_key: ClassVar[str] = "messages"
    prompt_key: ClassVar[str] = ""
    """Of a system prompt that stands apart from the history."""
    limit_keys: ClassVar[tuple[str, ...]]
    format_keys: ClassVar[tuple[str, ...]]

    def stream(self, asked: Asked) -> Stream:
        raise NotImplementedError

    def error(self, status: int, message: str) -> Object:
        kind = "invalid_request_error" if status < 500 else "server_error"
        return {"error": {"message": message, "type": kind, "param": None, "code": None}}

    def ask_again(self, request: Object, reply: Object, results: dict[str, str]) -> Object:
        """`request`, followed by `reply` and a result for each of its calls, by id. Any other call is left out."""
        raise NotImplementedError

    def may_have_more_tools(self, asked: Asked) -> bool:
        """Whether the model may know of tools that the request does not list."""
        return False

    def messages(self, asked: Asked) -> list[Json]:
        """All that the model was given to read."""
        history, prompt = asked.value(self.history_key), asked.value(self.prompt_key)
        first = [{"role": "system", "content": prompt}] if prompt else []
        return first + (history if isinstance(history, list) else [history])

    def max_tokens(self, asked: Asked) -> int | None:
        """The request's limit on its output. A malformed one is the upstream's to refuse."""
        return next((limit for limit in map(asked.value, self.limit_keys) if type(limit) is int), None)

    def has_output_format(self, asked: Asked) -> bool:
        return any(sets_a_format(given) for given in map(asked.value, self.format_keys) if isinstance(given, dict))

    def join(self, asked: Asked, earlier: list[Object], reply: Object, *, is_streamed: bool) -> None:
        """Make the last attempt's reply stand for the `earlier` ones too."""
        for other in earlier:
            if other.get("usage"):
                reply["usage"] = _sum(reply.get("usage"), other["usage"])

    def mend(self, request: Object, error: bytes) -> Object | None:
        """A request that the upstream would take, if its `error` comes of a call that the agent never saw."""
        return None


def fit_for_history(call: Object) -> Object:
    """Servers reject arguments that are not the text of an object, and a call that we leave alone may have those."""
    return {**call, "arguments": dumps(well_formed(call.get("arguments")) or {})}


def _sum(a: Json, b: Json) -> Json:
    if isinstance(a, dict) and isinstance(b, dict):
        return {key: _sum(a.get(key), b.get(key)) for key in a | b}
    if type(a) in (int, float) and type(b) in (int, float):
        return a + b
    return b if a is None else a
