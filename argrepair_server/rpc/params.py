"""Reading a request's params, with an error that names the one that is wrong."""

import json
from collections.abc import Callable

from msgspec import Raw

from ..core.cascade.base.result import Encoded
from ..core.syntax.errors import ReadError
from ..core.syntax.names import fold
from ..core.syntax.strict import check_size
from ..core.syntax.values import Json, loads_exactly
from .messages import INVALID_PARAMS, NULL, RpcError, split, text_of

_NULL = Raw(NULL)
_CALL_PARAMS = frozenset(("name", "arguments", "model", "finishReason", "posture", "tool", "confirmed", "session"))
_REPLY_PARAMS = (
    *("reply", "tools", "messages", "toolChoice", "maxTokens", "responseFormat"),
    *("model", "posture", "dialects", "confirmed", "observe", "host", "session"),
)
# Ignored, one of these would let a call run without its arguments or its stop reason.
_MISNAMED = {
    **{fold(name): name for name in _CALL_PARAMS},
    **dict.fromkeys(("args", "input", "parameters", "params", "argument"), "arguments"),
    **dict.fromkeys(("stopreason", "donereason"), "finishReason"),
}


class Params:
    def __init__(self, raw: Raw | None) -> None:
        try:
            self._members = {} if raw is None or raw == _NULL else split(raw)
        except ValueError:
            raise RpcError(INVALID_PARAMS, "params must be an object.") from None

    def has_only(self, names: frozenset[str]) -> bool:
        return names.issuperset(self._members)

    def raw(self, name: str) -> Raw | None:
        raw = self._members.get(name)
        return None if raw is None or raw == _NULL else raw

    def text(self, name: str) -> str | None:
        raw = self._members.get(name)
        if raw is None:
            return None
        text = text_of(raw)
        if text is None and raw != _NULL:
            raise RpcError(INVALID_PARAMS, f"{name} must be a string.")
        return text

    def value(self, name: str, load: Callable[[bytes], Json] = json.loads) -> Json:
        raw = self.raw(name)
        if raw is None:
            raise RpcError(INVALID_PARAMS, f"{name} is missing.")
        try:
            return load(bytes(raw))
        except (RecursionError, ValueError):
            raise RpcError(INVALID_PARAMS, f"{name} is past the limit on nesting or on a number's digits.") from None

    def optional(self, name: str) -> Json:
        return None if self.raw(name) is None else self.value(name)

    def flag(self, name: str) -> bool:
        if (value := self.optional(name)) is not None and not isinstance(value, bool):
            raise RpcError(INVALID_PARAMS, f"{name} must be true or false.")
        return bool(value)

    def reply(self) -> Json:
        """Raises RpcError if any param beside it is unknown, since ignoring one could run what the request forbade."""
        for key in sorted(self._members.keys() - _REPLY_PARAMS):
            if not key.startswith(("_", "$")):
                raise RpcError(INVALID_PARAMS, f"{key[:64]} is not a param. They are: {', '.join(_REPLY_PARAMS)}.")
        try:
            check_size(str(self.raw("reply") or b"", "utf-8"))
        except ReadError as error:
            raise RpcError(INVALID_PARAMS, f"reply is too large: {error.reason}.") from None
        return self.value("reply", loads_exactly)

    def arguments(self) -> str | Encoded | None:
        """A call's arguments. Raises RpcError if any param of the call is misnamed."""
        if not _CALL_PARAMS.issuperset(self._members):
            for key in sorted(self._members.keys() - _CALL_PARAMS):
                if meant := _MISNAMED.get(fold(key)):
                    raise RpcError(INVALID_PARAMS, f"{key} is not a param. Send it as {meant}.")
        return arguments_of(self._members.get("arguments", _NULL))


def arguments_of(raw: Raw) -> str | Encoded | None:
    """An object stays as its JSON, where a repeated key or a long number can still be seen."""
    if raw == _NULL:
        return None
    return text_of(raw) if memoryview(raw)[0] == ord('"') else Encoded(str(raw, "utf-8"))
