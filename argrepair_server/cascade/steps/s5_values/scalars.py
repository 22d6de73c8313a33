"""The same number, boolean or name in the wrong type or spelling."""

from collections.abc import Iterator
from decimal import Decimal

from ....schema.node import Node
from ....syntax.errors import MAX_DIGITS, ReadError
from ....syntax.patterns import regex
from ....syntax.values import Json, read_float, read_integer
from ...core.site import Site
from .readings import Reading

_NUMBER = regex(r"-?(?:0|[1-9][0-9]*+)(\.[0-9]++)?([eE][+-]?[0-9]++)?")
_BOOLEANS = {"true": True, "false": False}


class NumberFromText(Reading, name="number-from-text"):
    """A JSON number written as text becomes that number, exactly.

    `"007"`, `"1,5"`, `"2.5"` for an integer, and a fraction that a double would round are not read.

    Before: {"path": "a.md", "limit": "20"}
    After: {"path": "a.md", "limit": 20}
    """

    gives = frozenset(["integer", "number"])

    @staticmethod
    def readings(site: Site) -> Iterator[Json]:
        if type(site.value) is str and (number := _number(site.value, site.node)) is not None:
            yield number


class BooleanFromText(Reading, name="boolean-from-text"):
    """`"true"` and `"false"`, in any case, become booleans. `"yes"`, `"1"` and `1` do not.

    Before: {"path": "a.md", "dryRun": "True"}
    After: {"path": "a.md", "dryRun": true}
    """

    gives = frozenset(["boolean"])

    @staticmethod
    def readings(site: Site) -> Iterator[Json]:
        text = site.value
        if type(text) is str and len(text) < 6 and text.lower() in _BOOLEANS:
            yield _BOOLEANS[text.lower()]


class NullFromText(Reading, name="null-from-text"):
    """`"null"` and `"None"` become null, where the schema takes null.

    Name: list_files
    Before: {"cursor": "null"}
    After: {"cursor": null}
    """

    gives = frozenset(["null"])

    @staticmethod
    def readings(site: Site) -> Iterator[Json]:
        if site.value in ("null", "None"):
            yield None


class IntegerToText(Reading, name="integer-to-text"):
    """An integer becomes a string, if it was written in plain decimal: not `0x1F`, `+5`, `1e3` or `1.0`.

    Before: {"path": 2024}
    After: {"path": "2024"}
    """

    gives = frozenset(["string"])

    @staticmethod
    def readings(site: Site) -> Iterator[Json]:
        # A number that is merely out of range must not get through as text.
        if type(site.value) is int and "integer" not in site.whole.types:
            yield str(site.value)


class EnumSpelling(Reading, name="enum-spelling"):
    """A value becomes the enum member that it equals but for case, or for space, `_` or `-` inside it.

    A boolean becomes the member that spells it. `-created` is not `created`, and `1-2` is not `12`.

    Before: {"path": "a.md", "mode": "Replace All"}
    After: {"path": "a.md", "mode": "replace_all"}
    """

    gives = frozenset(["string"])

    @staticmethod
    def readings(site: Site) -> Iterator[Json]:
        if type(site.value) in (str, bool) and site.node.members:
            yield from (member for member in site.node.members_spelt_like(str(site.value)) if member != site.value)


def _number(text: str, node: Node) -> Json:
    match = _NUMBER.fullmatch(text) if len(text) <= MAX_DIGITS else None
    if match is None:
        return None
    if not (match[1] or match[2]):
        return int(read_integer(text))
    try:
        number = read_float(text)
    except ReadError:
        return None
    exact = Decimal(text) if number else Decimal(0)
    if exact == int(exact) and ("number" not in node.types or type(number) is Decimal):
        return int(exact)
    return None if type(number) is Decimal else number
