"""How a group of calls fared."""

from collections import Counter
from dataclasses import dataclass, field

from ...telemetry.counter_key import CallKey, FateKey


@dataclass
class Outcomes:
    acted: Counter[str] = field(default_factory=Counter)
    """By status, with the unrepairable calls that a host handed on under `passed`."""
    watched: Counter[str] = field(default_factory=Counter)
    """The calls that ran untouched, by the status that they would have had."""
    results: Counter[tuple[bool, str]] = field(default_factory=Counter)
    """The passed calls, by whether they were only observed and whether they `worked` or `failed`."""
    shapes: Counter[str] = field(default_factory=Counter)
    """By rule, code and dialect."""
    keywords: Counter[str] = field(default_factory=Counter)
    """Those that the `invalid` calls failed."""

    def add(self, key: CallKey, count: int) -> None:
        (self.watched if key.is_observed else self.acted)[key.status] += count
        self.shapes.update(dict.fromkeys(filter(None, key.shape.split(",")), count))

    def add_fate(self, key: FateKey, count: int) -> int:
        """Tells some unrepairable calls from the refused, and returns how many. Those asked about did not run."""
        statuses = self.watched if key.is_observed else self.acted
        if key.fate == "passed":
            count = min(count, statuses["unrepairable"])
            statuses.update({"unrepairable": -count, "passed": count})
        elif key.fate != "asked":
            self.results[key.is_observed, key.fate] += count
        return count

    @property
    def clean(self) -> int:
        return self.acted["clean"]

    @property
    def repaired(self) -> int:
        return self.acted["repaired"]

    @property
    def refused(self) -> int:
        return self.acted["unrepairable"]

    @property
    def observed(self) -> int:
        return self.watched.total()

    @property
    def calls(self) -> int:
        return self.acted.total() + self.observed

    @property
    def statuses(self) -> Counter[str]:
        """Of all the calls, whether or not they were only observed."""
        return self.acted + self.watched

    @property
    def commonest(self) -> str:
        shape = self.shapes.most_common(1)[0][0] if self.shapes else ""
        return f"{shape}: {self.keywords.most_common(1)[0][0]}" if shape == "invalid" and self.keywords else shape

    def worst_first(self) -> tuple[float, float, int]:
        statuses = self.statuses
        unfit = statuses["unrepairable"] + statuses["passed"]
        return -unfit / self.calls, -statuses["repaired"] / self.calls, -self.calls

    def __str__(self) -> str:
        acted = f"{self.clean:,} clean, {self.repaired:,} repaired, {self.refused:,} refused"
        acted += f", {self.acted['passed']:,} passed on" if self.acted["passed"] else ""
        return f"{acted}, {self.observed:,} only observed" if self.observed else acted
