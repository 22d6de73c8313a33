"""What calls and their faults are counted by. An empty string stands for "none"."""

from typing import Literal, NamedTuple

Key = tuple[str, str, str, str]
"""Model, tool, status and shape: one row of `counters` in `repair/stats`, and one OpenTelemetry series."""

Fate = Literal["refused", "asked", "passed", "worked", "failed", "repaired"]
"""`worked` and `failed` count some of the `passed` again, by the tool's result."""

OTHER = "*"


def overflow(key: Key) -> Key:
    """Gives the key to count by once there is no room for more, so that each status's total stays right."""
    return (OTHER, OTHER, key[2], OTHER)


class CallKey(NamedTuple):
    """What a call is counted by: a Key, with its server and whether it was only observed."""

    model: str
    tool: str
    status: str
    shape: str
    server: str = ""
    is_observed: bool = False
    """The call went on untouched, and `status` is what would have come of it."""

    @property
    def total(self) -> Key:
        return self[:4]

    def without_names(self) -> "CallKey":
        return CallKey(*overflow(self.total), "", self.is_observed)


class FateKey(NamedTuple):
    """What the unrepairable calls that a host did not block are counted by, as well as by their CallKey."""

    model: str
    tool: str
    server: str
    is_observed: bool
    fate: Fate


class CostKey(NamedTuple):
    """What the gateway's further tries are counted by."""

    model: str
    unit: Literal["requests", "tokens"]


class FaultKey(NamedTuple):
    """One thing that was wrong with a call."""

    tool: str
    server: str
    model: str
    is_observed: bool
    fate: Fate
    code: str
    """The problem's code, or the repair's rule."""
    path: str
    """A redacted pointer to the property or the key."""
    keyword: str = ""
    is_key: bool = False
    """Whether `path` ends in a key that the tool does not declare."""
    meant: str = ""
    """The property that the key is close to, or was renamed to."""
    alias: str = ""
    """For a key, the property that it could safely be an alias of. For a missing property, that key."""
    may_open: bool = False
    """Whether a setting would let it through: `origin` for a key, and `stringify` for a value."""


class Times(NamedTuple):
    """How often a fault was seen."""

    calls: int = 0
    alone: int = 0
    """The refused calls that had nothing else wrong."""
    seen: int = 0
    """The Unix time of the last one, if it is known."""

    def plus(self, other: "Times") -> "Times":
        return Times(self.calls + other.calls, self.alone + other.alone, max(self.seen, other.seen))
