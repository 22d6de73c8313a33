"""JSON values as the cascade holds them.

They are Python's usual ones, plus Decimal for a number whose spelling matters: one that a float
would round, or an integer that was not written in plain decimal (0x1F, +5, -0). So is a very long integer that was
read from text: to write thousands of those as `int`s would hold the GIL for seconds.
"""

import json
import math
from decimal import Decimal
from typing import Any, TypeAlias

from .errors import MAX_DEPTH, MAX_DIGITS, ReadError, too_deep, too_many_digits

Json: TypeAlias = Any
Where = tuple[str | int, ...]
"""The keys and indexes that lead to a value."""

_ENCODERS = (json.JSONEncoder(ensure_ascii=False).encode, json.JSONEncoder().encode)
_INTEGER_LIMIT = 10**MAX_DIGITS
_LONG_INTEGER = 400
_SCALARS = frozenset((str, bool, int, float, type(None)))
_TYPE_NAMES: dict[type, str] = {
    dict: "object",
    list: "array",
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    Decimal: "number",
    type(None): "null",
}


class Conflicted(dict[str, Json]):
    """An object whose JSON gave one key two values."""


def _members(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    found = dict(pairs)
    return (
        found if len(found) == len(pairs) or all(same(found[key], item) for key, item in pairs) else Conflicted(found)
    )


def _fraction(text: str) -> float | Decimal:
    try:
        return read_float(text)
    except ReadError:
        return math.inf


def _integer(text: str) -> int | Decimal:
    return Decimal(text) if len(text) > _LONG_INTEGER else int(text)


_EXACT = json.JSONDecoder(object_pairs_hook=_members, parse_float=_fraction, parse_int=_integer)


def loads_exactly(data: bytes | str) -> Json:
    """As `json.loads`, but keeping what `from_python` needs to refuse or keep: repeated keys and long numbers."""
    return _EXACT.decode(data if isinstance(data, str) else data.decode("utf-8-sig"))


def type_name(value: Json) -> str:
    return _TYPE_NAMES.get(type(value), "string")


def read_integer(text: str) -> int | Decimal:
    if len(text) > MAX_DIGITS and len(text.lstrip("-")) > MAX_DIGITS:
        raise too_many_digits()
    return Decimal(text) if text == "-0" or len(text) > _LONG_INTEGER else int(text)


def read_float(text: str) -> float | Decimal:
    """A float where that loses nothing, else a Decimal."""
    if len(text) > MAX_DIGITS:
        raise too_many_digits()
    number = float(text)
    if len(text) <= 15 and 1e-300 < abs(number) < 1e15:
        return number
    if number == 0 and not text.lower().partition("e")[0].strip("+-.0"):
        return number
    if number == 0 or math.isinf(number):
        raise ReadError("unparseable", f"the number {text[:40]} is out of range")
    exact = Decimal(text)
    if exact == Decimal(repr(number)):
        return number
    return Decimal(int(exact)) if exact == int(exact) else exact


def same(a: Json, b: Json) -> bool:
    """JSON equality, in which true is not 1."""
    if isinstance(a, dict):
        return isinstance(b, dict) and a.keys() == b.keys() and all(same(item, b[key]) for key, item in a.items())
    if isinstance(a, list):
        return isinstance(b, list) and len(a) == len(b) and all(map(same, a, b))
    return isinstance(a, bool) == isinstance(b, bool) and bool(a == b)


def is_empty(value: Json) -> bool:
    return value is None or (isinstance(value, (str, list, dict)) and not value)


def value_at(value: Json, where: Where) -> Json:
    """None if there is no such place."""
    for step in where:
        is_there = step in value if isinstance(value, dict) else isinstance(value, list) and step in range(len(value))
        value = value[step] if is_there else None
    return value


def is_deeper(value: Json, levels: int = MAX_DEPTH) -> bool:
    level = [value] if isinstance(value, (dict, list)) else []
    for _ in range(levels):
        if not level:
            break
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
    return bool(level)


def from_python(value: object, depth: int = 0) -> Json:
    """A copy of a caller's value in exactly the types above. Raises a ReadError if it is not JSON."""
    if type(value) is str or value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        if abs(value) >= _INTEGER_LIMIT:
            raise too_many_digits()
        return int(value)
    if isinstance(value, Decimal) and value.as_tuple().exponent == 0 and value.adjusted() >= _LONG_INTEGER - 1:
        return read_integer(str(value))
    if isinstance(value, (float, Decimal)):
        if (isinstance(value, Decimal) and not value.is_finite()) or not math.isfinite(value):
            raise ReadError("unparseable", "it holds NaN or an infinity, which JSON cannot express")
        return read_float(str(value)) if isinstance(value, Decimal) else float(value)
    if depth >= MAX_DEPTH:
        raise too_deep()
    if isinstance(value, (list, tuple)):
        return [from_python(item, depth + 1) for item in value]
    if not isinstance(value, dict):
        raise ReadError("unparseable", f"it holds a {type(value).__name__}, which is no JSON value")
    if type(value) is Conflicted:
        raise ReadError("ambiguous-parse", "a key has two different values")
    copy = {}
    for key, item in value.items():
        if not isinstance(key, str):
            raise ReadError("unparseable", "it holds a key that is not a string")
        copy[key if type(key) is str else str.__str__(key)] = (
            item if type(item) is str else from_python(item, depth + 1)
        )
    return copy


def to_python(value: Json) -> Json:
    """`value` with the types that `json.loads` would give: no Decimal."""
    if isinstance(value, dict):
        if _SCALARS.issuperset(map(type, value.values())):
            return value
        return {key: item if type(item) is str else to_python(item) for key, item in value.items()}
    if isinstance(value, list):
        return [to_python(item) for item in value]
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return value


def dumps(value: Json, *, ensure_ascii: bool = False) -> str:
    """JSON text on one line, with every number exact."""
    if type(value) is bool:
        return "true" if value else "false"
    try:
        return str(value) if type(value) is int else _ENCODERS[ensure_ascii](value)
    except TypeError:
        return _dumps_with_decimals(value, ensure_ascii)


def _dumps_with_decimals(value: Json, ensure_ascii: bool) -> str:
    if isinstance(value, dict):
        members = [
            f"{json.dumps(key, ensure_ascii=ensure_ascii)}: {_dumps_with_decimals(item, ensure_ascii)}"
            for key, item in value.items()
        ]
        return "{" + ", ".join(members) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ", ".join([_dumps_with_decimals(item, ensure_ascii) for item in value]) + "]"
    return str(value) if isinstance(value, Decimal) else json.dumps(value, ensure_ascii=ensure_ascii)
