"""What an author can do about a problem that models keep having."""

from collections.abc import Iterator
from typing import NamedTuple

from ..core.policy.likeness import likeness_for_authors
from ..core.schema.node import Node
from ..core.schema.references import unescape
from ..core.syntax.vocabulary import names_a_path
from .feed import ProblemTally
from .relevance import ABOUT_A_KEY, nodes_at, steps_of


class Alias(NamedTuple):
    key: str
    property: str


def _steps(item: ProblemTally) -> list[str]:
    return steps_of(item.problem)


def _objects(item: ProblemTally) -> list[Node]:
    """The schemas of the object that the problem is in."""
    return nodes_at(item.configured, _steps(item)[:-1]) if item.configured else []


def undeclared_keys(item: ProblemTally) -> tuple[str, ...]:
    """The keys that models sent and the tool lacks."""
    if item.problem.code not in ABOUT_A_KEY:
        return item.near
    steps = _steps(item)
    is_key = bool(steps) and steps[-1] != "*" and not any(steps[-1] in node.properties for node in _objects(item))
    return (steps[-1],) if is_key else ()


def aliases(item: ProblemTally) -> Iterator[Alias]:
    """For each undeclared key, the one property that fits it best in type and meaning, if one does."""
    wanted = None if item.problem.code in ABOUT_A_KEY else _steps(item)[-1:]
    for key in undeclared_keys(item):
        # An alias holds for every later call, so null, which fits anything, proves nothing.
        types = {kind for name, kind in item.sent if name == key} - {"null"}
        scores = {
            name: likeness_for_authors(key, name, item.tool)
            for node in _objects(item)
            for name in node.properties
            if types and types <= node.child_if_quick(name).types and all(name != other for other, _ in item.sent)
        }
        best = max(scores.values(), default=0)
        names = [name for name, score in scores.items() if score == best]
        if best and len(names) == 1 and wanted in (None, names):
            yield Alias(key, names[0])


def could_be_stringified(item: ProblemTally) -> bool:
    """Tells whether an object came for a free string, or an array for one that is said to hold JSON."""
    steps = _steps(item)
    if item.problem.keyword != "type" or item.configured is None or not field_path(item.problem.path):
        return False
    nodes = [node for node in nodes_at(item.configured, steps) if "string" in node.types]
    if not nodes or any(node.members is not None or node.keyword("pattern") for node in nodes):
        return False
    said = [steps[-1], *(node.keyword(key) for node in nodes for key in ("description", "contentMediaType", "format"))]
    sent = {kind for name, kind in item.sent if name == steps[-1]} & {"object", "array"}
    if "json" in str(said).lower():
        return bool(sent)
    return sent == {"object"} and not names_a_path(steps[-1]) and not any(node.keyword("format") for node in nodes)


def field_path(pointer: str) -> str:
    """Writes `/steps/*/note` as an entry's `fields` do, `steps[].note`. It is empty if they cannot name it."""
    steps = [unescape(step) for step in pointer.split("/")[1:]]
    if not steps or steps[0] == "*" or any(not step or set(step) & set(".[]") for step in steps):
        return ""
    return "".join("[]" if step == "*" else f".{step}" for step in steps)[1:]


def could_be_generated(item: ProblemTally) -> bool:
    """Whether the key was refused only for an `additionalProperties: false` that counts as authored."""
    if item.problem.code != "unknown-key" or item.configured is None or item.configured.entry.unknown_keys == "refuse":
        return False
    return any(not node.graph.opened and node.keyword("additionalProperties") is False for node in _objects(item))


def could_be_closed(item: ProblemTally) -> bool:
    """Whether a key reached a server's tool, whose schema cannot be edited from here."""
    return item.problem.code == "passed-key" and item.server is not None
