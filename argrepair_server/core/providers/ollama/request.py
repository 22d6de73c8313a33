"""Requests of Ollama's own chat API."""

from ...syntax.patterns import regex
from ...syntax.values import Json
from ..api import Api
from ..deltas import give_ids
from ..request import RawRequest, sets_a_format
from ..stream import Object
from .stream import OllamaReader, OllamaWriter, plain_calls
from .turn import OllamaTurn

# Ollama's errors have no codes, and most of its parsers pass on the bare words of Go's XML or JSON reader.
_UNREAD_CALL = regex(
    r"(?i)(?:error parsing|failed to parse|invalid) (?:\w+ )?tool.?call|(?:\S+ )?tool call parsing failed"
    r"|failed to parse (?:XML|JSON)|XML syntax error|expected element type <"
    r"|invalid character '|unexpected end of JSON input"
)


class OllamaApi(Api):
    endings = ("/api/chat",)
    turn = OllamaTurn
    writer = OllamaWriter
    output_key = "message"

    def reader(self, request: RawRequest) -> OllamaReader:
        return OllamaReader()

    def error(self, status: int, message: str) -> Object:
        return {"error": message}

    def has_unread_call(self, body: Object) -> bool:
        return isinstance(error := body.get("error"), str) and bool(_UNREAD_CALL.match(error))

    def tool_choice(self, request: RawRequest) -> Json:
        return None  # Ollama ignores one

    def is_streamed(self, request: RawRequest) -> bool:
        return request.raw("stream") != b"false"

    def max_tokens(self, request: RawRequest) -> int | None:
        limit = options.get("num_predict") if isinstance(options := request.value("options"), dict) else None
        return limit if type(limit) is int else None

    def has_output_format(self, request: RawRequest) -> bool:
        return isinstance(given := request.value("format"), (str, dict)) and sets_a_format(given)

    def ask_again(self, request: Object, reply: Object, results: list[str]) -> Object:
        message = reply.get("message") or {}
        if calls := message.get("tool_calls"):
            turn = [{**message, "role": "assistant", "tool_calls": plain_calls(calls)}]
            for call, result in zip(calls, results, strict=True):
                id = {"tool_call_id": call["id"]} if call.get("id") else {}
                turn.append({"role": "tool", "tool_name": call["function"]["name"], **id, "content": result})
        else:
            turn = [{"role": "user", "content": results[0]}]
        return {**request, "messages": [*(request.get("messages") or ()), *turn]}

    def join(self, request: RawRequest, earlier: list[Object], reply: Object, replaced: list[Object]) -> None:
        first, message = earlier[0].get("message") or {}, reply["message"]
        for key in ("thinking", "content"):
            if (first.get(key) or "").strip():
                message[key] = f"{first[key]}\n\n{message[key].lstrip()}" if message.get(key) else first[key]
        tries = [other.get("message") or {} for other in (*earlier, reply)]
        if calls := [call for each in tries for call in each.get("tool_calls") or ()]:
            give_ids([call for call in calls if call.get("id")], "id", reply.get("created_at"))
            message["tool_calls"] = plain_calls(calls)
