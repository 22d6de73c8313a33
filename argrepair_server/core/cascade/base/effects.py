"""The contract for a step: it looks at a value and yields effects, and only the engine acts on them.

| Yields    | The engine                                                                                  |
| nothing   | goes on to the next rule.                                                                   |
| `Problem` | notes it and goes on, so that one refusal names all that is wrong.                          |
| `Rewrite` | takes the new value, and starts again from the first rule at this place.                    |
| `Settle`  | takes the value and whatever was found in it, and runs nothing more at this place or below. |

Before the walk there is no value to go on with, so there a Problem ends the call.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct, field

from ...schema.node import Node
from ...syntax.values import Json
from .place import Place
from .rule import Code, Handling, Rule

MAX_NOTED = 200
"""Problems past this many add nothing to a refusal, so nobody need look for more."""


class Change(Struct, frozen=True):
    """One repair, with the hint that teaches the model to do without it."""

    rule: type[Rule]
    place: Place
    message: str
    hint: str
    sent: str = ""
    """For a key that was renamed, the model's name for it."""
    moves: bool | None = None
    """Where it is not as its rule's `moves` says, as for a rename that the tool's own entry asks for."""


class Problem(Struct, frozen=True):
    """A reason to refuse the call, or a warning. The result holds its code, pointer and message."""

    code: type[Code]
    place: Place
    message: str
    hint: str = ""
    node: Node | None = None
    """The object whose parameters the model should be shown."""
    near: tuple[str, ...] = ()
    """For a missing property, the unknown keys beside it; for an unknown key, the missing properties."""
    covers: Collection[str] = ()
    """Keys and properties of the object that this accounts for. Later rules leave them alone."""
    beside: Json = None
    """The object that the problem is in. Only its keys' names and types may leave the call."""
    keyword: str = ""
    """The one of the schema that a value fails."""
    meant: str = ""
    """The property that an unknown key is close to."""
    own_handling: Handling | None = None
    """Where it is not its code's. An `ask` here is one that `confirmed` answers, however the call was written."""
    is_a_restraint: bool = False
    """Whether it is a key that the call would do more without, so that the model must not be told to drop it."""

    @property
    def handling(self) -> Handling:
        return self.own_handling or self.code.handling


class Trace(Struct):
    """What has been done and found so far."""

    changes: list[Change] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)

    def add(self, other: Trace) -> None:
        self.changes += other.changes
        self.problems += other.problems
        self.warnings += other.warnings


class Rewrite(Struct, frozen=True):
    value: Json
    """A new value. The old one is never changed."""
    changes: Sequence[Change]


class Settle(Struct, frozen=True):
    value: Json
    valid: bool
    trace: Trace


class Attempt(Settle, frozen=True):
    """What came of running the cascade on a trial. To keep it, yield it."""

    node: Node
    was_settled: bool
    """Whether a rule had the last word there, so that its message says more than a plain mismatch would."""

    @property
    def succeeded(self) -> bool:
        return self.valid and not self.trace.problems


Effects = Iterable[Problem | Rewrite | Settle]
