"""Where, in a definition as written, a property is declared."""

from collections.abc import Callable

from ..syntax.names import fold, one_edit_apart
from ..syntax.values import Where
from .parts import IN_PLACE, Part, reached_from
from .references import unescape
from .tool import Tool

_ANONYMOUS = ("items", "prefixItems", "additionalProperties", "patternProperties")


def where_is_property(tool: Tool, path: str, aliases_of: Callable[[str], tuple[str, ...]]) -> Where:
    """The innermost property that a problem's `path` is about, or () if it is about none.

    A last step that is not declared is about the property that it misspells, if there is one.
    """
    current = tool.parts.all[:1] if path else []
    best: Where = ()
    for step in map(unescape, path.split("/")[1:]):
        declared = _declared(current)
        if step in declared:
            best, current = declared[step][0].where, declared[step]
        elif step == "*":
            current = _held(current, _ANONYMOUS)
        else:
            key = fold(step)
            near = [name for name in declared if fold(name) in (key, *aliases_of(key))]
            near += [name for name in declared if len(key) > 4 and one_edit_apart(key, fold(name))]
            return declared[near[0]][0].where if near else best
    return best


def where_is_object(tool: Tool, path: str) -> Where:
    """The schema that lists the properties of the object which holds `path`, or () unless there is just one."""
    current = tool.parts.all[:1]
    for step in map(unescape, path.split("/")[1:-1]):
        current = _held(current, _ANONYMOUS) if step == "*" else _declared(current).get(step, [])
    parts = reached_from(current, IN_PLACE)
    listing = {part.where for part in parts if isinstance(part.keywords.get("properties"), dict)}
    return listing.pop() if len(listing) == 1 else ()


def _held(parts: list[Part], keywords: tuple[str, ...]) -> list[Part]:
    return [held for part in reached_from(parts, IN_PLACE) for keyword, held in part.links if keyword in keywords]


def _declared(parts: list[Part]) -> dict[str, list[Part]]:
    declared: dict[str, list[Part]] = {}
    for held in _held(parts, ("properties",)):
        declared.setdefault(str(held.where[-1]), []).append(held)
    return declared
