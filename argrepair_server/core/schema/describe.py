"""What a schema expects, in a few words that a model can act on."""

import functools
from collections.abc import Callable, Iterator

from ..syntax.values import Json, dumps, type_name
from ..syntax.words import clip, counted
from .node import ALL_TYPES, Node

_MAX_MEMBERS = 12
_MAX_LISTED = 40
_LIMITS = {
    "minimum": "at least {}",
    "maximum": "at most {}",
    "exclusiveMinimum": "above {}",
    "exclusiveMaximum": "below {}",
    "multipleOf": "a multiple of {}",
    "minLength": "at least {} characters",
    "maxLength": "at most {} characters",
    "pattern": "matching /{}/",
    "minItems": "at least {} items",
    "maxItems": "at most {} items",
    "minProperties": "at least {} keys",
    "maxProperties": "at most {} keys",
}
_FORMATS = {
    "email": "an e-mail address",
    "uuid": "a UUID",
    "guid": "a UUID",
    "uri": "a URI",
    "url": "a URL",
    "date": "a date such as 2025-01-31",
    "time": "a time such as 09:30:00",
    "date-time": "a date and time such as 2025-01-31T09:30:00Z",
    "duration": "a duration such as P1DT2H",
    "ipv4": "an IPv4 address",
    "ipv6": "an IPv6 address",
}
_READABLE_PATTERN = 40
_LARGEST_SAFE = 2**53 - 1
"""zod gives every integer this bound, and its negative."""


def _remembered(describe: Callable[..., str]) -> Callable[..., str]:
    """The words are kept on the node, so that they go when its tool does."""

    @functools.wraps(describe)
    def remembered(node: Node, *depth: int) -> str:
        key = (describe.__name__, *depth)
        if key not in node.words:
            node.words[key] = describe(node, *depth)
        return node.words[key]

    return remembered


def show(value: Json) -> str:
    """A value as it was sent, briefly."""
    kind = type_name(value)
    if kind == "array":
        return f"an array of {counted(len(value), 'item')}"
    if kind == "object":
        return "an object"
    if kind == "string":
        return f"the string {dumps(clip(value, 50))}"
    return clip(dumps(value), 50)


def limit(keyword: str, value: Json) -> str | None:
    """A bound in words, or None if `keyword` is no bound."""
    if keyword not in _LIMITS:
        return None
    words = _LIMITS[keyword].format(clip(str(value), 120))
    return words.removesuffix("s") if value == 1 else words


def format_for(part: dict[str, Json], node: Node) -> str | None:
    """The name of the format that a generator has spelt out in a long `pattern`."""
    name = node.keyword("format")
    if not isinstance(name, str) or len(part.get("pattern", "")) <= _READABLE_PATTERN:
        return None
    return _FORMATS.get(name) or f"in the format {clip(name, 40)}"


def _limits(node: Node) -> Iterator[str]:
    for part in node.parts:
        for keyword, value in part.items():
            if keyword in ("minimum", "maximum") and abs(value) == _LARGEST_SAFE:
                continue
            if text := (format_for(part, node) if keyword == "pattern" else None) or limit(keyword, value):
                yield text


def one_of(members: list[Json], most: int = _MAX_MEMBERS) -> str:
    shown = ", ".join(clip(dumps(member), 60) for member in members[:most])
    more = f" and {len(members) - most} more" if len(members) > most else ""
    return shown if len(members) == 1 else f"one of {shown}{more}"


@_remembered
def expected(node: Node, depth: int = 2) -> str:
    """Such as `array of {oldText: string, newText?: string}`. `depth` is how many objects to look into."""
    options = [option for option in node.alternatives if option.types]
    if all(option.members is not None for option in options):
        members = [member for option in options for member in option.members or ()]
        return one_of(members) if members else "nothing"
    words = list(dict.fromkeys(_expected(option, depth, 3) for option in options[:_MAX_MEMBERS]))
    return clip(_either(words), 400)


def _either(words: list[str]) -> str:
    # "array of strings or null" would read as an array that may hold null.
    return (", or " if any(" " in word for word in words[:-1]) else " or ").join(words)


def _expected(node: Node, depth: int, arrays: int) -> str:
    if node.members is not None:
        return one_of(node.members)
    if not node.types:
        return "nothing"
    types = node.types - {"integer"} if "number" in node.types else node.types
    limits = list(dict.fromkeys(_limits(node)))
    if node.types == ALL_TYPES:
        if not node.properties:
            return ", ".join(["any value", *limits])
        types = frozenset(["object"])
    words = [_of_type(node, name, depth, arrays) for name in sorted(types, key=lambda name: (name == "null", name))]
    return ", ".join([_either(words), *limits])


def _of_type(node: Node, name: str, depth: int, arrays: int) -> str:
    if name == "object" and node.properties and depth > 0:
        return fields(node, depth - 1)
    if name != "array" or depth < 0 or not arrays:
        return name

    def item(node: Node) -> str:
        return " or ".join(dict.fromkeys(_expected(option, depth, arrays - 1) for option in node.alternatives[:4]))

    if prefix := node.keyword("prefixItems"):
        return "[" + ", ".join(item(node.item(index)) for index in range(min(len(prefix), 6))) + "]"
    words = item(node.items)
    if words == "any value":
        return name
    if words in ALL_TYPES or words.startswith("array of"):
        words = words.replace("array", "arrays", 1) if " " in words else f"{words}s"
    return f"array of ({words})" if (" or " in words or "," in words) and words[0] != "{" else f"array of {words}"


def fields(node: Node, depth: int) -> str:
    names = list(node.properties)
    shown = [
        f"{name}{'' if name in node.required else '?'}: {expected(node.child(name), depth)}"
        for name in names[:_MAX_MEMBERS]
    ]
    return "{" + ", ".join(shown + ["…"] * (len(names) > _MAX_MEMBERS)) + "}"


@_remembered
def parameters(node: Node, depth: int = 1) -> str:
    """The declared properties, required ones first: `path (string, required), limit (integer)`."""
    names = sorted(node.properties, key=lambda name: name not in node.required)
    shown = [
        f"{name} ({clip(expected(node.child(name), depth), 200)}{', required' if name in node.required else ''})"
        for name in names[:_MAX_LISTED]
    ]
    return ", ".join(shown + [f"and {len(names) - _MAX_LISTED} more"] * (len(names) > _MAX_LISTED))
