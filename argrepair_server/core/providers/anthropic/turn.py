"""A whole reply of Messages."""

from collections.abc import Iterator

from ...reply.events import Event, OtherCall, Reasoning, Stop, ToolOutput
from ...syntax.values import Json
from ..turn import GatewayTurn, NewCall, without_empty_text

THOUGHTS = ("thinking", "redacted_thinking")


class AnthropicTurn(GatewayTurn):
    arguments_key = "input"
    usage_keys = ("usage.output_tokens",)

    @staticmethod
    def recognises(reply: dict[str, Json]) -> bool:
        return reply.get("type") == "message" or ("stop_reason" in reply and isinstance(reply.get("content"), list))

    def events(self) -> Iterator[Event]:
        blocks = self._field.objects("content")
        kinds = [block.text("type") for block in blocks]
        for index, (kind, block) in enumerate(zip(kinds, blocks, strict=True)):
            if kind == "text":
                yield from self._prose(block, "text")
            elif kind == "thinking":
                yield Reasoning(block.text("thinking") or "")
            elif kind == "tool_use" and block.has("toolset_name"):
                yield OtherCall()
            elif kind == "tool_use":
                # A fallback block marks a change of model, which may have cut the call before it.
                is_unfinished = kinds[index + 1 : index + 2] == ["fallback"] or block.value.get("incomplete") is True
                yield self._call(block, block.text("id"), is_unfinished=is_unfinished)
            elif (kind or "").endswith("_result"):
                yield ToolOutput(block.value)
        yield Stop(self._field.text("stop_reason"))

    def add_calls(self, calls: list[NewCall]) -> None:
        reply = self._field.value
        added = [{"type": "tool_use", "id": id, "name": name, "input": arguments} for id, name, arguments in calls]
        reply["content"] = without_empty_text(reply["content"]) + added

    def end_with_calls(self) -> None:
        self._field.value["stop_reason"] = "tool_use"

    def lacks_its_calls(self) -> bool:
        kinds = [block.text("type") for block in self._field.objects("content")]
        return self._field.text("stop_reason") == "tool_use" and "tool_use" not in kinds

    def end_at_limit(self) -> None:
        self._field.value["stop_reason"] = "max_tokens"

    def remove_calls(self, indexes: list[int]) -> None:
        reply, is_removed = self._field.value, self._are_among(indexes)
        reply["content"] = [block for block in reply["content"] if not is_removed(block)]

    def end_with_text(self, text: str) -> None:
        reply = self._field.value
        kept = [block for block in reply["content"] if block.get("type") != "tool_use"]
        reply |= {"content": [*kept, {"type": "text", "text": text}], "stop_reason": "end_turn"}
