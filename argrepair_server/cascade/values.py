"""Step 5: values that fail their schema, but can be read in one way that does not."""

from ..schema.describe import expected, show
from ..schema.node import NO_DEFAULT, Node
from ..syntax.faults import Fault
from ..syntax.values import Json, dumps, from_python, same
from ..syntax.words import clip
from . import aliases, containers, scalars
from .containers import JsonFromText, JsonToText
from .leaks import may_leak
from .outcome import Invalid
from .parse import explain, read_inner
from .parse_rules import FAULT_CODES
from .place import Place
from .rules import Code, Rule
from .site import Change, Findings, Site

_NUMBER = "a number, without quotes"
_FORMS: dict[type, str] = {
    dict: "a JSON object",
    list: "a JSON array",
    str: "a string",
    bool: "true or false, without quotes",
    type(None): "null, without quotes",
}


class OmitEmpty(Rule, name="omit-empty"):
    """An optional property is left out when it fails its schema as `null`, `""` or its own invalid `default`.

    The hint says that the field was left unchanged, not cleared. An omission that would empty a nested
    object, such as a filter, is refused.

    Before: {"path": "a.md", "limit": null}
    After: {"path": "a.md"}
    """


class FillDefault(Rule, name="fill-default"):
    """An absent required property gets its valid `default`, when its object has no unknown key.

    Not where the default would decide between the branches of a union.

    Name: apply_edits
    Before: {"edits": [{"oldText": "a", "newText": "b"}]}
    After: {"edits": [{"oldText": "a", "newText": "b"}], "encoding": "utf-8"}
    """


class AmbiguousValue(Code, name="ambiguous-value", summary="The value of {place} has more than one reading."):
    """A value could be repaired in two ways, or leaving out empty fields would empty a nested object.

    Before: {"path": "a.md", "options": {"backup": null}}
    """


def rewrite(site: Site) -> bool:
    if site.valid or site.final or site.run.policy.posture < OmitEmpty.posture:
        return False
    if type(site.value) is dict and "object" in site.node.types:
        return _omit(site) or _fill(site)
    _read_again(site)
    return False


def _omit(site: Site) -> bool:
    node = site.node
    optional = [name for name in site.value if name in node.properties and name not in node.required]
    empty = [name for name in optional if name not in site.handled and _is_empty(site, name)]
    if not empty or not site.run.allows(OmitEmpty):
        return False
    omitted = set(empty)
    rest = {key: item for key, item in site.value.items() if key not in omitted}
    if site.parent is not None and len(rest) == len(node.unknown_keys(rest)):
        label = site.place.label
        message = (
            f"{label} has no usable value for {', '.join(empty[:8])}, and without that it would be empty, which may "
            f"mean something else. Send a real value, or leave {label} out."
        )
        site.refuse(AmbiguousValue, site.place, message)
        site.handled.update(empty)
        return False
    for name in empty:
        place, sent = site.at(name), clip(dumps(site.value[name]), 40)
        hint = f"{place.general_label} cannot be {sent}, so it was left out: the field was left unchanged, not cleared."
        site.change(OmitEmpty, place, f"Left out {place.label}, which was {sent}.", hint)
    site.replace(rest)
    return True


def _is_empty(site: Site, name: str) -> bool:
    value, node = site.value[name], site.node.child(name)
    if value is None or value == "":
        return not node.accepts(value)
    if node.default is NO_DEFAULT or not same(value, node.default) or node.accepts(value):
        return False
    # A default of "250" for an integer still means 250.
    trial = Site(site.run, value, node, site.at(name), site, Findings(), valid=False)
    site.run.mend(trial)
    return not trial.valid or any(change.rule is containers.WrapInArray for change in trial.found.changes)


def _fill(site: Site) -> bool:
    node = site.node
    if site.handled or node.unknown_keys(site.value) or not site.run.allows(FillDefault):
        return False
    # A map's key that spells the property, or markup that is yet to be unwrapped, may hold the value that was meant.
    extra = [key for key in site.value if key not in node.properties]
    spelt = {name for key in extra for name in aliases.properties_for(key, node, site.run.policy)}
    if any(type(item) is list and len(item) == 1 and may_leak(item[0]) for item in site.value.values()):
        return False
    names = [name for name in site.missing() if name not in spelt and (site.fillable is None or name in site.fillable)]
    defaults = {name: node.child(name).default for name in names}
    found = {name: item for name, item in defaults.items() if item is not NO_DEFAULT and node.child(name).accepts(item)}
    for name, default in found.items():
        place, shown = site.at(name), clip(dumps(default), 60)
        hint = f"{place.general_label} is required, so its default, {shown}, was used."
        site.change(FillDefault, place, f"Gave {place.label} its default, {shown}.", hint)
    if found:
        site.filled = site.filled.union(found)
        site.replace({**site.value, **from_python(found)})
    return bool(found)


def _read_again(site: Site) -> None:
    """Try each other reading of the value, and take it if it is the only one that fits."""
    candidates: list[tuple[type[Rule], Json, list[Change]]] = [
        (rule, value, [])
        for rule, value in (*scalars.readings(site.value, site.node, site.types), *containers.readings(site))
    ]
    fault = None
    if type(site.value) is str and site.node.types & {"array", "object"} and site.run.allows(JsonFromText):
        try:
            if inner := read_inner(site.value, site.node, site.run, site.place):
                candidates.append((JsonFromText, *inner))
        except Fault as error:
            fault = error
    trials = [_try(site, *candidate) for candidate in candidates if site.run.allows(candidate[0])]
    if not any(trial.valid for trial in trials) and site.run.allows(JsonToText):
        trials += [_try(site, rule, value, []) for rule, value in containers.guesses(site)]
    fitting = distinct([trial for trial in trials if trial.valid and not trial.found.flaws])
    if len(fitting) > 1:
        refuse_readings(site, fitting)
    elif fitting:
        site.adopt(fitting[0])
    elif len(trials) == 1 and _is_informative(trials[0]):
        site.adopt(trials[0])
    elif fault:
        _refuse_text(site, fault)


def _try(site: Site, rule: type[Rule], value: Json, changes: list[Change]) -> Site:
    trial = site.trial(value, site.node)
    trial.final = type(value) not in (dict, list) and rule is not containers.UnwrapArray
    site.run.mend(trial)
    trial.found.changes[:0] = [change_for(rule, site.place, site.node, site.value, value), *changes]
    return trial


def change_for(rule: type[Rule], place: Place, node: Node, sent: Json, value: Json) -> Change:
    guess = "It was a guess that JSON text is wanted. " if rule is JsonToText else ""
    form = f"exactly {clip(dumps(value), 60)}" if node.members is not None else _FORMS.get(type(value), _NUMBER)
    message = f"Read {place.label}, {show(sent)}, as {show(value)}."
    return Change(rule, place, message, f"{guess}Send {place.general_label} as {form}.")


def _is_informative(trial: Site) -> bool:
    """Whether the problems of a failed reading say more than that the value has the wrong type."""
    rule = trial.found.changes[0].rule
    if rule is containers.WrapInArray:
        return type(trial.value[0] if trial.value else None) is dict
    return rule is not containers.UnwrapArray and rule is not JsonToText


def _refuse_text(site: Site, fault: Fault) -> None:
    if "string" in site.types:
        return
    code = Invalid if fault.code == "unparseable" else FAULT_CODES[fault.code]
    message = explain(fault, f"The JSON text in {site.place.label}", site.value)
    site.refuse(code, site.place, f"{message} Send {expected(site.node)}, not a string.")
    site.done = True


def distinct(trials: list[Site]) -> list[Site]:
    """The first few that differ in value."""
    found: list[Site] = []
    for trial in trials:
        if len(found) < 4 and not any(same(trial.value, other.value) for other in found):
            found.append(trial)
    return found


def refuse_readings(
    site: Site, trials: list[Site], code: type[Code] = AmbiguousValue, place: Place | None = None
) -> None:
    options = " or ".join(clip(dumps(trial.value), 120) for trial in trials)
    message = f"{site.place.label} could mean {options}. Send exactly the one that you mean."
    site.refuse(code, place or site.place, message)
    site.done = True
