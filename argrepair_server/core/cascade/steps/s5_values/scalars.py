"""The same number, boolean or name in the wrong type or spelling."""

from collections.abc import Iterator
from decimal import Decimal

from ....schema.node import Node
from ....syntax.errors import MAX_DIGITS, ReadError
from ....syntax.names import meant_despite_case
from ....syntax.patterns import regex
from ....syntax.values import Json, read_float, read_integer
from ...base.site import Site
from .readings import Reading

_NUMBER = regex(r"-?(?:0|[1-9][0-9]*+)(\.[0-9]++)?([eE][+-]?[0-9]++)?")
_THOUSANDS = regex(r"-?[1-9][0-9]{0,2}\.000")
NULL_WORDS = ("null", "None")
_UNITS = (
    *("millisecond", "second", "minute", "hour", "day", "week", "month", "year", "byte", "pixel", "degree"),
    *("meter", "metre", "kilometer", "kilometre", "mile", "gram", "kilogram", "pound", "ounce", "liter", "litre"),
    *("gallon", "cup", "tablespoon", "teaspoon", "piece"),
)
_BOOLEANS = {"true": True, "false": False}


class NumberFromText(Reading, name="number-from-text"):
    """A JSON number written as text becomes that number, exactly.

    `"007"`, `"1,5"`, `"2.5"` or `"1.000"` for an integer, and a fraction that a double would round are not read.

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
        if site.value in NULL_WORDS:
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
    """A value becomes the enum member that it equals but for case, quotes or white space round it, or separators.

    A boolean becomes the member that spells it, and a unit such as `hour` may be singular or plural.
    `-created` is not `created`, and `1-2` is not `12`. Case counts where it may be the meaning: in a member
    with one letter (`1M`), or with up to three in mixed case (`Mb`, `MWh`).

    Before: {"path": "a.md", "mode": "Replace All"}
    After: {"path": "a.md", "mode": "replace_all"}
    """

    gives = frozenset(["string"])

    @staticmethod
    def readings(site: Site) -> Iterator[Json]:
        if type(site.value) in (str, bool) and site.node.members:
            text = str(site.value)
            bare = text.strip()
            bare = bare[1:-1].strip() if len(bare) > 2 and bare[0] == bare[-1] and bare[0] in "\"'`" else bare
            found = site.node.members_spelt_like(text) or (site.node.members_spelt_like(bare) if bare else [])
            found = found or _in_other_number(bare, site.node)
            for member in [bare] if bare != text and bare in found else meant_despite_case(bare, found, 3):
                if member != site.value:
                    yield member


def _in_other_number(word: str, node: Node) -> list[str]:
    """Only for units: elsewhere an s makes another word, as in `http` and `https`."""
    singular = word[:32].lower().removesuffix("s")
    return node.members_spelt_like(singular) + node.members_spelt_like(f"{singular}s") if singular in _UNITS else []


def _number(text: str, node: Node) -> Json:
    match = _NUMBER.fullmatch(text) if len(text) <= MAX_DIGITS else None
    if match is None:
        return None
    if "number" not in node.types and _THOUSANDS.fullmatch(text):
        return None
    if not (match[1] or match[2]):
        return read_integer(text) or 0  # not -0
    try:
        number = read_float(text)
    except ReadError:
        return None
    exact = Decimal(text) if number else Decimal(0)
    if exact == int(exact) and ("number" not in node.types or type(number) is Decimal):
        return int(exact)
    return None if type(number) is Decimal else number
