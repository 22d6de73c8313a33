"""Our own shape: {id?, content?, reasoning?, calls?, finishReason?, usage?: {outputTokens}}."""

from collections.abc import Iterator

from ..reply.events import Event, Reasoning, ReplyError, Stop
from ..syntax.values import Json
from .turn import Field, NewCall, Turn


def _check_keys(holder: Field, *known: str) -> None:
    """Refuse unknown keys. If ignored, a misnamed one could let a call run without its arguments or its stop reason."""
    for key in holder.value:
        if key not in known:
            shown = key if key.isidentifier() and len(key) <= 64 else "that"
            raise ReplyError(f"{holder.path} has no field {shown}; it takes {', '.join(known)}")


class NeutralTurn(Turn):
    usage_keys = ("usage.outputTokens",)

    @staticmethod
    def recognises(reply: dict[str, Json]) -> bool:
        return not reply.keys().isdisjoint(("content", "reasoning", "calls"))

    def events(self) -> Iterator[Event]:
        reply = self._field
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

    def add_calls(self, calls: list[NewCall]) -> None:
        self._field.value["calls"] = [call._asdict() for call in calls]

    def end_with_calls(self) -> None:
        self._field.value["finishReason"] = "tool_calls"

    def _takes_text(self, sent: Json) -> bool:
        return isinstance(sent, str)
