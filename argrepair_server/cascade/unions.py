"""`anyOf` and `oneOf`: a repair counts only if every branch that can be reached gives the same value."""

from ..schema.node import Node
from ..syntax.names import enum_key
from ..syntax.values import Json
from . import keys, shapes, union_problems
from .envelopes import Envelope
from .keys import AmbiguousAlias
from .near_miss import NearMissKey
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
    run, around = site.run, frozenset(site.parent.absent_around()) if site.parent else None
    key = (id(site.value), site.node, site.place.pointer, site.outer, site.known, site.fillable, around, run.without)
    if key not in run.memo:
        trial = site.trial(site.value, site.node)
        _choose(trial)
        run.memo[key] = (site.value, trial)  # the value is held so that its id stays its own
    site.adopt(run.memo[key][1])


def _choose(site: Site) -> None:
    value = site.value
    branches = [branch for branch in site.node.branches if not _is_ruled_out(branch, value)] or site.node.branches
    objects = [branch for branch in branches if "object" in branch.types] if type(value) is dict else []
    # A key that one branch declares is no misspelling in another, and a default must not pick the branch.
    known = site.known.union(*(option.properties for branch in objects for option in branch.alternatives))
    fillable = frozenset(site.node.required) if len(objects) > 1 and site.fillable is None else site.fillable
    fitting = [branch for branch in branches if site.valid and branch.accepts_as_written(value)]
    trials = []
    for branch in dict.fromkeys([*fitting, *branches]):
        _count_trial(site)
        trial = site.trial(value, branch)
        trial.known, trial.fillable = known, fillable
        site.run.mend(trial)
        found = trial.found
        if branch in fitting and not (found.changes or found.flaws or found.passed):
            site.adopt(trial)
            return
        # A valid value stays in its branch, unless another has a use for the keys that this one ignores.
        if not fitting or branch in fitting or _is_doubted(found) or any(c.rule in _KEY_RULES for c in found.changes):
            trials.append(trial)
    _decide(site, trials)


def _decide(site: Site, trials: list[Site]) -> None:
    reached = [trial for trial in trials if trial.valid and not trial.found.flaws]
    doubted = [trial for trial in trials if _is_doubted(trial.found)]
    if site.node.graph.opened:
        as_written = [trial for trial in reached if trial.node.accepts_as_written(trial.value)]
        reached = as_written or [trial for trial in reached if not _strips_known_keys(trial)]
    readings = distinct(sorted(reached, key=lambda trial: (len(trial.found.passed), len(trial.found.changes))))
    if len(readings) > 1:
        renames = (change.place for trial in readings for change in trial.found.changes if change.rule in _KEY_RULES)
        place = next(renames, None)
        refuse_readings(site, readings, AmbiguousAlias if place else AmbiguousValue, place)
    elif doubted or readings:
        site.adopt((doubted or readings)[0])
    else:
        union_problems.explain(site, [trial for trial in trials if trial.found.flaws])


def _is_ruled_out(branch: Node, value: Json) -> bool:
    """Whether `value` has a tag, such as `kind`, that no repair could make this branch's."""
    if type(value) is not dict:
        return False
    tags = ((value.get(name), tag) for name, tag in branch.tags.items())
    return any(type(sent) is type(tag) is str and sent and enum_key(sent) != enum_key(tag) for sent, tag in tags)


def _is_doubted(found: Findings) -> bool:
    return bool(found.flaws) and all(flaw.code in _DOUBTS for flaw in found.flaws)


def _strips_known_keys(trial: Site) -> bool:
    """A generated branch that is only treated as open has no claim on a key that another declares."""
    if type(trial.value) is not dict or trial.node.keyword("additionalProperties") is not False:
        return False
    return not trial.known.isdisjoint(trial.node.unknown_keys(trial.value))


def _count_trial(site: Site) -> None:
    run, pointer = site.run, site.place.pointer
    run.trials[pointer] = run.trials.get(pointer, 0) + 1
    if run.trials[pointer] > _SPARE_TRIALS + 4 * run.tool.tool.size:
        message = f"{site.place.label} can be matched to the schema's unions in more ways than the limit."
        raise Refused(TooLarge, message, "Send values that match the schema exactly.", site.place)
