"""Unknown keys are refused on a closed object, and passed through an open one."""

from msgspec.structs import replace

from ....policy.posture import Posture
from ....syntax.names import fold
from ....syntax.values import Json, is_empty
from ...base.effects import MAX_NOTED, Effects, Problem
from ...base.place import spell
from ...base.rule import UNKNOWN_KEY, Code, Handling
from ...base.site import Site
from ..s2_markup.parameters import INTENT
from .flags import is_a_restraint

EXPLAINING_KEYS = ("description", "reason", "note", INTENT)
_ONLY_LISTED = "Send only the parameters listed: move an unknown key's value to the one that fits, or leave it out."


class UnknownKey(Code, name="unknown-key"):
    """A key is left over on a closed object. It is refused, never dropped.

    An object is closed by an authored `additionalProperties: false`, or by `unknownKeys: "refuse"` if it
    declares properties. A tool whose `origin` is `zod`, `arktype` or `generated` counts as open, since
    generators put that keyword on every object.

    Name: list_files
    Before: {"hidden": true}
    """

    summary = "The key {place} is not a parameter, and its object is closed."
    when = UNKNOWN_KEY
    is_doubt = False
    handling = "ask"

    @classmethod
    def check(cls, site: Site) -> Effects:
        if not is_closed(site):
            return
        owner, hint = _owner(site), _ONLY_LISTED if site.node.properties else ""
        for key in left_over(site):
            if key in site.rival_keys:
                message = f"{owner} cannot have {spell(key)} beside the other keys that were sent."
            else:
                message = f"{owner} has no parameter {spell(key)}.{_home(site, key)}{_patterns(site)}"
            problem = site.problem(cls, site.at(key), message, hint, near=site.missing(), handling=_if_idle(site, key))
            yield _with_warning(problem, key, site.value[key])


class PassedKey(Code, name="passed-key"):
    """A warning for the author, never a refusal: an unknown key on an open object went through to the tool.

    The model gets a hint. In a call that needed any repair, only an idle key goes through (see `stray-key`).

    Before: {"path": "a.md", "colour": "red"}
    After: {"path": "a.md", "colour": "red"}
    """

    summary = "The key {place} is not a parameter, and was passed through."
    posture = Posture.MINIMAL
    when = UNKNOWN_KEY
    is_doubt = False
    handling = "ask"
    is_warning = True

    @classmethod
    def check(cls, site: Site) -> Effects:
        owner = site.place.general_label or _owner(site)
        for key in () if is_closed(site) else left_over(site):
            fact, home = f"{owner} has no parameter {spell(key)}", _home(site, key)
            message, hint = f"{fact}.{home}", f"{fact}, so the tool may ignore it.{home}"
            problem = Problem(
                cls, site.at(key), message, hint, site.node, beside=site.value, own_handling=_if_idle(site, key)
            )
            yield _with_warning(problem, key, site.value[key], problem.hint)


def is_idle(key: str, value: Json) -> bool:
    """Whether an undeclared key asks nothing of the tool: it is empty, or only explains the call."""
    return is_empty(value) or (key in EXPLAINING_KEYS and type(value) is str)


def _with_warning(problem: Problem, key: str, value: Json, hint: str = "") -> Problem:
    """A model that is told only that `dry_run` is unknown sends the call again without it."""
    if is_idle(key, value) or not is_a_restraint(key, value):
        return problem
    warning = "Without it, the call would take full effect. Leave it out only if that is what you want."
    return replace(problem, message=f"{problem.message} {warning}", hint=hint, is_a_restraint=True)


def _if_idle(site: Site, key: str) -> Handling | None:
    return "pass" if is_idle(key, site.value[key]) else None


def is_closed(site: Site) -> bool:
    return (site.node.closed and not site.valid) or site.run.policy.unknown_keys == "refuse"


def left_over(site: Site, *, every: bool = False) -> list[str]:
    """The unknown keys that no problem covers, with the idle ones last. The first few, unless `every` is set."""
    # A closed branch of a union cannot take another branch's keys either.
    keys = site.node.unknown_keys(site.value) if site.node.closed else site.unknown_keys()
    keys = sorted((key for key in keys if key not in site.covered), key=lambda key: is_idle(key, site.value[key]))
    return keys[: None if every else MAX_NOTED]


def _owner(site: Site) -> str:
    return site.place.label if site.parent else site.run.tool.name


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
