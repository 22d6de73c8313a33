"""Our own shape: {id?, content?, reasoning?, calls?, finishReason?, usage?: {outputTokens}}."""

from collections.abc import Iterator

from ..reply.events import Event, Reasoning, ReplyError, Stop
from ..syntax.values import Json
from .turn import Field, NewCall, Turn


def _check_keys(holder: Field, *known: str) -> None:
    """Ignored, a misnamed key could let a call run without its arguments or its stop reason."""
    for key in holder.value:
        if key not in known:
            shown = key if key.isidentifier() and len(key) <= 64 else "that"
            raise ReplyError(f"{holder.path} has no field {shown}; it takes {', '.join(known)}")


class Neutral(Turn):
    usage_keys = ("usage.outputTokens",)

    def __init__(self, reply: Field) -> None:
        super().__init__()
        self._reply = reply

    def events(self) -> Iterator[Event]:
        reply = self._reply
        _check_keys(reply, "id", "content", "reasoning", "calls", "finishReason", "usage")
        if reply.has("usage"):
            _check_keys(reply.object("usage"), "outputTokens")
            reply.object("usage").number("outputTokens")
        yield Reasoning(reply.text("reasoning") or "")
        yield from self._prose(reply, "content")
        for call in reply.objects("calls"):
            _check_keys(call, "id", "name", "arguments", "status")
            yield self._call(call, call.text("id"), is_unfinished=call.text("status") not in (None, "completed"))
        yield Stop(reply.text("finishReason"))

    def add_calls(self, calls: list[NewCall], *, is_complete: bool) -> None:
        self._reply.value["calls"] = [call._asdict() for call in calls]
        if is_complete:
            self._reply.value["finishReason"] = "tool_calls"

    def _takes_text(self, sent: Json) -> bool:
        return isinstance(sent, str)
