"""The end of step 3: unknown keys that the tool would ignore, though the model meant them."""

from ..policy.posture import Posture
from ..syntax import markup
from ..syntax.faults import Fault
from ..syntax.names import fold
from ..syntax.patterns import regex
from . import aliases
from .envelopes import inner_object, is_envelope_key
from .parse import explain, read_inner
from .parse_rules import FAULT_CODES
from .place import Place, spell
from .rules import Code
from .shapes import flattened_head
from .site import MAX_FINDINGS, Site

_MIN_LETTERS = 5
_STARTS_OBJECT = regex(r"""\s*+\{\s*+(?:["'\\]|\w++\s*+:|\Z)""")
_TRIMMINGS = regex(r"\A\W+|\W+\Z")


class NearMissKey(Code, name="near-miss-key", summary="The unknown key {place} is close to a property."):
    """An unknown key is so near an absent property that passing it through would lose what the model meant.

    It has five or more letters and is one edit from the property, or it spells a property of an enclosing
    object or of an object directly inside, or it holds markup, or it is an envelope or a flattened key
    that has no single reading. `minimal` does not check this, and `disable` can turn it off.

    Before: {"path": "a.md", "dryRum": true}
    """


def one_edit_from(site: Site, key: str) -> list[str]:
    """The absent properties that `key` is a near miss of."""
    folded = fold(key)
    if len(folded) < _MIN_LETTERS:
        return []
    return [name for name in site.node.one_edit_from(folded) if site.lacks(name)]


def check(site: Site) -> None:
    policy = site.run.policy
    if policy.posture < Posture.STANDARD or NearMissKey.name in policy.disabled:
        return
    unknown = [key for key in site.unknown_keys() if not key.startswith("__")]
    inside = _absent_inside(site) if unknown else {}
    for key in unknown:
        if len(site.found.flaws) > MAX_FINDINGS:
            return
        if fault := _unreadable_envelope(site, key):
            message = explain(fault, f"The JSON text in {site.at(key).label}", site.value[key])
            site.refuse(FAULT_CODES[fault.code], site.at(key), message, "Send the parameters directly, and whole.")
        elif advice := _advice(site, key, inside):
            site.refuse(NearMissKey, site.at(key), f"{site.at(key).label} is not a parameter. {advice}")
        else:
            continue
        site.handled.add(key)


def would_refuse(site: Site) -> bool:
    trial = site.trial(site.value, site.node)
    check(trial)
    return bool(trial.found.flaws)


def _unreadable_envelope(site: Site, key: str) -> Fault | None:
    text = site.value[key]
    if type(text) is str and is_envelope_key(site, key) and _STARTS_OBJECT.match(text):
        try:
            read_inner(text, site.node, site.run, site.place)
        except Fault as fault:
            return fault
    return None


def _wrapped(site: Site, key: str) -> list[str]:
    """The absent properties that seem to be inside the envelope `key`."""
    value = site.value[key]
    inner = inner_object(site, key)
    held = [inner[0]] if inner else [item for item in value if type(item) is dict] if type(value) is list else []
    names = (
        name
        for inner_key in {inner_key: None for item in held for inner_key in item}
        for name in aliases.properties_for(inner_key, site.node, site.run.policy) or one_edit_from(site, inner_key)
    )
    return [name for name in dict.fromkeys(names) if site.lacks(name)]


def _advice(site: Site, key: str, inside: dict[str, Place]) -> str | None:
    folded = fold(_TRIMMINGS.sub("", markup.unstick(key) or key[:256]))
    names = [name for name in site.node.spellings.get(folded, ()) if site.lacks(name)] or one_edit_from(site, key)
    if names:
        site.handled.update(name for name in names if name not in site.value)
        return f"Did you mean {' or '.join(names)}? If so, send it under that exact name."
    home = site.parent.absent_around().get(folded) if site.parent else None
    if home := home or inside.get(folded):
        return f"It belongs at {home.label}{'' if home.depth > 1 else ', at the top level'}: send it there."
    if head := flattened_head(site, key):
        site.handled.update({head} - site.value.keys())
        return f"Send all of {head} as one nested value."
    if markup.TAG.search(key):
        return "It holds markup. Send each parameter as its own JSON key."
    if is_envelope_key(site, key) and (wrapped := _wrapped(site, key)):
        site.handled.update(name for name in wrapped if name not in site.value)
        return f"Send {', '.join(wrapped[:8])} directly, not inside {spell(key)}."
    return None


def _absent_inside(site: Site) -> dict[str, Place]:
    found = {}
    for outer in site.node.properties:
        held = site.value.get(outer)
        for option in site.node.child(outer).alternatives:
            for name in option.properties if "object" in option.types else ():
                if not isinstance(held, dict) or held.get(name) is None:
                    found[fold(name)] = Place(site.at(outer), name, "declared")
    return found
