"""A whole reply of Converse."""

from collections.abc import Iterator

from ...reply.events import Event, Reasoning, Stop, ToolOutput
from ...syntax.values import Json
from ..turn import Field, NewCall, Turn, without_empty_text


class BedrockTurn(Turn):
    arguments_key = "input"
    usage_keys = ("usage.outputTokens",)

    @staticmethod
    def recognises(reply: dict[str, Json]) -> bool:
        return isinstance(reply.get("output"), dict)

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
