"""`anyOf` and `oneOf`: a repair counts only if every branch that can be reached gives the same value."""

from ..schema.describe import expected, one_of, show
from ..schema.node import Node
from . import keys, shapes
from .envelopes import Envelope
from .keys import AmbiguousAlias
from .near_miss import NearMissKey
from .outcome import Invalid, has_type, mismatch
from .parse_rules import AmbiguousParse, TooLarge
from .site import Findings, Refused, Site
from .values import AmbiguousValue, distinct, refuse_readings

_KEY_RULES = (keys.KeySpelling, keys.KeyAlias, keys.KeyTypo, Envelope, shapes.FlattenedKeys, shapes.HoistedItem)
# A branch that fails only for these would be reached under one of the readings.
_DOUBTS = (AmbiguousAlias, AmbiguousValue, AmbiguousParse, NearMissKey)
_SPARE_TRIALS = 1000


def settle(site: Site) -> None:
    if type(site.value) not in (dict, list):
        if not site.valid:
            _choose(site)
        return
    # Under a recursive union, each branch would otherwise walk the same value again.
    around = frozenset(site.parent.absent_around()) if site.parent else None
    key = (id(site.value), site.node, site.place.pointer, site.types, site.known, around)
    if key not in site.run.memo:
        trial = Site(site.run, site.value, site.node, site.place, site.parent, Findings(), site.valid)
        trial.types, trial.known = site.types, site.known
        _choose(trial)
        site.run.memo[key] = (site.value, trial)  # the value is held so that its id stays its own
    site.adopt(site.run.memo[key][1])


def _attempt(site: Site, branch: Node, known: frozenset[str]) -> Site:
    run, pointer = site.run, site.place.pointer
    run.trials[pointer] = run.trials.get(pointer, 0) + 1
    if run.trials[pointer] > _SPARE_TRIALS + 4 * run.tool.tool.size:
        message = f"{site.place.label} fits the schema's unions in more ways than the limit allows to be tried."
        raise Refused(TooLarge, message, "Send values that match the schema exactly.", site.place)
    return site.attempt(site.value, branch, known)


def _choose(site: Site) -> None:
    value, branches = site.value, site.node.branches
    accepting = [branch for branch in branches if site.valid and branch.accepts(value)]
    known = frozenset(name for branch in accepting for option in branch.alternatives for name in option.properties)
    fitting = [branch for branch in accepting if branch.accepts_as_written(value)]
    trials = []
    for branch in fitting:
        trials.append(trial := _attempt(site, branch, known))
        if not (trial.found.changes or trial.found.flaws or trial.found.passed):
            site.adopt(trial)
            return
    others = [_attempt(site, branch, known) for branch in branches if branch not in fitting]
    # A valid value stays in its branch, unless another branch has a use for the keys that this one ignores.
    trials += [t for t in others if not fitting or any(change.rule in _KEY_RULES for change in t.found.changes)]
    reached = [trial for trial in trials if trial.valid and not trial.found.flaws]
    doubted = [t for t in trials if t.found.flaws and all(flaw.code in _DOUBTS for flaw in t.found.flaws)]
    if site.node.graph.opened:
        reached = [trial for trial in reached if trial.node.accepts_as_written(trial.value)] or reached
    readings = distinct(sorted(reached, key=lambda trial: (len(trial.found.passed), len(trial.found.changes))))
    if len(readings) > 1:
        renames = (c.place for trial in readings for c in trial.found.changes if c.rule in _KEY_RULES)
        place = next(renames, None)
        refuse_readings(site, readings, AmbiguousAlias if place else AmbiguousValue, place)
    elif doubted or readings:
        site.adopt((doubted or readings)[0])
    else:
        _explain(site, trials)


def _explain(site: Site, trials: list[Site]) -> None:
    """No branch is reached: report the problems of the one that the model was aiming at."""
    site.valid, site.done = False, True
    aimed = [trial for trial in trials if has_type(trial.value, trial.node.types)]
    if type(site.value) is dict:
        tagged = [trial for trial in aimed if not _wrong_tags(trial)]
        if len(aimed) > 1 and not tagged and _explain_tag(site, aimed):
            return
        aimed = tagged or aimed
    elif type(site.value) is not list and all(trial.node.members is not None for trial in aimed):
        aimed = []
    aimed.sort(key=lambda trial: len(trial.found.flaws) + len(trial.found.passed))
    scores = [len(trial.found.flaws) + len(trial.found.passed) for trial in aimed[:2]]
    if len(set(scores)) == len(scores) > 0 and aimed[0].found.flaws:
        site.adopt(aimed[0])
    elif sum(_fits_alone(site, branch) for branch in site.node.union) > 1:
        message = f"{site.place.label} fits more than one of these forms, and must fit exactly one: "
        site.refuse(Invalid, site.place, message + _forms(site))
    elif len(aimed) > 1:
        needs = " Or: ".join(dict.fromkeys(" ".join(f.message for f in t.found.flaws[:2]) for t in aimed[:3]))
        site.refuse(Invalid, site.place, f"{site.place.label} must take one of several forms. Either: {needs}")
    elif unread := [trial for trial in trials if trial.done and trial.found.flaws]:
        site.adopt(unread[0])  # step 5 has said why the text is no array or object
    else:
        site.refuse(Invalid, site.place, mismatch(site))


def _fits_alone(site: Site, branch: object) -> bool:
    return site.node.exclusive and site.node.graph.node([branch]).accepts(site.value)


def _forms(site: Site) -> str:
    return "; ".join(expected(site.node.graph.node([branch]), 1) for branch in site.node.union[:6]) + "."


def _wrong_tags(trial: Site) -> list[str]:
    """The properties that name the branch, and that the value has for another."""
    if type(trial.value) is not dict:
        return []
    tags = (name for name in trial.node.properties if len(trial.node.child(name).members or ()) == 1)
    return [name for name in tags if name in trial.value and not trial.node.child(name).accepts(trial.value[name])]


def _explain_tag(site: Site, trials: list[Site]) -> bool:
    for name in _wrong_tags(trials[0]):
        if all(name in _wrong_tags(trial) for trial in trials):
            members = [member for trial in trials for member in trial.node.child(name).members or ()]
            place = trials[0].at(name)
            message = f"{place.label} must be {one_of(members, 30)}, not {show(trials[0].value[name])}."
            site.refuse(Invalid, place, message)
            return True
    return False
