"""Schemas and values, all within the limits, that keep jsonschema-rs busy for seconds or for ever."""

import random
from collections.abc import Callable
from typing import NamedTuple

from .tools import STRING, array, obj, tool

PASSWORD = r"(?=.*\d)(?=.*[A-Z])"
EXPONENTIAL = r"^(a|aa)+\1$"
BASE64 = r"^$|^(?:[0-9a-zA-Z+/]{4})*(?:(?:[0-9a-zA-Z+/]{2}==)|(?:[0-9a-zA-Z+/]{3}=))?$"
LARGE_AUTOMATON = r"[ab]*a[ab]{700}[cd]"


class Case(NamedTuple):
    schema: Callable[[], dict]
    value: Callable[[], object]
    is_valid: bool

    def tool(self, **entry):
        schema = dict(self.schema())
        return tool({"$defs": schema.pop("$defs", {}), **obj("v", v=schema)}, "slow", **entry)


def text(pattern):
    return {**STRING, "pattern": pattern}


def noise(length):
    return "".join(random.Random(length).choices("ab", k=length))


def nested(depth, inner, wrap):
    for _ in range(depth):
        inner = wrap(inner)
    return inner


def _including_each_other(count):
    references = [{"$ref": f"#/$defs/{number}"} for number in range(count)]
    return {**references[0], "$defs": {str(number): {"allOf": references} for number in range(count)}}


def _closed(schema):
    return {"anyOf": [obj(a=schema)], "unevaluatedProperties": False}


CASES = {
    "lookaheads": Case(lambda: text(PASSWORD), lambda: "a" * 100_000, False),
    "exponential pattern": Case(lambda: text(EXPONENTIAL), lambda: "a" * 60 + "!", False),
    "pattern under not": Case(lambda: {"not": text(PASSWORD)}, lambda: "a" * 100_000 + "\n1A", False),
    "patternProperties": Case(
        lambda: {"patternProperties": {PASSWORD: False}}, lambda: {"a" * 100_000 + "\n1A": 1}, False
    ),
    "propertyNames": Case(lambda: {"propertyNames": text(PASSWORD)}, lambda: {"a" * 100_000: 1}, False),
    "many short strings": Case(
        lambda: array(text(PASSWORD)), lambda: ["a" * 900 + f"\n{number}A" for number in range(10_000)], True
    ),
    "large automaton": Case(lambda: text(LARGE_AUTOMATON), lambda: noise(1_000_000), False),
    "large automaton, many strings": Case(
        lambda: array({"not": text(LARGE_AUTOMATON)}), lambda: [noise(700) * 2] * 2000, True
    ),
    "30 MiB of base64": Case(lambda: text(BASE64), lambda: "QUJD" * (30 << 18), True),
    "30 MiB, many patterns": Case(
        lambda: {"allOf": [text(f"^[A-Z]*(?:{number})?$") for number in range(300)]},
        lambda: "QUJD" * (30 << 18),
        True,
    ),
    "unique long numbers": Case(lambda: {"uniqueItems": True}, lambda: [10**30 + n for n in range(50_000)], True),
    "nested unevaluated": Case(
        lambda: nested(30, {}, _closed), lambda: nested(30, 1, lambda inner: {"a": inner}), True
    ),
    "loop of references": Case(lambda: _including_each_other(16), lambda: 1, True),
    "enum of objects": Case(
        lambda: array({"enum": [{"a": n} for n in range(30_000)]}), lambda: [{"a": 29_999}] * 2000, True
    ),
    "enum and long numbers": Case(
        lambda: array({"enum": [*range(1000), 0.5, 10**3999]}), lambda: [10**3999] * 50, True
    ),
    "bounds and long numbers": Case(lambda: array({"minimum": 0.5}), lambda: [10**3999] * 3000, True),
    "multipleOf": Case(lambda: array({"multipleOf": 1e-300}), lambda: [1e300] * 100_000, True),
    "wide union": Case(
        lambda: array({"anyOf": [{"const": n} for n in range(20_000)]}), lambda: list(range(15_000, 20_000)), True
    ),
    "dependentRequired": Case(
        lambda: array({"dependentRequired": {str(n): ["x"] for n in range(50_000)}}), lambda: [{"a": 1}] * 5000, True
    ),
    "a million subschemas": Case(lambda: {"allOf": [{}] * 1_000_000}, lambda: 1, True),
    "slow patterns to compile": Case(
        lambda: {"anyOf": [text(rf"\p{{L}}{{200}}|{n}") for n in range(200)]}, lambda: "199", True
    ),
    "many patterns to compile": Case(
        lambda: {"anyOf": [text(rf"\p{{L}}{{35}}|{n}") for n in range(200)]}, lambda: "199", True
    ),
    "long pattern": Case(lambda: text("|".join(f"{noise(20)[::-1]}{n}" for n in range(20_000))), lambda: "c", False),
}
