"""A request's history, in any provider's shape: its calls with their results, and what others than the model wrote.

Each provider's `Turn` reads its own messages. Whatever is odd is passed over.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ..reply.echoes import Heard, heard
from ..reply.events import MAX_CALLS, StructuredCall
from ..syntax.values import Json
from .recognise import PROVIDERS, calls_in
from .turn import ToolResult, objects

_OWN_ROLES = frozenset(role for provider in PROVIDERS for role in provider.own_roles)
_OWN_ITEMS = frozenset(kind for provider in PROVIDERS for kind in provider.own_items)
_OWN_BLOCKS = frozenset(kind for provider in PROVIDERS for kind in provider.own_blocks)
_BLOCKS_KEYS = tuple(dict.fromkeys(provider.blocks_key for provider in PROVIDERS))
_PROMPT_ROLES = ("system", "developer")
_LABELS = ("role", "type", "id", "name")
"""They say who or which tool gave a message, which its text does not."""


class PastCall(NamedTuple):
    name: str
    arguments: Json
    """Text, or a value."""
    result: ToolResult
    is_latest: bool
    """Whether the model has written nothing since the result."""
    reply: list[Json]
    """The model's messages that the call is in."""


def is_own(message: Json) -> bool:
    """Whether the model wrote a message, or an item that has no role."""
    return (role := _role(message)) in _OWN_ROLES or role in _OWN_ITEMS


def reply_of(message: dict[str, Json]) -> dict[str, Json]:
    """Give the reply that a message of the model's came from, as far as it shows."""
    return next(filter(None, (provider.reply_of(message) for provider in PROVIDERS)))


def results_in(message: dict[str, Json]) -> list[ToolResult]:
    """Find the results among a message's blocks, or else the one that it is."""
    return list(filter(None, map(_result, blocks_of(message)))) or list(filter(None, [_result(message)]))


def blocks_of(message: dict[str, Json]) -> list[Json]:
    return next((blocks for blocks in map(message.get, _BLOCKS_KEYS) if isinstance(blocks, list)), [])


def past_calls(messages: Json) -> list[PastCall]:
    """Pair each result with its call: by id, or else with the first of its name that has none yet."""
    found: list[PastCall] = []
    waiting: dict[str | int, StructuredCall] = {}
    reply: list[Json] = []
    old, is_models_turn = 0, False
    for message in objects(messages):
        if is_own(message):
            # Some servers number the calls of each reply from the start.
            waiting, reply = (waiting, reply) if is_models_turn else ({}, [])
            reply.append(message)
            old, is_models_turn = len(found), True
            for call in islice(calls_in(reply_of(message)), max(MAX_CALLS - len(waiting), 0)):
                waiting[call.id or len(waiting)] = call
            continue
        is_models_turn = False
        for result in results_in(message):
            id = result.id if isinstance(result.id, str) else ""
            unnumbered = (key for key in waiting if not (id and isinstance(key, str)))
            named = (key for key in unnumbered if not result.name or result.name == waiting[key].name)
            if (key := id if id in waiting else next(named, None)) is not None:
                call = waiting.pop(key)
                found.append(PastCall(call.name, call.arguments, result, is_latest=True, reply=reply))
    return [call._replace(is_latest=False) for call in found[:old]] + found[old:]


def with_heard(messages: Json) -> tuple[Json, list[Heard]]:
    """Give a history as the reply machine takes it: beside each message or block that the model did not write."""
    return messages, list(_heard_in(messages if isinstance(messages, list) else [messages]))


def _heard_in(messages: list[Json]) -> Iterator[Heard]:
    for message in messages:
        if _role(message) in _OWN_ROLES:
            yield from (_heard(block) for block in objects(blocks_of(message)) if not _is_own_block(block))
        elif message and not is_own(message):
            yield _heard(message)._replace(is_prompt=_role(message) in _PROMPT_ROLES)


def _is_own_block(block: dict[str, Json]) -> bool:
    kind = block.get("type")
    return kind in _OWN_BLOCKS if isinstance(kind, str) else not _OWN_BLOCKS.isdisjoint(block)


def _heard(message: Json) -> Heard:
    if not isinstance(message, dict):
        return heard(message)
    if result := _result(message):
        return heard(None, _unlabelled(result))
    blocks, labels = blocks_of(message), _LABELS if "role" in message else ()
    results = list(map(_result, blocks))
    said = [item for key, item in message.items() if key not in labels and item is not blocks]
    said += [block for block, result in zip(blocks, results, strict=True) if not result]
    return heard(said, [_unlabelled(result) for result in results if result])


def _unlabelled(result: ToolResult) -> list[Json]:
    return [item for key, item in result.holder.items() if key not in _LABELS and item not in (result.id, result.name)]


def _result(item: Json) -> ToolResult | None:
    found = (provider.result_in(item) for provider in PROVIDERS if isinstance(item, dict))
    return next(filter(None, found), None)


def _role(message: Json) -> str | None:
    role = message.get("role") or message.get("type") if isinstance(message, dict) else None
    return role if isinstance(role, str) else None
