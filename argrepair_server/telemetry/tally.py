"""Counting outcomes in bounded memory. A call only adds to a dict or two, and the rest is done for many at once."""

from msgspec import Struct, field

from ..core.cascade.base.place import public_name
from ..core.cascade.base.result import Outcome
from .counter_key import CallKey, FaultKey, Sighting, Times
from .counts import Counts
from .feed import public_model, public_tool

MAX_IN_MEMORY = 2000
_MAX_WAITING = 64
_MAX_REPAIRS = 20
_MAX_TEXT = 256


def shape_of(outcome: Outcome) -> str:
    result = outcome.result
    if result.repairs:
        shape = ",".join(sorted({repair.rule for repair in result.repairs}))
    else:
        shape = result.problems[0].code if result.problems else ""
    return f"{shape},dialect:{outcome.dialect}" if outcome.dialect else shape


def _storable(text: str) -> str:
    return text[:_MAX_TEXT].encode(errors="replace").decode()


class Tally(Struct):
    """Not for several threads at once."""

    _counts: Counts = field(default_factory=Counts)
    _calls: dict[tuple[str, str, str, str, str, bool], int] = field(default_factory=dict)
    _sightings: dict[Sighting, int] = field(default_factory=dict)

    def add(self, outcome: Outcome, model: str | None) -> None:
        model, tool = public_model(model) or "", public_tool(outcome)
        server = outcome.server or (outcome.tool and outcome.tool.server) or ""
        status = outcome.result.status
        key = (model, tool, status, shape_of(outcome), server, outcome.is_observed)
        self._calls[key] = self._calls.get(key, 0) + 1
        if outcome.redacted or outcome.changes:
            repairs = tuple(
                [
                    (change.rule.name, change.place.schema_path, change.sent and public_name(change.sent))
                    for change in outcome.changes[:_MAX_REPAIRS]
                    if change.place.parent
                ]
            )
            if outcome.redacted or repairs:
                is_refused = status == "unrepairable"
                call = Sighting(
                    outcome.tool, tool, server, model, outcome.is_observed, is_refused, outcome.redacted, repairs
                )
                self._sightings[call] = self._sightings.get(call, 0) + 1
        # Few wait, so that the one call that has to make room is not held up for long.
        if len(self._calls) > _MAX_WAITING or len(self._sightings) > _MAX_WAITING:
            self.counts()

    def counts(self) -> Counts:
        from .faults import faults_in  # not needed for a first answer

        calls, sightings, self._calls, self._sightings = self._calls, self._sightings, {}, {}
        for (model, tool, status, shape, server, is_observed), count in calls.items():
            key = CallKey(_storable(model), _storable(tool), status, shape, _storable(server), is_observed)
            self._counts.calls[key] += count
        for sighting, count in sightings.items():
            for fault, is_alone in faults_in(sighting).items():
                stored = FaultKey._make(_storable(cell) if isinstance(cell, str) else cell for cell in fault)
                self._counts.add_fault(stored, Times(count, count * is_alone))
        self._counts.shrink(MAX_IN_MEMORY)
        return self._counts
