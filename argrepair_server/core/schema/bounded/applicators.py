"""The keywords that hold schemas, and `pattern`.

Each question about a subschema is yielded to `stepwise`, so that depth is no limit and the time is kept in one place.
"""

import functools
from collections.abc import Callable, Generator, Set
from typing import NamedTuple

from ...syntax.values import Json
from ..keywords import DEFS, SET_ASIDE
from .budget import Budget
from .patterns import matches
from .piece import Piece
from .size import size_of

_BATCH = 128


class Mode(NamedTuple):
    wants_evaluated: bool = False
    is_set_aside: bool = False
    """Whether a `pattern` here is the tool's business, and so may count as failed if it is slow."""


class Context(NamedTuple):
    defs: dict[str, Json]
    piece: Callable[[Json], Piece]
    budget: Budget


Answer = Set[str | int] | None
"""None for no. For yes, the keys or indexes that were evaluated, if the mode wants them."""
Steps = Generator[tuple[Json, Json, Mode], Answer, Answer]

YES: Answer = frozenset()
STRICT, _SET_ASIDE = Mode(), Mode(is_set_aside=True)


def apply(schema: dict[str, Json], value: Json, mode: Mode, context: Context) -> Steps:
    kind = type(value)
    rest = "unevaluatedProperties" if kind is dict else "unevaluatedItems" if kind is list else None
    if rest in schema or schema.get("$comment") == SET_ASIDE:
        mode = Mode(mode.wants_evaluated or rest in schema, mode.is_set_aside or "$comment" in schema)
    evaluated: Answer = YES
    if kind is dict:
        evaluated = yield from _properties(schema, value, mode, context)
    elif kind is list:
        evaluated = yield from _items(schema, value, mode, context)
    elif kind is str and "pattern" in schema:
        match = functools.partial(matches, schema["pattern"])
        if not (context.budget.if_quick(match, value) if mode.is_set_aside else match(value, context.budget)):
            return None
    if evaluated is None or (more := (yield from _same_value(schema, value, mode, context))) is None:
        return None
    if rest not in schema:
        return evaluated | more
    keys = value.keys() if kind is dict else range(len(value))
    for key in keys:
        if key not in evaluated and key not in more and (yield schema[rest], value[key], _inner(mode)) is None:
            return None
    return set(keys)


def _inner(mode: Mode) -> Mode:
    return _SET_ASIDE if mode.is_set_aside else STRICT


def _same_value(schema: dict[str, Json], value: Json, mode: Mode, context: Context) -> Steps:
    evaluated: set[str | int] = set()
    required = [*schema.get("allOf", ())]
    if "$ref" in schema:
        required.append(context.defs[schema["$ref"].removeprefix(DEFS)])
    if type(value) is dict:
        required += [part for name, part in schema.get("dependentSchemas", {}).items() if name in value]
    if "if" in schema:
        found = yield schema["if"], value, Mode(mode.wants_evaluated)
        evaluated.update(found or ())
        required.append(schema.get("else" if found is None else "then", True))
    for part in required:
        if (found := (yield part, value, mode)) is None:
            return None
        evaluated.update(found)
    for keyword in ("anyOf", "oneOf"):
        count = 0
        for part in schema.get(keyword, ()):
            if (found := (yield part, value, mode)) is not None:
                evaluated.update(found)
                count += 1
                if count > 1 if keyword == "oneOf" else not mode.wants_evaluated:
                    break
        if keyword in schema and (count == 0 or (count > 1 and keyword == "oneOf")):
            return None
    if "not" in schema and (yield schema["not"], value, STRICT) is not None:
        return None
    return evaluated


def _properties(schema: dict[str, Json], value: dict[str, Json], mode: Mode, context: Context) -> Steps:
    evaluated: set[str | int] = set()
    declared, patterns, inner = schema.get("properties", {}), schema.get("patternProperties", {}), _inner(mode)
    for key, item in value.items():
        parts = [declared[key]] if key in declared else []
        if patterns:
            parts += [part for pattern, part in patterns.items() if matches(pattern, key, context.budget)]
        if not parts and "additionalProperties" in schema:
            parts = [schema["additionalProperties"]]
        for part in parts:
            if (yield part, item, inner) is None:
                return None
        if "propertyNames" in schema and (yield schema["propertyNames"], key, inner) is None:
            return None
        if parts and mode.wants_evaluated:
            evaluated.add(key)
    return evaluated


def _items(schema: dict[str, Json], value: list[Json], mode: Mode, context: Context) -> Steps:
    prefix, inner = schema.get("prefixItems", ()), _inner(mode)
    for part, item in zip(prefix, value, strict=False):
        if (yield part, item, inner) is None:
            return None
    if "items" in schema and (yield from _each(schema["items"], value[len(prefix) :], inner, context)) is None:
        return None
    evaluated: set[str | int] = set()
    if "contains" in schema:
        for index, item in enumerate(value):
            if (yield schema["contains"], item, STRICT) is not None:
                evaluated.add(index)
        if not schema.get("minContains", 1) <= len(evaluated) <= schema.get("maxContains", len(value)):
            return None
    if not mode.wants_evaluated:
        return YES
    return evaluated.union(range(len(value if "items" in schema else prefix)))


def _each(schema: Json, values: list[Json], mode: Mode, context: Context) -> Steps:
    piece = context.piece(schema) if type(schema) is dict and len(values) > _BATCH else None
    for start in range(0, len(values), _BATCH):
        batch = values[start : start + _BATCH]
        if piece and piece.most and size_of(batch, piece.most) <= piece.most:
            # Its answer is asked for as a schema, so that the time is checked.
            if (yield piece.accepts_each(batch), values, mode) is None:
                return None
            continue
        for item in batch:
            if (yield schema, item, mode) is None:
                return None
    return YES
