"""The sessions of pi, opencode and Gemini CLI. Each has a shape of its own for a reply, and lists no tools."""

import re

from ...core.syntax.values import Json
from .answers import answer
from .conversation import Conversation
from .parts import field, objects, text_of
from .turns import Lack

_PI_NOTES = ("session", "model_change", "thinking_level_change", "compaction", "branch_summary", "session_info")
_GEMINI_TYPES = ("user", "gemini", "info", "warning", "error")
_UNPARSED = re.compile(r"JSON parsing failed: Text: (.*)\.\nError message:", re.DOTALL)


def read(record: dict[str, Json], conversation: Conversation) -> bool:
    """Reads a record of one of these sessions, and tells whether it was one."""
    for recognises, reader in ((_is_pi, _pi), (_is_opencode, _opencode), (_is_gemini, _gemini)):
        if recognises(record):
            conversation.setting = conversation.setting._replace(is_agent=True)
            reader(record, conversation)
            return True
    return False


def _joined(parts: Json, kind: str | None, key: str = "text") -> str:
    texts = (text_of(part.get(key)) for part in objects(parts) if part.get("type") == kind)
    return text_of(parts) or "".join(filter(None, texts))


def _is_pi(record: dict[str, Json]) -> bool:
    # `--mode json` prints the same messages as events.
    if record.get("type") in ("message", "message_end"):
        return field(record, "message", "role") is not None and field(record, "message", "timestamp") is not None
    return record.get("type") in _PI_NOTES and "timestamp" in record


def _pi(record: dict[str, Json], conversation: Conversation) -> None:
    message: Json = record.get("message")
    role, content = field(message, "role"), field(message, "content")
    if role == "assistant":
        calls = [
            {key: block.get(key) for key in ("id", "name", "arguments")}
            for block in objects(content)
            if block.get("type") == "toolCall"
        ]
        reply: dict[str, Json] = {"id": f"{message.get('responseId')}@{message.get('timestamp')}", "calls": calls}
        reply |= {"content": _joined(content, "text"), "reasoning": _joined(objects(content), "thinking", "thinking")}
        reply["finishReason"] = message.get("stopReason")
        conversation.turn(reply, "reply", text_of(message.get("model")))
    elif role == "toolResult":
        is_error = message.get("isError") is True
        conversation.hear({"role": "tool", "id": message.get("toolCallId"), "content": content, "isError": is_error})
    elif role:
        conversation.hear(message)


def _is_opencode(record: dict[str, Json]) -> bool:
    is_export = str(field(record, "info", "id")).startswith("ses_") and "messages" in record
    return is_export or bool(field(record, "info", "role") and "parts" in record) or _opencode_part(record) is not None


def _opencode_part(record: dict[str, Json]) -> Json:
    """Returns a lone part, as in a file of older versions or an event of `run --format json`."""
    parts = (record, record.get("part"))
    return next((part for part in parts if field(part, "messageID") and field(part, "type")), None)


def _opencode(record: dict[str, Json], conversation: Conversation) -> None:
    if lone := _opencode_part(record):
        # Alone, a text does not show who wrote it, or whether a call followed.
        parts = [lone] if lone["type"] == "tool" else []
        record = {"info": {"id": lone["messageID"], "role": "assistant"}, "parts": parts}
    for message in objects(record.get("messages")) or [record]:
        info, parts = message.get("info"), objects(message.get("parts"))
        if field(info, "role") != "assistant":
            conversation.hear({"role": "user", "content": _joined(parts, "text")})
            continue
        tools = [part for part in parts if part.get("type") == "tool"]
        reply: dict[str, Json] = {"id": field(info, "id"), "finishReason": field(info, "finish")}
        reply |= {"content": _joined(parts, "text"), "reasoning": _joined(parts, "reasoning")}
        conversation.turn(
            {**reply, "calls": list(map(_opencode_call, tools))}, "reply", text_of(field(info, "modelID"))
        )
        for part in tools:
            state, is_invalid = part.get("state"), part.get("tool") == "invalid"
            error = field(state, "input", "error") if is_invalid else field(state, "error")
            conversation.hear({"role": "tool", "content": error or field(state, "output")})
            if field(state, "status") in ("completed", "error"):
                conversation.answer(answer(part.get("callID"), error, is_invalid or field(state, "status") == "error"))


def _opencode_call(part: dict[str, Json]) -> dict[str, Json]:
    name, arguments = part.get("tool"), field(part, "state", "input")
    # A call that it could not read becomes one to its tool `invalid`, whose error quotes any text that was not JSON.
    if name == "invalid":
        unparsed = _UNPARSED.search(text_of(field(arguments, "error")) or "")
        name, arguments = field(arguments, "tool"), unparsed[1] if unparsed else Lack.ARGUMENTS
    elif field(part, "state", "status") == "pending" or (
        arguments == {} and field(part, "state", "metadata", "interrupted")
    ):
        arguments = Lack.ARGUMENTS
    return {"id": part.get("callID"), "name": name, "arguments": arguments}


def _is_gemini(record: dict[str, Json]) -> bool:
    is_message = record.get("type") in _GEMINI_TYPES and record.keys() >= {"id", "timestamp", "content"}
    return is_message or record.keys() >= {"sessionId", "projectHash"} or "$set" in record


def _gemini(record: dict[str, Json], conversation: Conversation) -> None:
    for message in objects(record.get("messages") or field(record, "$set", "messages")) or [record]:
        if message.get("type") == "user":
            conversation.close_turn()
            conversation.hear({"role": "user", "content": message.get("content")})
        elif message.get("type") == "gemini":
            tools = objects(message.get("toolCalls"))
            calls = [{"id": call.get("id"), "name": call.get("name"), "arguments": call.get("args")} for call in tools]
            reply = {"id": message.get("id"), "content": _joined(message.get("content"), None), "calls": calls}
            # A reply is written again each time that it, or one of its calls, has changed.
            conversation.revise(reply, text_of(message.get("model")))
            for call in (call for call in tools if call.get("status") in ("success", "error")):
                result = next(iter(objects(call.get("result"))), None)
                error = field(result, "functionResponse", "response", "error") or call.get("resultDisplay")
                conversation.answer(answer(call.get("id"), error, call["status"] == "error"))
