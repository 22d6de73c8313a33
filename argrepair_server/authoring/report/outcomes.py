"""How a group of calls fared."""

from collections import Counter
from dataclasses import dataclass, field

from ...telemetry.counter_key import CallKey


@dataclass
class Outcomes:
    acted: Counter[str] = field(default_factory=Counter)
    """By status."""
    watched: Counter[str] = field(default_factory=Counter)
    """The calls that ran untouched, by the status that they would have had."""
    shapes: Counter[str] = field(default_factory=Counter)
    """By rule, code and dialect."""
    keywords: Counter[str] = field(default_factory=Counter)
    """Those that the `invalid` calls failed."""

    def add(self, key: CallKey, count: int) -> None:
        (self.watched if key.is_observed else self.acted)[key.status] += count
        self.shapes.update(dict.fromkeys(filter(None, key.shape.split(",")), count))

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
        return -statuses["unrepairable"] / self.calls, -statuses["repaired"] / self.calls, -self.calls

    def __str__(self) -> str:
        acted = f"{self.clean:,} clean, {self.repaired:,} repaired, {self.refused:,} refused"
        return f"{acted}, {self.observed:,} only observed" if self.observed else acted
