"""One choice of a whole chat completion."""

from collections.abc import Iterator

from ...reply.events import Event, OtherCall, Reasoning, Stop
from ...syntax.stop_reasons import classify
from ...syntax.values import Json, dumps
from ..turn import Field, GatewayTurn, NewCall, without_empty_text


class ChatTurn(GatewayTurn):
    choices_key = "choices"
    usage_keys = ("usage.completion_tokens",)

    @staticmethod
    def recognises(reply: dict[str, Json]) -> bool:
        return "choices" in reply

    @property
    def _message(self) -> Field:
        return self._field.object("message")

    def events(self) -> Iterator[Event]:
        message = self._message
        reasoning = message.value.get("reasoning_content") or message.value.get("reasoning")
        yield Reasoning(reasoning if isinstance(reasoning, str) else "")
        if isinstance(message.value.get("content"), list):
            for part in message.objects("content"):
                yield from self._prose(part, "text")
        else:
            yield from self._prose(message, "content")
        if message.has("function_call"):
            yield self._call(message.object("function_call"), None)
        for call in message.objects("tool_calls"):
            is_function = call.text("type") in (None, "function")
            yield self._call(call.object("function"), call.text("id")) if is_function else OtherCall()
        # OpenRouter may say tool_calls where the model's own server said otherwise.
        reason, native = self._field.text("finish_reason"), self._field.text("native_finish_reason")
        is_worse = native and classify(native) != "complete" and classify(reason or "") != "void"
        yield Stop("refusal" if message.value.get("refusal") else native if is_worse else reason)

    def add_calls(self, calls: list[NewCall]) -> None:
        message = self._message.value
        content = message.get("content")
        message["content"] = (without_empty_text(content) if isinstance(content, list) else content) or None
        if not calls:
            message["content"] = message["content"] or ""  # a history may not have a message with neither
            return
        message["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": dumps(call.arguments)}}
            for call in calls
        ]

    def end_with_calls(self) -> None:
        self._field.value["finish_reason"] = "tool_calls" if self._message.value.get("tool_calls") else "function_call"

    def remove_calls(self, indexes: list[int]) -> None:
        message, is_removed = self._message.value, self._are_among(indexes)
        if is_removed(message.get("function_call")):
            del message["function_call"]
        kept = [call for call in message.pop("tool_calls", None) or () if not is_removed(call.get("function"))]
        if kept:
            message["tool_calls"] = kept
            return
        message["content"] = message.get("content") or ""  # a history may not have a message with neither
        if classify(self._field.text("finish_reason") or "") == "complete":
            self.end_at_limit()  # the calls were cut off, whatever the server said

    def lacks_its_calls(self) -> bool:
        has_calls = self._message.value.get("tool_calls") or self._message.value.get("function_call")
        return self._field.text("finish_reason") in ("tool_calls", "function_call") and not has_calls

    def end_at_limit(self) -> None:
        self._field.value["finish_reason"] = "length"

    def end_with_text(self, text: str) -> None:
        message, content = self._message.value, self._message.value.get("content")
        message.pop("tool_calls", None)
        if isinstance(content, list):
            content.append({"type": "text", "text": text})
        else:
            message["content"] = f"{content}\n\n{text}" if content else text
        self._field.value["finish_reason"] = "stop"

    def _takes_text(self, sent: Json) -> bool:
        return True
