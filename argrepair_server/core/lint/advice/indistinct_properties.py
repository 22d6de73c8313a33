from collections.abc import Iterator

from ...policy.aliases import GROUPS, aliased, group_of
from ...policy.policy import Policy
from ...schema.node import Node
from ...syntax.names import fold
from ..base import Lint, listed, show
from ..finding import Finding
from ..subject import Subject


class IndistinctProperties(Lint, name="indistinct-properties", severity="warning"):
    """Two properties of one object differ only in case or separators, or are common aliases of each other.

    Models mix them up, and a third spelling is refused as `ambiguous-alias`. An alias for it in the tool's entry
    silences the warning. An optional
    `file` or `filename` beside `path` gets none, since no alias is ever renamed to it.

    Before: {"name": "copy", "inputSchema": {"properties": {"path": {}, "target_file": {}}}}
    After: {"name": "copy", "inputSchema": {"properties": {"source": {}, "destination": {}}}}
    """


def check(subject: Subject) -> Iterator[Finding]:
    if not subject.policy:
        return
    for node in subject.places:
        for names, message in _clashes(node, subject.policy, subject.its_entry):
            holders = ((part, name) for name in names[::-1] for part in subject.parts_of(node))
            where = next(((*part.where, "properties", name) for part, name in holders if name in part.properties), None)
            if where:
                yield IndistinctProperties.at_key(where, message)


def _clashes(node: Node, policy: Policy, entry: str) -> Iterator[tuple[list[str], str]]:
    advice = f"Rename one, or say which is meant with an alias in {entry}."
    for folded, names in node.spellings.items():
        if len(names) > 1 and "key-spelling" not in policy.disabled and policy.aliases.get(folded) not in names:
            yield names, f"{listed(names)} differ only in spelling, so any other spelling is refused. {advice}"
    if "key-alias" in policy.disabled:
        return
    for group in dict.fromkeys(filter(None, map(group_of, node.spellings))):
        third = next((key for key in group if key not in node.spellings), None)
        targets = aliased(third, node) if third else []
        names = [name for name in node.properties if name in targets]
        is_settled = any(policy.aliases.get(key) in names for key in group)
        if sum(not set(node.spellings.get(key, ())).isdisjoint(names) for key in group) > 1 and not is_settled:
            yield names, f"{listed(names)} are aliases of each other, so {show(_as_sent(third))} is refused. {advice}"


def _as_sent(folded: str | None) -> str | None:
    return next((name for group in GROUPS for name in group if fold(name) == folded), folded)
