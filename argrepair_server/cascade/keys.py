"""Step 3: keys that the schema does not declare."""

from ..policy.posture import Posture
from ..syntax.names import fold
from . import aliases, envelopes, near_miss, shapes
from .place import spell
from .rules import Code, Rule
from .site import Change, Site


class KeySpelling(Rule, name="key-spelling", posture=Posture.MINIMAL):
    """An unknown key is renamed when it equals a declared property but for case, separators or surplus quotes.

    A key that starts with `__` is never renamed, and neither are the keys of a map.

    Before: {"path": "a.md", "dry_run": true}
    After: {"path": "a.md", "dryRun": true}
    """


class KeyAlias(Rule, name="key-alias", posture=Posture.MINIMAL):
    """An unknown key is renamed when it is a common alias of a declared property, in any spelling.

    The tool's own `aliases` outrank every other match. A property named `file` or `filename` is the target
    of a common alias only when it is required, since an optional one often names an output.

    Before: {"file_path": "a.md", "text": "hi"}
    After: {"path": "a.md", "content": "hi"}
    """


class KeyTypo(Rule, name="key-typo", posture=Posture.LENIENT):
    """A key that would be refused as a near miss is renamed, when it fits exactly one property.

    Before: {"path": "a.md", "contnt": "hi"}
    After: {"path": "a.md", "content": "hi"}
    """


class AmbiguousAlias(Code, name="ambiguous-alias", summary="The key {place} has no single property to be renamed to."):
    """Two unknown keys stand for one property, one key matches several, or the property already has a value.

    Before: {"path": "a.md", "file": "b.md"}
    """


def rewrite(site: Site) -> bool:
    unknown = [key for key in site.unknown_keys() if not key.startswith("__")]
    if not unknown or not site.run.policy.posture:
        return False
    matches = {key: matches_for(site, key) for key in unknown}
    # In {"file": {"path": "a"}} the lone key is an envelope, since path takes no object.
    if len(site.value) == 1 and type(site.value[unknown[0]]) is dict:
        takes_object = any("object" in site.node.child(name).types for name in matches[unknown[0]])
        if not takes_object and envelopes.unwrap(site, unknown):
            return True
    if _rename(site, matches):
        return True
    unknown = [key for key in unknown if key not in site.handled]
    if shapes.reshape(site, unknown):
        return True
    if not site.run.allows(KeyTypo):
        return False
    near = {key: near_miss.one_edit_from(site, key) for key in unknown if key not in site.handled}
    return _rename(site, {key: {names[0]: KeyTypo} for key, names in near.items() if len(names) == 1})


def matches_for(site: Site, key: str) -> dict[str, type[Rule]]:
    """The properties that an unknown key may be renamed to, and by which rule."""
    run, folded = site.run, fold(key)
    own = run.policy.aliases.get(folded) if run.allows(KeyAlias) else None
    names = aliases.properties_for(key, site.node, run.policy)
    rules = {name: KeySpelling if fold(name) == folded and name != own else KeyAlias for name in names}
    return {name: rule for name, rule in rules.items() if run.allows(rule)}


def _rename(site: Site, matches: dict[str, dict[str, type[Rule]]]) -> bool:
    claims: dict[str, list[str]] = {}
    for key, targets in matches.items():
        for name in targets:
            claims.setdefault(name, []).append(key)
    renames = {}
    for key, targets in matches.items():
        if not targets:
            continue
        name, rule = next(iter(targets.items()))
        if doubt := _doubt(site, key, list(targets), claims[name]):
            site.refuse(AmbiguousAlias, site.at(key), doubt)
            site.handled.update((key, *(target for target in targets if target not in site.value)))
            continue
        renames[key] = name
        site.found.changes.append(change_for(rule, site, key, name))
    if renames:
        site.rename(renames)
    return bool(renames)


def change_for(rule: type[Rule], site: Site, key: str, name: str) -> Change:
    guess = "It was a guess that they are the same. " if rule is KeyTypo else ""
    return Change(rule, site.at(name), f"Renamed {spell(key)} to {name}.", f"{guess}Use {name}, not {spell(key)}.")


def _doubt(site: Site, key: str, targets: list[str], rivals: list[str]) -> str | None:
    name, head = targets[0], shapes.flattened_head(site, key)
    if len(targets) == len(rivals) == 1 and site.is_vacant(name) and name not in site.handled and not head:
        return None
    label = site.at(key).label
    if len(targets) > 1:
        return f"{label} could mean {' or '.join(targets)}. Send it under the exact name that you mean."
    if not site.is_vacant(name) or name in site.handled:
        return f"{label} is not a parameter and could mean {name}, which is also sent. Send only {name}."
    if len(rivals) > 1:
        other = next(rival for rival in rivals if rival != key)
        return f"{label} and {spell(other)} could both mean {name}. Send one value, as {name}."
    return f"{label} could mean {name} or a key inside {head}. Send the one you mean."
