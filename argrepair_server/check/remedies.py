"""What an author can do about a problem that models keep having."""

import difflib
from collections.abc import Iterator
from typing import NamedTuple

from ..cascade.steps.s3_keys.aliases import group_of
from ..policy.policy import Profile
from ..schema.node import Node
from ..schema.references import unescape
from ..syntax.names import fold
from ..telemetry.feed import ProblemTally

_ABOUT_A_KEY = ("unknown-key", "passed-key", "near-miss-key", "ambiguous-alias")
_MAX_TARGETS = 5


class Alias(NamedTuple):
    key: str
    property: str


def _steps(item: ProblemTally) -> list[str]:
    return [unescape(step) for step in item.problem.path.split("/")[1:]]


def _objects(item: ProblemTally) -> list[Node]:
    """The schemas of the object that the problem is in."""
    nodes = list(item.configured.policy(Profile()).root.alternatives) if item.configured else []
    for step in _steps(item)[:-1]:
        inner = [node.items if step == "*" and node.keyword("items") else node.child(step) for node in nodes]
        nodes = list(dict.fromkeys(option for node in inner for option in node.alternatives))
    return nodes


def undeclared_keys(item: ProblemTally) -> tuple[str, ...]:
    """The keys that models sent and the tool lacks."""
    if item.problem.code not in _ABOUT_A_KEY:
        return item.near
    steps = _steps(item)
    is_key = bool(steps) and steps[-1] != "*" and not any(steps[-1] in node.properties for node in _objects(item))
    return (steps[-1],) if is_key else ()


def aliases(item: ProblemTally) -> Iterator[Alias]:
    """The likeliest first."""
    keys = undeclared_keys(item)
    if item.problem.code not in _ABOUT_A_KEY:
        yield from (Alias(key, _steps(item)[-1]) for key in keys)
        return
    names = list(dict.fromkeys(name for node in _objects(item) for name in node.properties))
    for key in keys:
        folded = fold(key)
        scores = {
            name: (fold(name) in group_of(folded))
            + (name in item.near)
            + difflib.SequenceMatcher(None, folded, fold(name)).ratio()
            for name in names
        }
        yield from (Alias(key, name) for name in sorted(names, key=lambda name: -scores[name])[:_MAX_TARGETS])


def could_be_generated(item: ProblemTally) -> bool:
    """Whether the key was refused only for an `additionalProperties: false` that counts as authored."""
    if item.problem.code != "unknown-key" or item.configured is None or item.configured.entry.unknown_keys == "refuse":
        return False
    return any(not node.graph.opened and node.keyword("additionalProperties") is False for node in _objects(item))
