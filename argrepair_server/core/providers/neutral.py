"""Our own shape: {id?, content?, reasoning?, calls?, finishReason?, usage?: {outputTokens}}.

In a history it has the role `assistant`, and a call's result is {role: "tool", id, content, isError?}.
"""

from collections.abc import Iterator

from ..reply.events import Event, Reasoning, Stop
from ..syntax.values import Json
from .turn import Field, NewCall, ToolResult, Turn


def _check_keys(holder: Field, *known: str) -> None:
    """Refuse unknown keys. If ignored, a misnamed one could let a call run without its arguments or its stop reason."""
    for key in holder.value:
        if key not in known:
            shown = key if key.isidentifier() and len(key) <= 64 else "that"
            holder.refuse(f"{holder.path} has no field {shown}; it takes {', '.join(known)}")


class NeutralTurn(Turn):
    usage_keys = ("usage.outputTokens",)
    # LangChain's and the AI SDK's words, so that a caller's messages of theirs are not taken for a user's.
    own_roles = ("assistant", "ai")
    own_blocks = ("reasoning", "tool_call", "tool-call")

    @staticmethod
    def recognises(reply: dict[str, Json]) -> bool:
        return not reply.keys().isdisjoint(("content", "reasoning", "calls"))

    @staticmethod
    def reply_of(message: dict[str, Json]) -> dict[str, Json] | None:
        thought = given if isinstance(given := message.get("reasoning"), str) else None
        return {"content": message.get("content") or None, "reasoning": thought, "calls": message.get("calls")}

    @staticmethod
    def result_in(item: dict[str, Json]) -> ToolResult | None:
        if item.get("role") != "tool":
            return None
        has_failed = mark if isinstance(mark := item.get("isError"), bool) else None
        return ToolResult(item.get("id"), item.get("name"), item.get("content"), has_failed, item)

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
