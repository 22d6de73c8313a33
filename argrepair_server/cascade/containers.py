"""Step 5, arrays and objects: written as text, or with one array too few or too many."""

import re
from collections.abc import Iterator

from ..policy.posture import Posture
from ..schema.node import ALL_TYPES
from ..syntax.patterns import regex
from ..syntax.values import Json, dumps, type_name
from . import aliases
from .rules import Rule
from .site import Site

_SEVERAL_OR_NONE = regex(r"[,;，；、|\s\[{(<]|\A[\"'`]|\A(?:null|none|nil|undefined|n/a|)\Z", re.IGNORECASE)


class JsonFromText(Rule, name="json-from-text"):
    """An array or object written as text is read as step 1 would read it, though prose round it is not skipped.

    Before: {"path": "a.md", "tags": "['x', 'y']"}
    After: {"path": "a.md", "tags": ["x", "y"]}
    """


class WrapInArray(Rule, name="wrap-in-array"):
    """A lone value, or `{"item": …}`, becomes an array.

    Not text that could mean several values or none: one with a comma, a semicolon, a bar, white space or an
    opening bracket, one in quotes, or `null` or `None`. Nor an item of an array of arrays, which could be a
    row or a cell.

    Before: {"path": "a.md", "tags": "docs"}
    After: {"path": "a.md", "tags": ["docs"]}
    """


class UnwrapArray(Rule, name="unwrap-array"):
    """An array of one string, number or boolean becomes that value, where the schema takes no array.

    Before: {"path": ["a.md"]}
    After: {"path": "a.md"}
    """


class JsonToText(Rule, name="json-to-text", posture=Posture.LENIENT):
    r"""An object or array becomes its JSON text, where the schema wants a string.

    Before: {"path": "a.json", "content": {"v": 1}}
    After: {"path": "a.json", "content": "{\"v\": 1}"}
    """


def readings(site: Site) -> Iterator[tuple[type[Rule], Json]]:
    value, node = site.value, site.node
    if type(value) is list:
        if len(value) == 1 and "array" not in site.types and type_name(value[0]) not in ("array", "object", "null"):
            yield UnwrapArray, value[0]
    elif "array" in node.types and site.parent is not None and not _is_taken_as_it_is(site):
        item = node.item(0)
        is_wrapper = type(value) is dict and value.keys() == {"item"}
        if is_wrapper and not any("item" in option.properties for option in item.alternatives):
            value = value["item"]
        if type(value) is list:
            yield WrapInArray, value
        elif not _is_row(site) and _is_one_item(site, value):
            yield WrapInArray, [value]


def guesses(site: Site) -> Iterator[tuple[type[Rule], Json]]:
    if type(site.value) in (dict, list) and "string" in site.node.types and type_name(site.value) not in site.types:
        yield JsonToText, dumps(site.value)


def _is_taken_as_it_is(site: Site) -> bool:
    """A value of a type that the place takes is just wrong, unless the place takes only a few of that type."""
    kind = type_name(site.value)
    return any(kind in option.types and option.members is None for option in site.outer.alternatives)


def _is_row(site: Site) -> bool:
    index = site.place.key
    return type(index) is int and site.parent is not None and site.parent.node.item(index) is site.parent.node.items


def _is_one_item(site: Site, value: Json) -> bool:
    item = site.node.item(0)
    if type(value) is str:
        return not _SEVERAL_OR_NONE.search(value)
    if type(value) is not dict:
        return value is not None and (value is not False or item.types != ALL_TYPES)
    options = [option for option in item.alternatives if "object" in option.types]
    if any(aliases.properties_for(key, option, site.run.policy) for option in options for key in value):
        return True
    # {}, {"0": …} and {"items": […]} stand for the array, not for an item of it.
    is_array = all(key.isdecimal() for key in value) or [type(held) for held in value.values()] == [list]
    return not is_array and any(option.is_map for option in options)
