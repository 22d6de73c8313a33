"""A whole reply of Converse."""

from collections.abc import Iterator

from ...reply.events import Event, Reasoning, Stop, ToolOutput
from ...syntax.values import Json
from ..turn import Field, NewCall, ToolResult, Turn, objects, without_empty_text


class BedrockTurn(Turn):
    arguments_key = "input"
    sure_sign = ("output", "message", "role")
    own_blocks = ("text", "reasoningContent", "toolUse")
    usage_keys = ("usage.outputTokens",)

    @staticmethod
    def recognises(reply: dict[str, Json]) -> bool:
        return isinstance(reply.get("output"), dict)

    @staticmethod
    def reply_of(message: dict[str, Json]) -> dict[str, Json] | None:
        is_ours = any("toolUse" in block for block in objects(message.get("content")))
        return {"output": {"message": message}} if is_ours else None

    @staticmethod
    def result_in(item: dict[str, Json]) -> ToolResult | None:
        if not isinstance(result := item.get("toolResult"), dict):
            return None
        # Only some of its models take a status.
        has_failed = result["status"] == "error" if "status" in result else None
        return ToolResult(result.get("toolUseId"), None, result.get("content"), has_failed, result)

    @property
    def _message(self) -> Field:
        return self._field.object("output").object("message")

    def events(self) -> Iterator[Event]:
        for block in self._message.objects("content"):
            if block.has("toolUse"):
                call = block.object("toolUse")
                if call.text("type") != "server_tool_use":
                    yield self._call(call, call.text("toolUseId"))
            elif block.has("toolResult"):
                yield ToolOutput(block.value)
            elif block.has("reasoningContent") and block.object("reasoningContent").has("reasoningText"):
                yield Reasoning(block.object("reasoningContent").object("reasoningText").text("text") or "")
            else:
                yield from self._prose(block, "text")
        yield Stop(self._field.text("stopReason"))

    def add_calls(self, calls: list[NewCall]) -> None:
        message = self._message.value
        added = [{"toolUse": {"toolUseId": id, "name": name, "input": arguments}} for id, name, arguments in calls]
        message["content"] = without_empty_text(message["content"]) + added

    def end_with_calls(self) -> None:
        self._field.value["stopReason"] = "tool_use"
