"""Counts of calls and of their faults, and their JSON."""

from collections import Counter

from msgspec import Struct, field

from ..core.syntax.values import Json
from .counter_key import CallKey, CostKey, FateKey, FaultKey, Key, Times

# JSON's name for each field of a key, in the fields' order.
_CALL_FIELDS = ("model", "tool", "status", "shape", "server", "observed")
_FATE_FIELDS = ("model", "tool", "server", "observed", "fate")
_FAULT_FIELDS = (
    *("tool", "server", "model", "observed", "fate", "code"),
    *("path", "keyword", "undeclared", "meant", "candidate", "mayOpen"),
)


class Counts(Struct):
    calls: Counter[CallKey] = field(default_factory=Counter)
    faults: dict[FaultKey, Times] = field(default_factory=dict)
    """One that a filter left out stays, with no calls, since it may be the reason that an alias is unsafe."""
    undated: Counter[CallKey] = field(default_factory=Counter)
    """The calls that a filter by time left out for want of a date."""
    fates: Counter[FateKey] = field(default_factory=Counter)
    costs: Counter[CostKey] = field(default_factory=Counter)

    def add_fault(self, key: FaultKey, times: Times) -> None:
        self.faults[key] = self.faults.get(key, Times()).plus(times)

    def add(self, other: "Counts") -> None:
        self.calls.update(other.calls)
        self.fates.update(other.fates)
        self.costs.update(other.costs)
        for key, times in other.faults.items():
            self.add_fault(key, times)

    def shrink(self, limit: int) -> None:
        """Gives up the rarer half once past `limit`: calls go into one counter a status, and faults for good."""
        if len(self.calls) > limit:
            for key, _ in self.calls.most_common()[limit // 2 :]:
                count = self.calls.pop(key)
                self.calls[key.without_names()] += count
        if len(self.faults) > limit:
            self.faults = dict(sorted(self.faults.items(), key=lambda item: -item[1].calls)[: limit // 2])
        if len(self.fates) > limit:
            self.fates = Counter(dict(self.fates.most_common(limit // 2)))
        if len(self.costs) > limit:
            self.costs = Counter(dict(self.costs.most_common(limit // 2)))

    def totals(self, *, only_observed: bool = False) -> Counter[Key]:
        totals: Counter[Key] = Counter()
        for key, count in self.calls.items():
            if key.is_observed or not only_observed:
                totals[key.total] += count
        return totals

    def to_json(self) -> dict[str, Json]:
        observed = self.totals(only_observed=True)
        counters = [
            _row(_CALL_FIELDS, key, count=count) | ({"observed": observed[key]} if key in observed else {})
            for key, count in sorted(self.totals().items())
        ]
        calls = [_row(_CALL_FIELDS, key, count=count) for key, count in sorted(self.calls.items())]
        faults = [
            _row(_FAULT_FIELDS, key, count=times.calls, alone=times.alone)
            for key, times in sorted(self.faults.items())
            if times.calls
        ]
        fates = [_row(_FATE_FIELDS, key, count=count) for key, count in sorted(self.fates.items())]
        costs = [_row(CostKey._fields, key, count=count) for key, count in sorted(self.costs.items())]
        lists = {"calls": calls, "fates": fates, "faults": faults, "costs": costs}
        return {"counters": counters, **{name: rows for name, rows in lists.items() if rows}}

    @classmethod
    def from_json(cls, report: Json) -> "Counts":
        counts = cls()
        for row in report.get("calls", ()):
            counts.calls[CallKey(*_cells(_CALL_FIELDS, row))] += row["count"]
        for row in report.get("fates", ()):
            counts.fates[FateKey(*_cells(_FATE_FIELDS, row))] += row["count"]
        for row in report.get("costs", ()):
            counts.costs[CostKey(*_cells(CostKey._fields, row))] += row["count"]
        for row in report.get("faults", ()):
            counts.add_fault(FaultKey(*_cells(_FAULT_FIELDS, row)), Times(row["count"], row["alone"]))
        return counts


def _row(names: tuple[str, ...], key: tuple[Json, ...], **more: int) -> dict[str, Json]:
    cells = zip(names, key, strict=False)
    return {name: cell or None if name in ("model", "server") else cell for name, cell in cells} | more


def _cells(names: tuple[str, ...], row: Json) -> list[Json]:
    return ["" if row[name] is None else row[name] for name in names]
