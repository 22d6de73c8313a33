"""`anyOf` and `oneOf`: a repair counts only if every branch that can be reached gives the same value."""

from ...schema.node import Node
from ...syntax.names import enum_key
from ...syntax.values import Json
from ..base.effects import Attempt, Settle
from ..base.place import Place
from ..base.site import Branching, Site
from ..steps.s3_keys.renames import AmbiguousAlias
from ..steps.s5_values.readings import AmbiguousValue, distinct, several_readings
from . import union_problems
from .limits import too_much_work

_SPARE_TRIALS = 1000


class Unions:
    """The unions of one walk."""

    def __init__(self) -> None:
        self._chosen: dict[object, tuple[Json, Settle]] = {}
        self._trials: dict[str, int] = {}

    def choose(self, site: Site) -> Settle | None:
        if type(site.value) not in (dict, list):
            return None if site.valid else self._choose(site)
        # Remembered, or under a recursive union each branch would walk the same value again, in exponential time.
        absent = frozenset(site.parent.absent_around) if site.parent else None
        branching = site.branching or Branching(site.node)
        key = (id(site.value), site.node, site.place.pointer, branching, absent, site.walk.rules)
        if key not in self._chosen:
            # The value is held so that no other can get its id.
            self._chosen[key] = (site.value, self._choose(site.trial(site.value)))
        return self._chosen[key][1]

    def _choose(self, site: Site) -> Settle:
        value = site.value
        branches = [branch for branch in site.node.branches if not _is_ruled_out(branch, value)] or [
            *site.node.branches
        ]
        branching = _branching(site, branches)
        fitting = [branch for branch in branches if site.valid and branch.accepts_as_written(value)]
        attempts = []
        for branch in dict.fromkeys([*fitting, *branches]):
            self._count_trial(site)
            trial = site.trial(value, branch)
            trial.branching = branching
            attempt = trial.attempt()
            trace = attempt.trace
            if branch in fitting and not (trace.changes or trace.problems or trace.warnings):
                return attempt
            # A valid value stays in its branch, unless another has a use for the keys that this one ignores.
            if not fitting or branch in fitting or _is_doubted(attempt) or _claimed(attempt):
                attempts.append(attempt)
        return _decide(site, attempts, branching)

    def _count_trial(self, site: Site) -> None:
        pointer = site.place.pointer
        self._trials[pointer] = self._trials.get(pointer, 0) + 1
        if self._trials[pointer] > _SPARE_TRIALS + 4 * site.run.tool.tool.size:
            raise too_much_work(site.place, "can be matched to the schema's unions in more ways than the limit")


def _branching(site: Site, branches: list[Node]) -> Branching:
    objects = [branch for branch in branches if "object" in branch.types] if type(site.value) is dict else []
    declared = site.rival_keys.union(*(option.properties for branch in objects for option in branch.alternatives))
    required = site.branching.required if site.branching else None
    if required is None and len(objects) > 1:
        required = frozenset(site.node.required)
    return Branching(site.whole, declared, required)


def _decide(site: Site, attempts: list[Attempt], branching: Branching) -> Settle:
    reached = [attempt for attempt in attempts if attempt.succeeded]
    if site.node.graph.opened:
        as_written = [attempt for attempt in reached if attempt.node.accepts_as_written(attempt.value)]
        reached = as_written or [attempt for attempt in reached if not _strips_rival_keys(attempt, branching)]
    readings = distinct(sorted(reached, key=lambda attempt: (len(attempt.trace.warnings), len(attempt.trace.changes))))
    if len(readings) > 1:
        place = next(filter(None, map(_claimed, readings)), None)
        return several_readings(site, readings, AmbiguousAlias if place else AmbiguousValue, place)
    if preferred := [attempt for attempt in attempts if _is_doubted(attempt)] or readings:
        return preferred[0]
    return union_problems.explain(site, [attempt for attempt in attempts if attempt.trace.problems])


def _is_ruled_out(branch: Node, value: Json) -> bool:
    """Whether `value` has a tag, such as `kind`, that no repair could make this branch's."""
    if type(value) is not dict:
        return False
    tags = ((value.get(name), tag) for name, tag in branch.tags.items())
    return any(type(sent) is type(tag) is str and sent and enum_key(sent) != enum_key(tag) for sent, tag in tags)


def _is_doubted(attempt: Attempt) -> bool:
    """Whether the branch would be reached under one of the readings that its problems name."""
    problems = attempt.trace.problems
    return bool(problems) and all(problem.code.is_doubt for problem in problems)


def _claimed(attempt: Attempt) -> Place | None:
    """Where the branch first found a use for an unknown key."""
    return next((change.place for change in attempt.trace.changes if change.rule.claims_keys), None)


def _strips_rival_keys(attempt: Attempt, branching: Branching) -> bool:
    """Whether the branch is open only because a generator closed it, and would drop a key that another declares."""
    if type(attempt.value) is not dict or attempt.node.keyword("additionalProperties") is not False:
        return False
    return not branching.declared.isdisjoint(attempt.node.unknown_keys(attempt.value))
