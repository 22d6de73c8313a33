"""A whole reply of Ollama's."""

from collections.abc import Iterator

from ...reply.events import Event, Reasoning, Stop
from ...syntax.values import Json
from ..turn import Field, GatewayTurn, NewCall, ToolResult, is_among


class OllamaTurn(GatewayTurn):
    id_keys = ("created_at",)
    sure_sign = ("done",)
    usage_keys = ("eval_count",)
    input_keys = ("prompt_eval_count",)

    @staticmethod
    def recognises(reply: dict[str, Json]) -> bool:
        return "message" in reply

    @staticmethod
    def reply_of(message: dict[str, Json]) -> dict[str, Json] | None:
        return None  # its messages read as those of Chat Completions

    @staticmethod
    def result_in(item: dict[str, Json]) -> ToolResult | None:
        name = item.get("tool_name")
        return ToolResult(item.get("tool_call_id"), name, item.get("content"), None, item) if name else None

    @property
    def _message(self) -> Field:
        return self._field.object("message")

    def events(self) -> Iterator[Event]:
        yield Reasoning(self._message.text("thinking") or "")
        yield from self._prose(self._message, "content")
        for call in self._message.objects("tool_calls"):
            yield self._call(call, call.text("id"), "function", absent={})
        yield Stop(self._field.text("done_reason"))

    def add_calls(self, calls: list[NewCall]) -> None:
        self._message.value["tool_calls"] = [
            {"id": id, "function": {"name": name, "arguments": arguments}} for id, name, arguments in calls
        ]

    def calls(self) -> list[dict[str, Json]]:
        return list(self._message.value.get("tool_calls") or ())

    def keep_calls(self, calls: list[dict[str, Json]]) -> None:
        message = self._message.value
        if kept := [call for call in message.pop("tool_calls", None) or () if is_among(call, calls)]:
            message["tool_calls"] = kept

    def parts_of(self, call: dict[str, Json]) -> tuple[Json, Json]:
        return call["function"]["name"], call["function"].get("arguments") or {}

    def end_with_calls(self) -> None:
        self.value["done_reason"] = "stop"

    def end_at_limit(self) -> None:
        self.value["done_reason"] = "length"

    def add_text(self, text: str) -> None:
        message = self._message.value
        message["content"] = f"{message['content']}\n\n{text}" if message.get("content") else text

    def is_blank(self) -> bool:
        return not ((self._message.text("content") or "").strip() or self.calls() or self._message.value.get("images"))
