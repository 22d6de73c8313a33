"""Logs of the providers' APIs: where a record keeps its tools, its history and its reply. `providers` reads each."""

from ...core.providers.anthropic.turn import AnthropicTurn
from ...core.providers.history import is_own, reply_of, results_in
from ...core.providers.recognise import is_a_reply, provider_of
from ...core.providers.responses.turn import ResponsesTurn
from ...core.reply.events import ReplyError
from ...core.syntax.values import Json, loads_exactly
from .conversation import Conversation
from .ledger import Ledger
from .parts import as_sent, field, objects, plain_call, text_of
from .records import TOO_MANY, has_too_many_values

_WRAPPERS = ("request", "request_body", "kwargs", "params", "body", "response", "response_body", "result", "message")
_HISTORIES = ("messages", "input", "contents", "conversation", "history")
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
        conversation.request(conversation.offers.of_text(asked) if asked else None, ledger.kept(("model", id)) or None)
    elif "custom_id" in record:
        conversation.request(None, None)
    found = _read(record, conversation, None, _MAX_WRAPPERS)
    if id and "request" in found:
        ledger.keep(id, offered.text if (offered := conversation.setting.offered) else "")
        ledger.keep(("model", id), conversation.model or "")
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
            conversation.turn(_judgeable(reply_of(inner)), "reply", model)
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
    if field(value, "message", "role") and "finish_reason" in value:
        return {"choices": [value]}
    return _judgeable(value) if is_a_reply(value) else None


def _judgeable(reply: dict[str, Json]) -> dict[str, Json]:
    """Gives a reply with the calls that only a log has made plain, so that each of them is counted."""
    provider = provider_of(reply)
    if provider is ResponsesTurn:
        return {**reply, "output": list(map(plain_call, objects(reply["output"])))}
    if provider is AnthropicTurn:
        return {**reply, "content": list(map(as_sent, objects(reply.get("content"))))}
    return reply


def message(item: dict[str, Json], conversation: Conversation, model: str | None = None) -> bool:
    """Whether it is a message, or an item of a history."""
    kind, role = text_of(item.get("type")) or "", item.get("role")
    if kind in ("tool_search_output", "additional_tools"):
        conversation.close_turn()
        conversation.add_tools(item.get("tools"))
    elif kind == "tool_use":
        conversation.part({"type": "message", "model": model}, "content", [item], "history")
    elif reply := ResponsesTurn.reply_of(item):
        conversation.part({"model": model}, "output", _judgeable(reply)["output"], "history")
    elif role and is_own(item):
        conversation.turn(_judgeable(reply_of(item)), "history", model)
    elif text_of(role) or (kind and results_in(item)):
        conversation.close_turn()
        conversation.hear(item)
    else:
        return False
    return True
