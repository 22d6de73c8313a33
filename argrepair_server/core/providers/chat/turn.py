"""One choice of a whole chat completion."""

from collections.abc import Iterator

from ...reply.events import Event, OtherCall, Reasoning, Stop
from ...syntax.stop_reasons import classify
from ...syntax.values import Json, dumps
from ..turn import Field, GatewayTurn, NewCall, ToolResult, is_among, without_empty_text

_NOT_FOR_THE_USER = ("role", "content", "reasoning", "reasoning_content", "reasoning_details", "thinking_blocks")


class ChatTurn(GatewayTurn):
    choices_key = "choices"
    sure_sign = ("choices", 0, "message")
    own_blocks = ("text", "refusal")
    usage_keys = ("usage.completion_tokens",)
    input_keys = ("usage.prompt_tokens",)
    input_detail_keys = (
        *("usage.prompt_tokens_details", "usage.prompt_cache_hit_tokens", "usage.prompt_cache_miss_tokens"),
        *("usage.cache_read_input_tokens", "usage.cache_creation_input_tokens"),
    )

    @staticmethod
    def recognises(reply: dict[str, Json]) -> bool:
        return "choices" in reply

    @staticmethod
    def reply_of(message: dict[str, Json]) -> dict[str, Json] | None:
        is_ours = any(map(message.get, ("tool_calls", "function_call", "reasoning_content", "finish_reason")))
        return {"choices": [{"message": message, "finish_reason": message.get("finish_reason")}]} if is_ours else None

    @staticmethod
    def result_in(item: dict[str, Json]) -> ToolResult | None:
        if "tool_call_id" not in item and item.get("role") != "function":
            return None
        return ToolResult(item.get("tool_call_id"), item.get("name"), item.get("content"), None, item)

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
            yield self._call(message, None, "function_call")
        for call in message.objects("tool_calls"):
            is_function = call.text("type") in (None, "function")
            yield self._call(call, call.text("id"), "function") if is_function else OtherCall()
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

    def calls(self) -> list[dict[str, Json]]:
        message = self._message.value
        return [*filter(None, [message.get("function_call")]), *(message.get("tool_calls") or ())]

    def keep_calls(self, calls: list[dict[str, Json]]) -> None:
        message = self._message.value
        if not is_among(message.get("function_call"), calls):
            message.pop("function_call", None)
        if kept := [call for call in message.pop("tool_calls", None) or () if is_among(call, calls)]:
            message["tool_calls"] = kept
        elif not calls:
            message["content"] = message.get("content") or ""  # a history may not have a message with neither

    def parts_of(self, call: dict[str, Json]) -> tuple[Json, Json]:
        body = call.get("function") or call.get("custom") or call
        return body.get("name"), body.get("arguments", body.get("input"))

    def is_blank(self) -> bool:
        message, content = self._message.value, self._message.value.get("content")
        # The answer may be audio, images or a refusal, each in a field of its own.
        has_more = any(item for key, item in message.items() if key not in _NOT_FOR_THE_USER)
        return not (has_more or (content.strip() if isinstance(content, str) else content))

    def lacks_its_calls(self) -> bool:
        has_calls = self._message.value.get("tool_calls") or self._message.value.get("function_call")
        return self._field.text("finish_reason") in ("tool_calls", "function_call") and not has_calls

    def end_at_limit(self) -> None:
        self._field.value["finish_reason"] = "length"

    def add_text(self, text: str) -> None:
        message, content = self._message.value, self._message.value.get("content")
        if isinstance(content, list):
            content.append({"type": "text", "text": text})
        else:
            message["content"] = f"{content}\n\n{text}" if content else text

    def _takes_text(self, sent: Json) -> bool:
        return True
