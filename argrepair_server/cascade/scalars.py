"""Step 5, single values: the same number, boolean or name in the wrong type or spelling."""

from collections.abc import Iterator
from decimal import Decimal

from ..schema.node import Node
from ..syntax.faults import MAX_DIGITS, Fault
from ..syntax.patterns import regex
from ..syntax.values import Json, read_float, read_integer
from .rules import Rule

_NUMBER = regex(r"-?(?:0|[1-9][0-9]*+)(\.[0-9]++)?([eE][+-]?[0-9]++)?")
_BOOLEANS = {"true": True, "false": False}


class NumberFromText(Rule, name="number-from-text"):
    """A JSON number written as text becomes that number, exactly.

    `"007"`, `"1,5"`, `"2.5"` for an integer, and a fraction that a double would round are not read.

    Before: {"path": "a.md", "limit": "20"}
    After: {"path": "a.md", "limit": 20}
    """


class BooleanFromText(Rule, name="boolean-from-text"):
    """`"true"` and `"false"`, in any case, become booleans. `"yes"`, `"1"` and `1` do not.

    Before: {"path": "a.md", "dryRun": "True"}
    After: {"path": "a.md", "dryRun": true}
    """


class NullFromText(Rule, name="null-from-text"):
    """`"null"` and `"None"` become null, where the schema takes null.

    Name: list_files
    Before: {"cursor": "null"}
    After: {"cursor": null}
    """


class IntegerToText(Rule, name="integer-to-text"):
    """An integer becomes a string, if it was written in plain decimal: not `0x1F`, `+5`, `1e3` or `1.0`.

    Before: {"path": 2024}
    After: {"path": "2024"}
    """


class EnumSpelling(Rule, name="enum-spelling"):
    """A value becomes the enum member that it equals but for case, or for space, `_` or `-` inside it.

    A boolean becomes the member that spells it. `-created` is not `created`, and `1-2` is not `12`.

    Before: {"path": "a.md", "mode": "Replace All"}
    After: {"path": "a.md", "mode": "replace_all"}
    """


def _number(text: str, node: Node) -> Json:
    match = _NUMBER.fullmatch(text) if len(text) <= MAX_DIGITS else None
    if match is None:
        return None
    if not (match[1] or match[2]):
        return int(read_integer(text))
    try:
        number = read_float(text)
    except Fault:
        return None
    exact = Decimal(text) if number else Decimal(0)
    if exact == int(exact) and ("number" not in node.types or type(number) is Decimal):
        return int(exact)
    return None if type(number) is Decimal else number


def readings(value: Json, node: Node, types: frozenset[str]) -> Iterator[tuple[type[Rule], Json]]:
    """`types` are all that the place takes, where `node` is one branch of it."""
    if type(value) is str:
        if "integer" in node.types and (number := _number(value, node)) is not None:
            yield NumberFromText, number
        if "boolean" in node.types and len(value) < 6 and value.lower() in _BOOLEANS:
            yield BooleanFromText, _BOOLEANS[value.lower()]
        if "null" in node.types and value in ("null", "None"):
            yield NullFromText, None
    # A number that is merely out of range must not get through as text.
    if type(value) is int and "string" in node.types and "integer" not in types:
        yield IntegerToText, str(value)
    if type(value) in (str, bool) and node.members:
        for member in node.members_spelt_like(str(value)):
            if member != value:
                yield EnumSpelling, member
