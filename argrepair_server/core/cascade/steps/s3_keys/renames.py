"""Unknown keys that are a property under another name."""

import re

from ....policy import aliases
from ....policy.policy import Policy
from ....policy.posture import Posture
from ....schema.node import Node
from ....syntax.names import fold, meant_despite_case
from ....syntax.patterns import regex
from ...base.effects import Change, Effects, Rewrite
from ...base.place import spell
from ...base.rule import UNKNOWN_KEY, Code, Rule
from ...base.site import Site

Matches = dict[str, type[Rule]]
"""The properties that one key may be renamed to, each with the rule that says so."""

_FLAT_KEY = regex(r"[^.\[\]]++(?:\.[^.\[\]]++|\[[^\[\]]*+\])++")


class Rename(Rule):
    """The family of rules that say which properties a key may stand for."""

    posture = Posture.MINIMAL
    when = UNKNOWN_KEY
    claims_keys = True

    @staticmethod
    def targets(key: str, node: Node) -> list[str]:
        raise NotImplementedError

    @classmethod
    def rewrite(cls, site: Site) -> Effects:
        return rename(site, {key: matches(key, site.node, site.run.policy) for key in site.movable_keys()})


class KeyAlias(Rename, name="key-alias"):
    """An unknown key is renamed when it is a common alias of a declared property, in any spelling.

    The tool's own `aliases` outrank every other match. A property named `file` or `filename` is the target
    of a common alias only when it is required, since an optional one often names an output.

    Before: {"file_path": "a.md", "text": "hi"}
    After: {"path": "a.md", "content": "hi"}
    """

    @staticmethod
    def targets(key: str, node: Node) -> list[str]:
        return aliases.aliased(fold(key), node)


class KeySpelling(Rename, name="key-spelling"):
    """An unknown key is renamed when it equals a declared property but for case, separators or surplus quotes.

    A key that starts with `__` is never renamed, and neither are the keys of a map. From `standard` up,
    case counts where it may be the meaning, as for `enum-spelling`: `-c` is not `-C`.

    Before: {"path": "a.md", "dry_run": true}
    After: {"path": "a.md", "dryRun": true}
    """

    @staticmethod
    def targets(key: str, node: Node) -> list[str]:
        return node.spellings.get(fold(key), [])


class AmbiguousAlias(Code, name="ambiguous-alias"):
    """Two unknown keys stand for one property, one key matches several, or the property already has a value.

    Before: {"path": "a.md", "file": "b.md"}
    """

    summary = "The key {place} has no single property to be renamed to."
    is_doubt = True
    handling = "ask"


class Renamed(Code, name="renamed"):
    """Under `renames: "ask"`, a repair would move a value to another key, or the call to another tool.

    A host's hooks and approval may have seen the call already, and a rule against `path` does not see `file_path`.
    The message holds the corrected call. The tool's own `aliases` and `names` still apply, and so do repairs of a
    value in its place.
    """

    summary = "{place} was sent under another name or in another shape, and the model was asked to correct it."
    is_doubt = False
    handling = "ask"


def matches(key: str, node: Node, policy: Policy) -> Matches:
    # Models repeat their misspellings. A long key is not kept, since it may be huge.
    return policy.remember(_matches, key, node) if len(key) <= 64 else _matches(policy, key, node)


def _matches(policy: Policy, key: str, node: Node) -> Matches:
    rules = [rule for rule in Rename.__subclasses__() if rule.is_allowed(policy.posture, policy.disabled)]
    own = policy.aliases.get(fold(key))
    if KeyAlias in rules and own is not None and own in node.properties:
        return {own: KeyAlias}
    found: Matches = {name: rule for rule in rules for name in rule.targets(key, node)}
    # `minimal` has no near-miss check, so there a key that is not renamed would pass unheeded.
    if policy.posture > Posture.MINIMAL:
        spellings = [name for name, rule in found.items() if rule is KeySpelling]
        meant = meant_despite_case(key, spellings)
        if meant != spellings:
            return dict.fromkeys(meant, KeySpelling)
    return found


def properties_for(key: str, node: Node, policy: Policy) -> list[str]:
    """The properties of `node` that `key` is, or may stand for."""
    return [key] if key in node.properties else list(matches(key, node, policy))


def flattened_head(site: Site, key: str) -> str | None:
    """The object or array property that a key such as `a[0].b` reaches into."""
    if not _FLAT_KEY.fullmatch(key):
        return None
    names = properties_for(re.split(r"[.\[]", key, maxsplit=1)[0], site.node, site.run.policy)
    return names[0] if len(names) == 1 and site.node.child(names[0]).types & {"object", "array"} else None


def rename(site: Site, found: dict[str, Matches], caveat: str = "") -> Effects:
    """Rename each key that has one vacant property to itself, and refuse those that have a choice or a rival."""
    claims: dict[str, list[str]] = {}
    for key, targets in found.items():
        for name in targets:
            claims.setdefault(name, []).append(key)
    renames, changes = {}, []
    for key, targets in found.items():
        if not targets:
            continue
        name, rule = next(iter(targets.items()))
        if doubt := _doubt(site, key, list(targets), claims[name]):
            covers = (key, *(target for target in targets if target not in site.value))
            yield site.problem(AmbiguousAlias, site.at(key), doubt, covers=covers)
        else:
            renames[key], sent = name, spell(key)
            hint = f"{caveat}Use {name}, not {sent}."
            is_own = site.run.policy.aliases.get(fold(key)) == name
            changes.append(Change(rule, site.at(name), f"Renamed {sent} to {name}.", hint, key, moves=not is_own))
    if renames:
        yield Rewrite(site.renamed(renames), changes)


def _doubt(site: Site, key: str, targets: list[str], rivals: list[str]) -> str | None:
    name, head = targets[0], None if key.isidentifier() else flattened_head(site, key)
    if len(targets) == len(rivals) == 1 and site.is_vacant(name) and name not in site.covered and not head:
        return None
    label = site.at(key).label
    if len(targets) > 1:
        return f"{label} could mean {' or '.join(targets)}. Send it under the exact name that you mean."
    if not site.is_vacant(name) or name in site.covered:
        return f"{label} is not a parameter and could mean {name}, which is also sent. Send only {name}."
    if len(rivals) > 1:
        other = next(rival for rival in rivals if rival != key)
        return f"{label} and {spell(other)} could both mean {name}. Send one value, as {name}."
    return f"{label} could mean {name} or a key inside {head}. Send the one you mean."
