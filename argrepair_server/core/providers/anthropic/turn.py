"""A whole reply of Messages."""

from collections.abc import Iterator

from ...reply.events import Event, OtherCall, Reasoning, Stop, ToolOutput
from ...syntax.values import Json
from ..turn import GatewayTurn, NewCall, ToolResult, is_among, objects, without_empty_text

THOUGHTS = ("thinking", "redacted_thinking")


class AnthropicTurn(GatewayTurn):
    arguments_key = "input"
    sure_sign = ("stop_reason",)
    own_items = ("tool_use",)
    own_blocks = ("text", *THOUGHTS, "tool_use", "server_tool_use", "mcp_tool_use")
    usage_keys = ("usage.output_tokens",)
    input_keys = ("usage.input_tokens", "usage.cache_read_input_tokens", "usage.cache_creation_input_tokens")
    input_detail_keys = ("usage.cache_creation",)

    @staticmethod
    def recognises(reply: dict[str, Json]) -> bool:
        return reply.get("type") == "message" or ("stop_reason" in reply and isinstance(reply.get("content"), list))

    @staticmethod
    def reply_of(message: dict[str, Json]) -> dict[str, Json] | None:
        blocks = [message] if message.get("type") == "tool_use" else objects(message.get("content"))
        return {"type": "message", "content": blocks, "stop_reason": message.get("stop_reason")} if blocks else None

    @staticmethod
    def result_in(item: dict[str, Json]) -> ToolResult | None:
        if not str(item.get("type")).endswith("tool_result"):
            return None
        return ToolResult(item.get("tool_use_id"), None, item.get("content"), item.get("is_error") is True, item)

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

    def calls(self) -> list[dict[str, Json]]:
        return [block for block in self.value.get("content") or () if block.get("type") == "tool_use"]

    def keep_calls(self, calls: list[dict[str, Json]]) -> None:
        blocks = self.value["content"]
        self.value["content"] = [block for block in blocks if block.get("type") != "tool_use" or is_among(block, calls)]

    def parts_of(self, call: dict[str, Json]) -> tuple[Json, Json]:
        return [call.get("toolset_name"), call.get("name")], call.get("input")

    def may_wait(self, call: dict[str, Json]) -> bool:
        # The provider's own code would take our words for the result of its call.
        return not isinstance(caller := call.get("caller"), dict) or caller.get("type") == "direct"

    def add_text(self, text: str) -> None:
        blocks = [block for block in self.value.get("content") or () if not is_blank_text(block)]
        at = next((at for at, block in enumerate(blocks) if block.get("type") == "tool_use"), len(blocks))
        self.value["content"] = [*blocks[:at], {"type": "text", "text": text}, *blocks[at:]]

    def is_blank(self) -> bool:
        return all(block.get("type") in THOUGHTS or is_blank_text(block) for block in self.value.get("content") or ())


def is_blank_text(block: dict[str, Json]) -> bool:
    """Whether it is a text that the API rejects in a history."""
    return block.get("type") == "text" and not (block.get("text") or "").strip()
