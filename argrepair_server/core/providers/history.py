"""The calls in a request's history, each with its result, in any provider's shape. Whatever is odd is passed over."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ..reply.events import MAX_CALLS
from ..syntax.values import Json

_OWN_ROLES = ("assistant", "model", "ai")
_CALL_TYPES = ("function_call", "tool_use", "tool_call", "tool-call")
_CALL_WRAPPERS = ("functionCall", "function_call", "toolUse")
_RESULT_TYPES = ("tool", "function", "function_call_output", "tool_result", "tool-result")
_RESULT_WRAPPERS = ("functionResponse", "function_response", "toolResult")
# A Responses item has an `id` of its own beside its call's.
_IDS = ("call_id", "tool_call_id", "tool_use_id", "toolUseId", "toolCallId", "id")
_NAMES = ("name", "tool_name", "toolName")


class PastCall(NamedTuple):
    id: str | None
    name: str
    arguments: Json
    """Text, or a value."""
    result: Json
    has_failed: bool | None
    """None where the API has no mark for an error."""
    is_latest: bool
    """Whether the model has written nothing since the result."""
    reply: list[Json]
    """The model's messages that the call is in."""


def past_calls(messages: Json) -> list[PastCall]:
    """Pair each result with its call: by id, or else with the first of its name that has none yet."""
    found: list[PastCall] = []
    waiting: dict[object, dict[str, Json]] = {}
    reply: list[Json] = []
    old, is_models_turn = 0, False
    for message in _objects(messages):
        role = message.get("role") or message.get("type")
        if role in (*_OWN_ROLES, *_CALL_TYPES, "reasoning"):
            # Some servers number the calls of each reply from the start.
            waiting, reply = (waiting, reply) if is_models_turn else ({}, [])
            reply.append(message)
            old, is_models_turn = len(found), True
            for call in islice(_calls_in(message), max(MAX_CALLS - len(waiting), 0)):
                waiting[_text(call, _IDS) or len(waiting)] = call
            continue
        is_models_turn = False
        for result, has_failed in _results_in(message):
            id, name = _text(result, _IDS), _text(result, _NAMES)
            unnumbered = (key for key, call in waiting.items() if not (id and isinstance(key, str)))
            key = id if id in waiting else next((k for k in unnumbered if name in (None, _name(waiting[k]))), None)
            if key is not None:
                call = waiting.pop(key)
                arguments = _first(call, ("arguments", "input", "args"))
                content = _first(result, ("content", "output", "response"))
                found.append(PastCall(id, _name(call), arguments, content, has_failed, is_latest=True, reply=reply))
    return [call._replace(is_latest=False) for call in found[:old]] + found[old:]


def _calls_in(message: dict[str, Json]) -> Iterator[dict[str, Json]]:
    listed = _objects(message.get("tool_calls") or message.get("calls"))
    for call in listed:
        yield {**call, **call["function"]} if isinstance(call.get("function"), dict) else call
    for item in () if listed else _items(message):
        yield from [item] if item.get("type") in _CALL_TYPES else _objects(list(map(item.get, _CALL_WRAPPERS)))


def _results_in(message: dict[str, Json]) -> Iterator[tuple[dict[str, Json], bool | None]]:
    inner = [
        result
        for item in _items(message)[1:]
        for result in ([item] if item.get("type") in _RESULT_TYPES else _objects(list(map(item.get, _RESULT_WRAPPERS))))
    ]
    is_a_result = (message.get("role") or message.get("type")) in _RESULT_TYPES
    for result in inner or [message] * is_a_result:
        yield result, _has_failed(result, is_block=bool(inner))


def _has_failed(result: dict[str, Json], *, is_block: bool) -> bool | None:
    """Anthropic, Bedrock, Gemini and the AI SDK, whose results are blocks, mark an error. A message may have a mark."""
    response, output = (value if isinstance(value := result.get(key), dict) else {} for key in ("response", "output"))
    mark = _first(result, ("is_error", "isError"))
    if mark is True or result.get("status") == "error" or response.get("error"):
        return True
    if output.get("type") in ("error-text", "error-json", "execution-denied"):
        return True
    return False if is_block or mark is False or result.get("status") == "success" else None


def _items(message: dict[str, Json]) -> list[dict[str, Json]]:
    """The message itself, and then its blocks."""
    return [message, *_objects(message.get("content") or message.get("parts"))]


def _objects(value: Json) -> list[dict[str, Json]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _first(item: dict[str, Json], keys: tuple[str, ...]) -> Json:
    return next((item[key] for key in keys if item.get(key) is not None), None)


def _text(item: dict[str, Json], keys: tuple[str, ...]) -> str | None:
    return value if isinstance(value := _first(item, keys), str) and value else None


def _name(call: dict[str, Json]) -> str:
    return _text(call, _NAMES) or ""
