"""Repairs and refusals, written into LangChain's messages."""

import json
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, InvalidToolCall, ToolCall, ToolMessage

from .._adapters import REFUSED
from .._json import as_object
from .._results import with_hints

# The key for a reply's hints and failure notes. They are kept in its metadata, which a checkpoint saves.
METADATA_KEY = "argrepair"

_STANDARD_BLOCKS = ("tool_call", "tool_call_chunk", "invalid_tool_call")
_CALL_BLOCKS = (*_STANDARD_BLOCKS, "tool_use", "function_call")


def own_fields(message: AIMessage, call_id: str | None) -> dict[str, Any]:
    """Get what the provider said of a call, such as its status. Only the call's content block has it."""
    blocks = (block for block in message.content if call_id and _id_of(block) == call_id)
    block = next((block for block in blocks if isinstance(block, dict)), {})
    return {**block.get("extras", {}), **block}


def _id_of(block: object) -> str | None:
    is_call = isinstance(block, dict) and block.get("type") in _CALL_BLOCKS
    return block.get("call_id") or block.get("id") if is_call else None  # type: ignore[attr-defined]


def with_calls(message: AIMessage, calls: list[ToolCall], invalid: list[InvalidToolCall]) -> AIMessage:
    """Copy the message with just these calls, in each of the places where a provider keeps them."""
    changed = {call["id"]: call for call in calls if not any(call is old for old in message.tool_calls)}
    content = message.content
    if isinstance(content, list):
        known = set(map(_id_of, content))
        content = [_block(block, changed[key]) if (key := _id_of(block)) in changed else block for block in content]
        if message.response_metadata.get("output_version") == "v1":  # there, every call is a block as well
            content += [dict(call) for key, call in changed.items() if key not in known]
    extras = {key: value for key, value in message.additional_kwargs.items() if key != "tool_calls"}
    update = {"content": content, "additional_kwargs": extras, "tool_calls": calls, "invalid_tool_calls": invalid}
    return message.model_copy(update=update)


def _block(block: Any, call: ToolCall) -> Any:
    if block["type"] in _STANDARD_BLOCKS:
        # A copy of the model's text among the extras would be sent in place of `args`.
        extras = {key: value for key, value in block.get("extras", {}).items() if key != "arguments"}
        index = {"index": block["index"]} if "index" in block else {}
        return index | ({"extras": extras} if extras else {}) | dict(call)
    if block["type"] == "tool_use":
        kept = {key: value for key, value in block.items() if key != "partial_json"}
        return kept | {"name": call["name"], "input": call["args"]}
    return block | {"name": call["name"], "arguments": json.dumps(call["args"], ensure_ascii=False)}


def with_prose(message: AIMessage, prose: str) -> AIMessage:
    """Copy the message with `prose` in the place of its first text, and without its other texts."""
    if isinstance(message.content, str):
        return message.model_copy(update={"content": prose})
    content: list[Any] = []
    for block in message.content:
        if isinstance(block, dict) and block.get("type") != "text":
            content.append(block)
        elif prose:
            content.append(block | {"text": prose} if isinstance(block, dict) else prose)
            prose = ""
    return message.model_copy(update={"content": content})


def as_call(call: Any) -> ToolCall:
    """Make a valid call of any call, under the model's own name for it and with an object as its arguments."""
    args = call["args"] if isinstance(call["args"], dict) else as_object(call["args"] or "") or {}
    return ToolCall(type="tool_call", id=call["id"], name=(call["name"] or "unnamed").removeprefix(REFUSED), args=args)


def for_model(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """Add the hints and failure notes to the history, and give refused calls the names that the model used."""
    shown: list[AnyMessage] = []
    hints: dict[str, list[str]] = {}
    failure_notes: dict[str, str] = {}
    refused: dict[str | None, int | None] = {}  # the place of each one's answer
    for message in messages:
        if isinstance(message, AIMessage):
            notes = message.response_metadata.get(METADATA_KEY, {})
            hints, failure_notes = notes.get("hints", {}), notes.get("failure_notes", {})
            refused = {call["id"]: None for call in message.tool_calls if call["name"].startswith(REFUSED)}
            if refused:
                calls = [as_call(call) if call["id"] in refused else call for call in message.tool_calls]
                message = with_calls(message, calls, message.invalid_tool_calls)
            elif notes.get("refused"):  # an older checkpoint lists them as invalid, which some providers drop
                message = with_calls(message, [*message.tool_calls, *map(as_call, message.invalid_tool_calls)], [])
        elif isinstance(message, ToolMessage) and message.tool_call_id in refused:
            # A limit on calls answers a refused call once more, and a provider takes only one answer.
            if (place := refused[message.tool_call_id]) is not None:
                shown[place] = message.model_copy(update={"name": shown[place].name})
                continue
            refused[message.tool_call_id] = len(shown)
        elif isinstance(message, ToolMessage) and message.tool_call_id in hints:
            message = _followed_by(message, with_hints("", tuple(hints[message.tool_call_id])))
        elif isinstance(message, ToolMessage) and message.tool_call_id in failure_notes and message.status == "error":
            message = _followed_by(message, failure_notes[message.tool_call_id])
        shown.append(message)
    return shown


def _followed_by(message: ToolMessage, note: str) -> ToolMessage:
    if isinstance(message.content, str):
        return message.model_copy(update={"content": f"{message.content}\n\n{note}".lstrip("\n")})
    return message.model_copy(update={"content": [*message.content, {"type": "text", "text": note}]})
