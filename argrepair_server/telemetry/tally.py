"""Counting calls in bounded memory. A call only adds to a dict, and the rest is done for many at once."""

from msgspec import Struct, field

from .counter_key import CallKey, CostKey, FateKey, FaultKey, Times
from .counts import Counts
from .sighting import Sighting

MAX_IN_MEMORY = 2000
_MAX_WAITING = 64
_MAX_TEXT = 256


def _storable(text: str) -> str:
    return text[:_MAX_TEXT].encode(errors="replace").decode()


class Tally(Struct):
    """Counts sightings. Not for several threads at once."""

    _counts: Counts = field(default_factory=Counts)
    _sightings: dict[Sighting, int] = field(default_factory=dict)

    def add(self, call: Sighting) -> None:
        self._sightings[call] = self._sightings.get(call, 0) + 1
        # Few wait, so that the one call that has to make room is not held up for long.
        if len(self._sightings) > _MAX_WAITING:
            self.counts()

    def add_retry(self, model: str, tokens: int) -> None:
        model = _storable(model)
        self._counts.costs.update({CostKey(model, "requests"): 1, CostKey(model, "tokens"): tokens})

    def counts(self) -> Counts:
        from .faults import faults_in  # not needed for a first answer

        sightings, self._sightings = self._sightings, {}
        for call, count in sightings.items():
            model, tool, server = map(_storable, (call.model, call.tool, call.server))
            if not call.is_sequel:
                self._counts.calls[CallKey(model, tool, call.status, call.shape, server, call.is_observed)] += count
            if call.fate:
                self._counts.fates[FateKey(model, tool, server, call.is_observed, call.fate)] += count
            for fault, is_alone in faults_in(call).items():
                stored = FaultKey._make(_storable(cell) if isinstance(cell, str) else cell for cell in fault)
                self._counts.add_fault(stored, Times(count, count * is_alone))
        self._counts.shrink(MAX_IN_MEMORY)
        return self._counts
