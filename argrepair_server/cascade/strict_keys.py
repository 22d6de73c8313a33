"""Step 6: the unknown keys that are left."""

from ..syntax.names import fold
from .place import spell
from .rules import Code
from .site import MAX_FINDINGS, Flaw, Site

_ONLY_LISTED = "Send only the parameters listed: move an unknown key's value to the one that fits, or leave it out."


class UnknownKey(Code, name="unknown-key", summary="The key {place} is not a parameter, and its object is closed."):
    """A key is left over on a closed object. It is refused, never dropped.

    An object is closed by an authored `additionalProperties: false`, or by `unknownKeys: "refuse"` if it
    declares properties. A tool whose `origin` is `zod`, `arktype` or `generated` counts as open, since
    generators put that keyword on every object.

    Name: list_files
    Before: {"hidden": true}
    """


class PassedKey(Code, name="passed-key", summary="The key {place} is not a parameter, and was passed through."):
    """A warning for the author, never a refusal: an unknown key on an open object went through to the tool.

    The model gets a hint.

    Before: {"path": "a.md", "colour": "red"}
    After: {"path": "a.md", "colour": "red"}
    """


def check(site: Site) -> None:
    unknown = site.unknown_keys()
    if site.known and site.node.closed and type(site.value) is dict:
        unknown = [key for key in site.node.unknown_keys(site.value) if key not in site.handled]
    policy = site.run.policy
    closed = unknown and ((site.node.closed and not site.valid) or policy.refuse_unknown_keys)
    if not unknown or not (closed or policy.posture):
        return
    owner = site.place.label if site.parent else site.run.tool.name
    for key in unknown[:MAX_FINDINGS]:
        if closed:
            message = f"{owner} has no parameter {spell(key)}.{_home(site, key)}{_patterns(site)}"
            if key in site.known:
                message = f"{owner} cannot have {spell(key)} beside the other keys that were sent."
            site.refuse(UnknownKey, site.at(key), message, _ONLY_LISTED if site.node.properties else "", site.missing())
        else:
            general = site.place.general_label or owner
            hint = f"{general} has no parameter {spell(key)}, so the tool may ignore it.{_home(site, key)}"
            site.found.passed.append(Flaw(PassedKey, site.at(key), hint, hint, site.node))


def _patterns(site: Site) -> str:
    patterns = [f"/{pattern}/" for part in site.node.parts for pattern in part.get("patternProperties", ())]
    return f" Other keys must match {' or '.join(patterns[:4])}." if patterns else ""


def _home(site: Site, key: str) -> str:
    """Where a key of that name is declared, if that is in the items of one of this object's arrays."""
    for name in site.node.properties:
        for array in site.node.child(name).alternatives:
            if "array" in array.types and any(fold(key) in item.spellings for item in array.items.alternatives):
                return f" It belongs inside an item of {name}."
    return ""
