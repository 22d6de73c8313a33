"""Which parts of a tool bear on a problem, so that a change to the tool withdraws only the problems that it touches."""

from ..core.cascade.base.result import RedactedProblem
from ..core.policy.policy import Configured, Policy, Profile
from ..core.schema.node import Node
from ..core.schema.references import unescape
from ..core.syntax.names import fold

ABOUT_A_KEY = ("unknown-key", "passed-key", "near-miss-key", "ambiguous-alias", "stray-key")
AGAINST_THE_SCHEMA = ("invalid", "unknown-key", "ambiguous-donor", "ambiguous-value")
"""The codes that only a call which fails its schema has. If it works all the same, the schema is too strict."""
_ABOUT_CLOSING = ("unknown-key", "passed-key", "stray-key")
_OF_OTHER_PLACES = ("properties", "items", "required", "additionalProperties")


def steps_of(problem: RedactedProblem) -> list[str]:
    return [unescape(step) for step in problem.path.split("/")[1:]]


def nodes_at(tool: Configured, steps: list[str]) -> list[Node]:
    """The schemas that a value there may have."""
    nodes = list(tool.policy(Profile()).root.alternatives)
    for step in steps:
        inner = [node.items if step == "*" and node.keyword("items") else node.child_if_quick(step) for node in nodes]
        nodes = list(dict.fromkeys(option for node in inner for option in node.alternatives))
    return nodes


def is_touched(problem: RedactedProblem, old: Configured, new: Configured) -> bool:
    return old.fingerprint != new.fingerprint and _bearing(problem, old) != _bearing(problem, new)


def _bearing(problem: RedactedProblem, tool: Configured) -> object:
    policy, steps = tool.policy(Profile()), steps_of(problem)
    owners = nodes_at(tool, steps[:-1])
    switches = (policy.posture, problem.code in policy.disabled, problem.code == "renamed" and policy.renames)
    if problem.code in ABOUT_A_KEY:
        is_closed = policy.unknown_keys == "refuse" or any(node.closed for node in owners)
        keys = [_of_key(key, policy, owners) for key in (*steps[-1:], problem.meant)]
        return switches, keys, problem.code in _ABOUT_CLOSING and (is_closed, policy.unknown_keys == "ask")
    own = [
        {keyword: value for keyword, value in part.items() if keyword not in _OF_OTHER_PLACES}
        for node in nodes_at(tool, steps)
        for part in node.parts
    ]
    is_required = bool(steps) and any(steps[-1] in node.required for node in owners)
    # An alias mends a missing property, but not a wrong value.
    is_missing = problem.keyword == "required" or problem.code in ("ambiguous-donor", "renamed")
    aliases = {key for key, name in policy.aliases.items() if is_missing and [name] == steps[-1:]}
    fields = {path: how for path, how in policy.fields.items() if list(path[:1]) == steps[:1]}
    text_limits = problem.keyword in ("pattern", "minLength", "maxLength") and tool.entry.text_limits
    return switches, policy.disabled, own, is_missing and is_required, aliases, fields, text_limits


def _of_key(key: str, policy: Policy, owners: list[Node]) -> object:
    return policy.aliases.get(fold(key)), any(fold(key) in node.spellings for node in owners)
