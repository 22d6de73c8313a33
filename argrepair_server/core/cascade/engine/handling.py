"""What a host is to do with each problem of a refusal. That depends on the call as the model wrote it, since a host
can hand on nothing else."""

from collections.abc import Iterator

from msgspec.structs import replace

from ...policy.entry import ITEM, FieldPath
from ...schema.node import Node
from ...syntax.names import fold
from ...syntax.strict import NotStrict
from ...syntax.values import Json, is_empty
from ..base.effects import Problem
from ..base.rule import Handling
from ..base.run import Run
from ..steps.s1_parse.read import as_written
from ..steps.s6_strict_keys.flags import is_dangerous
from ..steps.s6_strict_keys.unknown import is_idle

_BY_WEIGHT: tuple[Handling, ...] = ("block", "pass", "ask")


def weightiest(problems: list[Problem]) -> Handling:
    return min((problem.handling for problem in problems), key=_BY_WEIGHT.index)


def weigh(run: Run, problems: list[Problem]) -> list[Problem]:
    """The problems, each with its final handling. Raises TooSlow."""
    if all(problem.handling == "block" for problem in problems):
        return problems
    has_tool = hasattr(run, "tool")
    profile = run.call.profile
    invalid = run.policy.invalid if has_tool else profile.invalid or profile.defaults.invalid
    # A name that we do not know may still be a tool's, so an allowlist holds for the name as it was written.
    is_allowed = profile.tools is None or run.call.name in profile.tools
    passing: Handling = "pass" if invalid == "pass" and is_allowed else "block"
    try:
        written = as_written(run.call)
    except NotStrict:
        # It can run only if it is repaired, so only a question that `confirmed` answers is worth asking.
        return [
            replace(problem, own_handling="ask" if problem.own_handling == "ask" else "block") for problem in problems
        ]
    if has_tool and _must_not_run(run, written):
        return [replace(problem, own_handling="block") for problem in problems]
    # Keys are asked about once, and only if nothing else is wrong with the call.
    may_ask = has_tool and run.tool.name == run.call.name and _fits(run, written)

    def handling_of(problem: Problem) -> Handling:
        if problem.handling == "block" or problem.own_handling == "ask":
            return problem.handling
        return "ask" if may_ask and problem.own_handling != "pass" else passing

    return [replace(problem, own_handling=handling_of(problem)) for problem in problems]


def _fits(run: Run, written: Json) -> bool:
    """Whether the call meets its schema but for undeclared keys, which count too once it is confirmed."""
    root = run.policy.root
    if not run.call.confirmed:
        root = run.tool.tool.root(root.graph.leeway._replace(opened=True))
    return type(written) is dict and root.accepts(written)


def _must_not_run(run: Run, written: Json) -> bool:
    for (*_, key), value, nodes in _undeclared(written, list(run.policy.root.alternatives)):
        near = [name for node in nodes for name in node.one_edit_from(fold(key))] if len(key) <= 64 else []
        own = run.policy.aliases.get(fold(key), key)
        if run.policy.unknown_keys == "refuse" or any(is_dangerous(name, value) for name in {key, own, *near}):
            return True
    return False


def keys_left_over(run: Run) -> dict[FieldPath, bool]:
    """The undeclared keys with a value in `run.value`, each with whether it is idle. Raises TooSlow.

    There are none if anything else is wrong with the call.
    """
    found = _undeclared(run.value, list(run.policy.root.alternatives)) if _fits(run, run.value) else ()
    return {path: is_idle(path[-1], value) for path, value, _ in found if not is_empty(value)}


def _undeclared(value: Json, nodes: list[Node], path: FieldPath = ()) -> Iterator[tuple[FieldPath, Json, list[Node]]]:
    """At any depth, the path of each key that no form of its object declares, with its value and those forms."""
    nodes = [node for node in dict.fromkeys(nodes) if type(value) is not dict or "object" in node.types]
    for key, item in value.items() if type(value) is dict else enumerate(value) if type(value) is list else ():
        if type(key) is str and nodes and all(node.unknown_keys({key: None}) for node in nodes):
            yield (*path, key), item, nodes
        elif type(item) in (dict, list):
            inner = (node.child(key) if type(key) is str else node.item(key) for node in nodes)
            options = [option for node in inner if node.parts for option in node.alternatives]
            yield from _undeclared(item, options, (*path, key if type(key) is str else ITEM))
