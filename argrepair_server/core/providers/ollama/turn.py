"""A whole reply of Ollama's."""

from collections.abc import Iterator

from ...reply.events import Event, Reasoning, Stop
from ...syntax.values import Json
from ..turn import Field, NewCall, Turn


class OllamaTurn(Turn):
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
