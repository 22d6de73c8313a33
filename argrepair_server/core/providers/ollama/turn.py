"""A whole reply of Ollama's."""

from collections.abc import Iterator

from ...reply.events import Event, Reasoning, Stop
from ...syntax.values import Json
from ..turn import Field, GatewayTurn, NewCall


class OllamaTurn(GatewayTurn):
    id_keys = ("created_at",)
    usage_keys = ("eval_count",)

    @staticmethod
    def recognises(reply: dict[str, Json]) -> bool:
        return "message" in reply

    @property
    def _message(self) -> Field:
        return self._field.object("message")

    def events(self) -> Iterator[Event]:
        yield Reasoning(self._message.text("thinking") or "")
        yield from self._prose(self._message, "content")
        for call in self._message.objects("tool_calls"):
            yield self._call(call.object("function"), call.text("id"), absent={})
        yield Stop(self._field.text("done_reason"))

    def add_calls(self, calls: list[NewCall]) -> None:
        self._message.value["tool_calls"] = [
            {"id": id, "function": {"name": name, "arguments": arguments}} for id, name, arguments in calls
        ]

    def remove_calls(self, indexes: list[int]) -> None:
        message, is_removed = self._message.value, self._are_among(indexes)
        if kept := [call for call in message.pop("tool_calls", None) or () if not is_removed(call["function"])]:
            message["tool_calls"] = kept

    def end_at_limit(self) -> None:
        self._field.value["done_reason"] = "length"

    def end_with_text(self, text: str) -> None:
        message = self._message.value
        message.pop("tool_calls", None)
        message["content"] = f"{message['content']}\n\n{text}" if message.get("content") else text
        self._field.value["done_reason"] = "stop"
