"""Repairs and refusals, written into LangChain's messages."""

import json
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, InvalidToolCall, ToolCall, ToolMessage

from .._json import as_object
from .._results import with_hints

# The key for a reply's hints and refused call ids. They are kept in its metadata, which a checkpoint saves.
NOTES = "argrepair"


def with_calls(message: AIMessage, calls: list[ToolCall], refused: list[InvalidToolCall]) -> AIMessage:
    """A copy that has just these calls, in each of the places where a provider keeps them."""
    by_id: dict[str | None, Any] = {call["id"]: call for call in calls} | {call["id"]: call for call in refused}
    content = message.content
    if isinstance(content, list):
        content = [_block(block, by_id) if isinstance(block, dict) else block for block in content]
    extras = {key: value for key, value in message.additional_kwargs.items() if key != "tool_calls"}
    update = {"content": content, "additional_kwargs": extras, "tool_calls": calls, "invalid_tool_calls": refused}
    return message.model_copy(update=update)


def _block(block: dict[str, Any], by_id: dict[str | None, Any]) -> dict[str, Any]:
    kind, call = block.get("type"), by_id.get(block.get("call_id") or block.get("id"))
    if call is None:
        return block
    if kind in ("tool_call", "tool_call_chunk", "invalid_tool_call"):
        return {key: block[key] for key in ("index", "extras") if key in block} | dict(call)
    if call["type"] == "invalid_tool_call":
        return block
    if kind == "tool_use":
        kept = {key: value for key, value in block.items() if key != "partial_json"}
        return kept | {"name": call["name"], "input": call["args"]}
    if kind == "function_call":
        return block | {"name": call["name"], "arguments": json.dumps(call["args"], ensure_ascii=False)}
    return block


def for_model(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """The history with its hints, and with refused calls as ordinary ones, since some providers drop invalid calls."""
    shown: list[AnyMessage] = []
    notes: dict[str, Any] = {}
    for message in messages:
        if isinstance(message, AIMessage):
            notes = message.response_metadata.get(NOTES, {})
            if notes.get("refused"):
                message = with_calls(message, [*message.tool_calls, *map(_as_call, message.invalid_tool_calls)], [])
        elif isinstance(message, ToolMessage) and (hints := notes.get("hints", {}).get(message.tool_call_id)):
            message = _hinted(message, tuple(hints))
        shown.append(message)
    return shown


def _as_call(call: InvalidToolCall) -> ToolCall:
    name, args = call["name"] or "unnamed", as_object(call["args"] or "") or {}
    return ToolCall(type="tool_call", id=call["id"], name=name, args=args)


def _hinted(message: ToolMessage, hints: tuple[str, ...]) -> ToolMessage:
    if isinstance(message.content, str):
        return message.model_copy(update={"content": with_hints(message.content, hints)})
    return message.model_copy(update={"content": [*message.content, {"type": "text", "text": with_hints("", hints)}]})
