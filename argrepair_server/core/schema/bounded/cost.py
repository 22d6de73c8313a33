"""The most time that jsonschema-rs can take over a schema, for each unit of a value's size.

It remembers its answers for references, so it takes each value to each subschema at most once. A schema's cost is
therefore the sum of its parts, which also bounds the time to compile it. The exceptions cost more than the limit.
"""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter

from ...syntax.values import Json
from ..dialects import BOUNDS
from ..keywords import DEFS, LISTS_OF_SCHEMAS, MAPS_OF_SCHEMAS, ONE_SCHEMA
from .pattern_shape import shape_of
from .size import CHARACTERS, size_of

SLICE_NS = 10_000_000
"""How long the GIL may be held at a time. Another client needs it a few dozen times to get an answer."""
NS_A_PART = 50
NS_A_STATE = 20
"""For each character, when a pattern's automaton is too large to keep."""
MAX_PARTS = 5000

_TOO_MANY = MAX_PARTS + 1
_FIXED = {"multipleOf": 200, "uniqueItems": 200, "unevaluatedItems": _TOO_MANY, "unevaluatedProperties": _TOO_MANY}
_LISTED = frozenset(("enum", "const", "required", "dependentRequired"))
_ONE, _LISTS, _MAPS = map(frozenset, (ONE_SCHEMA, LISTS_OF_SCHEMAS, MAPS_OF_SCHEMAS))
_SAME_VALUE = frozenset(("allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas"))
_SPECIAL = _LISTED.union(_FIXED, BOUNDS, ("pattern", "patternProperties"))
_HOLDERS = _ONE | _LISTS | _MAPS


def _of_pattern(pattern: str) -> int:
    shape = shape_of(pattern)
    return _TOO_MANY if shape.backtracks else max(shape.parts, shape.states * CHARACTERS * NS_A_STATE // NS_A_PART)


def _of_keyword(keyword: str, value: Json) -> int:
    if keyword in _LISTED:
        return size_of(value, MAX_PARTS)
    if keyword == "pattern":
        return _of_pattern(value)
    if keyword == "patternProperties":
        return _TOO_MANY if len(value) > MAX_PARTS else sum(map(_of_pattern, value))
    is_long = keyword in BOUNDS and not (type(value) is float or (type(value) is int and abs(value) < 1 << 64))
    return _TOO_MANY if is_long else _FIXED.get(keyword, 1)


def weigh(schema: Json, defs: dict[str, Json]) -> tuple[int, dict[str, Json]] | None:
    """Its parts, and the definitions that it reaches. None if jsonschema-rs must not be given it at all."""
    parts = 0
    reached: dict[str, Json] = {}
    leads_to: dict[str, set[str]] = {}
    # Each with the definition that it is in, while it is about the same value as that.
    waiting: list[tuple[Json, str | None]] = [(schema, None)]
    while waiting:
        part, inside = waiting.pop()
        parts += 1
        for keyword, value in part.items() if type(part) is dict else ():
            if keyword in _SPECIAL:
                parts += _of_keyword(keyword, value)
            if keyword in _HOLDERS:
                held: Iterable[Json] = (value,) if keyword in _ONE else value if keyword in _LISTS else value.values()
                if keyword not in _ONE and len(value) > MAX_PARTS:
                    return None
                owner = inside if keyword in _SAME_VALUE else None
                waiting += [(item, owner) for item in held]
            elif keyword == "$ref":
                name = value.removeprefix(DEFS)
                if inside is not None:
                    leads_to.setdefault(inside, set()).add(name)
                if name not in reached:
                    reached[name] = defs[name]
                    waiting.append((defs[name], name))
        if parts + len(waiting) > MAX_PARTS:
            return None
    return None if leads_to and _has_loop(leads_to) else (parts, reached)


def _has_loop(leads_to: dict[str, set[str]]) -> bool:
    """No answer is remembered inside a loop of references that never moves on to another value."""
    try:
        TopologicalSorter(leads_to).prepare()
    except CycleError:
        return True
    return False
