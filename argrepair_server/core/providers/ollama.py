"""Ollama's own chat API."""

from collections.abc import Iterator

from ..reply.events import Event, Reasoning, Stop
from .turn import Field, NewCall, Turn


class Ollama(Turn):
    usage_keys = ("eval_count",)

    def __init__(self, reply: Field) -> None:
        super().__init__()
        self._reply, self._message = reply, reply.object("message")

    def events(self) -> Iterator[Event]:
        yield Reasoning(self._message.text("thinking") or "")
        yield from self._prose(self._message, "content")
        for call in self._message.objects("tool_calls"):
            yield self._call(call.object("function"), call.text("id"), absent={})
        yield Stop(self._reply.text("done_reason"))

    def add_calls(self, calls: list[NewCall], *, is_complete: bool) -> None:
        self._message.value["tool_calls"] = [
            {"id": id, "function": {"name": name, "arguments": arguments}} for id, name, arguments in calls
        ]
