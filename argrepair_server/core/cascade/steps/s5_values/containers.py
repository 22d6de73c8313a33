"""Arrays and objects that are written as text, or have one layer too few or too many."""

import re
from collections.abc import Iterator

from ....policy.entry import ITEM
from ....policy.posture import Posture
from ....schema.node import ALL_TYPES
from ....syntax import long_text
from ....syntax.patterns import regex
from ....syntax.values import Json, dumps, type_name
from ....syntax.vocabulary import names_a_path
from ...base.site import Site
from ..s1_parse.read import read_inner
from ..s3_keys.renames import properties_for
from .readings import Reading

_SEVERAL_OR_NONE = regex(r"[,;，；、|\s\[{(<]|\A[\"'`]|\A(?:null|none|nil|undefined|n/a|)\Z", re.IGNORECASE)
_MAX_LETTERS = 4


class WrapInArray(Reading, name="wrap-in-array"):
    """A lone value, or `{"item": …}`, becomes an array.

    Not text that could mean several values or none: one with a comma, a semicolon, a bar, white space or an
    opening bracket, one in quotes, or `null` or `None`, unless it is exactly an enum member. Nor an item of
    an array of arrays, which could be a row or a cell.

    Before: {"path": "a.md", "tags": "docs"}
    After: {"path": "a.md", "tags": ["docs"]}
    """

    gives = frozenset(["array"])

    @staticmethod
    def readings(site: Site) -> Iterator[Json]:
        value = site.value
        if type(value) is list or site.parent is None or _is_taken_as_it_is(site):
            return
        is_wrapper = type(value) is dict and value.keys() == {"item"}
        if is_wrapper and not any("item" in option.properties for option in site.node.item(0).alternatives):
            value = value["item"]
        if type(value) is list:
            yield value
        elif not _is_row(site) and _is_one_item(site, value):
            yield [value]

    @staticmethod
    def explains_failure(value: Json) -> bool:
        return bool(value) and type(value[0]) is dict


class UnwrapArray(Reading, name="unwrap-array"):
    """An array of one string, number, boolean or object becomes that value, where the schema takes no array.

    Not for a free string, where the array may be the payload. A string is free unless it has an `enum`, a `pattern` or
    a `format`, or is named like a path.

    Before: {"path": ["a.md"]}
    After: {"path": "a.md"}
    """

    moves = True
    may_be_read_again = True

    @staticmethod
    def readings(site: Site) -> Iterator[Json]:
        is_single = type(site.value) is list and len(site.value) == 1
        if is_single and "array" not in site.whole.types and not _takes_free_text(site):
            kind = type_name(site.value[0])
            if kind not in ("array", "object", "null") or (kind == "object" and "object" in site.node.types):
                yield site.value[0]

    @staticmethod
    def explains_failure(value: Json) -> bool:
        return False


class UnwrapValue(Reading, name="unwrap-value"):
    """A value in an object whose only key is its own name is taken out, as is an array's item in `{"item": …}`.

    Only where the schema takes no object, and no free string (see `unwrap-array`).

    Before: {"path": {"path": "a.md"}, "limit": {"limit": 5}}
    After: {"path": "a.md", "limit": 5}
    """

    moves = True
    may_be_read_again = True

    @staticmethod
    def readings(site: Site) -> Iterator[Json]:
        if type(site.value) is dict and len(site.value) == 1 and "object" not in site.whole.types and site.parent:
            ((key, inner),), own = site.value.items(), site.place.key
            if type(own) is int:
                is_wrapper = key == "item"
            else:
                is_wrapper = key == own or properties_for(key, site.parent.node, site.run.policy) == [own]
            if is_wrapper and inner is not None and not _takes_free_text(site):
                yield inner

    @staticmethod
    def explains_failure(value: Json) -> bool:
        return False


class ArrayFromIndexes(Reading, name="array-from-indexes"):
    """An object whose keys run from `"0"` without a gap becomes an array, where the schema takes no object.

    Before: {"path": "a.md", "tags": {"0": "x", "1": "y"}}
    After: {"path": "a.md", "tags": ["x", "y"]}
    """

    gives = frozenset(["array"])

    @staticmethod
    def readings(site: Site) -> Iterator[Json]:
        value = site.value
        is_indexed = type(value) is dict and value and all(str(index) in value for index in range(len(value)))
        if is_indexed and "object" not in site.whole.types:
            items = [value[str(index)] for index in range(len(value))]
            # Spreading a string into an object gives one key for each character.
            are_characters = all(type(item) is str and len(item) == 1 for item in items)
            if not are_characters or (len(items) <= _MAX_LETTERS and "".join(items).isalnum()):
                yield items


class JsonFromText(Reading, name="json-from-text"):
    """An array or object written as text is read as step 1 would read it, though prose round it is not skipped.

    Before: {"path": "a.md", "tags": "['x', 'y']"}
    After: {"path": "a.md", "tags": ["x", "y"]}
    """

    gives = frozenset(["array", "object"])

    @staticmethod
    def readings(site: Site) -> Iterator[Json]:
        if type(site.value) is str and (inner := read_inner(site.value, site)):
            yield inner


class JsonToText(Reading, name="json-to-text"):
    r"""An object or array becomes its JSON text, where the schema wants a string.

    Before: {"path": "a.json", "content": {"v": 1}}
    After: {"path": "a.json", "content": "{\"v\": 1}"}
    """

    gives = frozenset(["string"])
    posture = Posture.LENIENT
    is_last_resort = True
    caveat = "It was a guess that JSON text is wanted. "

    @staticmethod
    def readings(site: Site) -> Iterator[Json]:
        value = site.value
        if type(value) in (dict, list) and type_name(value) not in site.whole.types:
            yield dumps(value)

    @staticmethod
    def explains_failure(value: Json) -> bool:
        return False


def _takes_free_text(site: Site) -> bool:
    name = next((step for step in reversed(site.place.field) if step != ITEM), "")
    return not names_a_path(name[:64]) and any(
        "string" in option.types
        and option.members is None
        and not (option.keyword("pattern") or option.keyword("format"))
        for option in site.whole.alternatives
    )


def _is_taken_as_it_is(site: Site) -> bool:
    """Whether the place takes this type, enums aside. If so the value is wrong, and wrapping would hide it."""
    kind = type_name(site.value)
    return any(kind in option.types and option.members is None for option in site.whole.alternatives)


def _is_row(site: Site) -> bool:
    """Whether this is an item of an array of arrays."""
    index = site.place.key
    return type(index) is int and site.parent is not None and site.parent.node.item(index) is site.parent.node.items


def _is_one_item(site: Site, value: Json) -> bool:
    item = site.node.item(0)
    if type(value) is str:
        is_member = any(value in (option.members or ()) for option in item.alternatives)
        return is_member or not long_text.search(_SEVERAL_OR_NONE, value)
    if type(value) is not dict:
        return value is not None and (value is not False or item.types != ALL_TYPES)
    options = [option for option in item.alternatives if "object" in option.types]
    if any(properties_for(key, option, site.run.policy) for option in options for key in value):
        return True
    # {}, {"0": …} and {"items": […]} stand for the array, not for an item of it.
    is_array = all(key.isdecimal() for key in value) or [type(held) for held in value.values()] == [list]
    return not is_array and any(option.is_map for option in options)
