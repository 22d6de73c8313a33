"""Logs of the providers' APIs: where a record keeps its tools, its history and its reply. `providers` reads each."""

from ...core.providers.responses.turn import RUN_BY_THE_AGENT
from ...core.reply.events import ReplyError
from ...core.syntax.values import Json, loads_exactly
from .conversation import Conversation
from .ledger import Ledger
from .parts import as_sent, field, objects, plain_call, text_of
from .records import TOO_MANY, has_too_many_values

_WRAPPERS = ("request", "request_body", "kwargs", "params", "body", "response", "response_body", "result", "message")
_HISTORIES = ("messages", "input", "contents", "conversation", "history")
_OWN_ITEMS = (*RUN_BY_THE_AGENT, "reasoning", "tool_use")
_MAX_WRAPPERS = 4


def read(record: dict[str, Json], conversation: Conversation, ledger: Ledger) -> bool:
    """Whether it was in any of these forms. Raises ReplyError."""
    if batch := [item for item in objects(record.get("requests")) if "custom_id" in item]:
        for item in batch:
            read(item, conversation, ledger)
        return True
    # A batch's answers are in a file of their own, in any order.
    id = text_of(record.get("custom_id")) or text_of(record.get("request_id"))
    if id and (asked := ledger.kept(id)) is not None:
        conversation.request(conversation.offers.of_text(asked) if asked else None, None)
    elif "custom_id" in record:
        conversation.request(None, None)
    found = _read(record, conversation, None, _MAX_WRAPPERS)
    if id and "request" in found:
        ledger.keep(id, offered.text if (offered := conversation.setting.offered) else "")
    return bool(found) or "custom_id" in record


def _read(value: Json, conversation: Conversation, model: str | None, levels: int) -> set[str]:
    """What it held."""
    value = _decoded(value)
    if isinstance(value, list):
        value = {"messages": value}
    if not isinstance(value, dict):
        return set()
    model = text_of(value.get("model")) or text_of(value.get("modelId")) or text_of(value.get("modelVersion")) or model
    if reply := _reply(value):
        found = {"reply", "request"} if _request(value, conversation, model) else {"reply"}
        conversation.turn(reply, "reply", model)
        return found
    if message(value, conversation, model):
        return {"message"}
    found = {"request"} if _request(value, conversation, model) else set()
    for key in _WRAPPERS if levels else ():
        inner: Json = value.get(key)
        if found and key == "response" and field(inner, "role") == "assistant" and not _reply(inner):
            conversation.turn(_as_reply(inner), "reply", model)
        elif inner is not None:
            found |= _read(inner, conversation, model, levels - 1)
    return found


def _decoded(value: Json) -> Json:
    """HTTP logs keep a body as text."""
    if not (isinstance(value, str) and value.startswith(("{", "["))):
        return value
    if has_too_many_values(value):
        raise ReplyError(TOO_MANY)
    try:
        return loads_exactly(value)
    except (ValueError, RecursionError):
        return value


def _request(value: dict[str, Json], conversation: Conversation, model: str | None) -> bool:
    """Whether it has a request's parts. A Responses reply repeats the tools of its request."""
    tools = value.get("tools") or value.get("functions") or field(value, "toolConfig", "tools")
    offered = conversation.offers.of(_decoded(tools))
    history = next((items for key in _HISTORIES if (items := objects(value.get(key)))), [])
    if not (offered or any("role" in item or "type" in item for item in history) or value.keys() >= {"model", "input"}):
        return False
    if offered and not history and "output" in value:
        conversation.offer(offered, is_whole=True)
    else:
        conversation.request(offered, model, is_whole=not isinstance(value.get("prompt"), dict))
    for item in history or [{"role": "user", "content": value.get("input")}]:
        message(item, conversation)
    conversation.close_turn()
    conversation.tool_choice = value.get("tool_choice")
    return True


def _reply(value: dict[str, Json]) -> dict[str, Json] | None:
    """If it is a response. Raises ReplyError for a piece of a streamed call, which would otherwise be missed."""
    choices = objects(value.get("choices"))
    if field(value, "content_block", "type") == "tool_use" or any(field(one, "delta", "tool_calls") for one in choices):
        raise ReplyError("it is a piece of a streamed call, and only whole responses are read")
    if choices:
        return {**value, "choices": [choice for choice in choices if "message" in choice]}
    if any("type" in item for item in objects(value.get("output"))):
        return {**value, "output": list(map(plain_call, objects(value["output"])))}
    if field(value, "message", "role") and "finish_reason" in value:
        return {"choices": [value]}
    is_reply = (
        objects(value.get("candidates"))
        or field(value, "output", "message", "role")
        or (field(value, "message", "role") and "done" in value)
        or (isinstance(value.get("content"), list) and "stop_reason" in value)
    )
    return value if is_reply else None


def message(item: dict[str, Json], conversation: Conversation, model: str | None = None) -> bool:
    """Whether it is a message, or an item of a history."""
    kind, role = text_of(item.get("type")) or "", item.get("role")
    if kind in ("tool_search_output", "additional_tools"):
        conversation.close_turn()
        conversation.add_tools(item.get("tools"))
    elif kind == "tool_use":
        conversation.part({"type": "message", "model": model}, "content", [item], "history")
    elif kind in _OWN_ITEMS or any(part.get("type") == "output_text" for part in objects(item.get("content"))):
        conversation.part({"model": model}, "output", [plain_call({"type": "message", **item})], "history")
    elif role in ("assistant", "model"):
        conversation.turn(_as_reply(item), "history", model)
    elif text_of(role) or kind.endswith(("_call_output", "tool_result")):
        conversation.close_turn()
        conversation.hear(item)
    else:
        return False
    return True


def _as_reply(message: dict[str, Json]) -> dict[str, Json]:
    """The response that a message was taken from, as far as it shows."""
    blocks = objects(message.get("content"))
    if "parts" in message:
        return {"candidates": [{"content": message}]}
    if any("toolUse" in block for block in blocks):
        return {"output": {"message": message}}
    if blocks and not (message.get("tool_calls") or message.get("function_call")):
        return {"type": "message", "content": list(map(as_sent, blocks)), "stop_reason": message.get("stop_reason")}
    return {"choices": [{"message": message, "finish_reason": message.get("finish_reason")}]}
