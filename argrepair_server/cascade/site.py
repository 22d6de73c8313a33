"""What the steps work on: one call, and one value at one place in it."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from msgspec import Struct, field

from ..policy.policy import Configured, Policy
from ..schema.node import Node
from ..syntax.names import fold
from ..syntax.strict import LongString
from ..syntax.values import Json
from .place import ROOT, Place
from .result import Call
from .rules import Code, Rule
from .toolbox import Toolbox

MAX_FINDINGS = 200
"""Problems past this many add nothing to a refusal, and neither do hints."""


class Change(Struct, frozen=True):
    rule: type[Rule]
    place: Place
    message: str
    hint: str


class Flaw(Struct, frozen=True):
    code: type[Code]
    place: Place
    message: str
    hint: str = ""
    node: Node | None = None
    """The object whose parameters the model should be shown."""
    near: tuple[str, ...] = ()
    """For a missing property, the unknown keys beside it; for an unknown key, the missing properties."""


class Findings(Struct):
    changes: list[Change] = field(default_factory=list)
    flaws: list[Flaw] = field(default_factory=list)
    passed: list[Flaw] = field(default_factory=list)
    """Unknown keys that go through to the tool."""

    def add(self, other: Findings) -> None:
        self.changes += other.changes
        self.flaws += other.flaws
        self.passed += other.passed


class Refused(Exception):
    """The call cannot go on to the next step."""

    def __init__(self, code: type[Code], message: str, hint: str = "", place: Place = ROOT) -> None:
        self.flaw = Flaw(code, place, message, hint)


class Run:
    """One call on its way through the cascade. Step 0 sets `tool` and `policy`, and step 1 `value`."""

    tool: Configured
    policy: Policy
    value: dict[str, Json]
    leaked: Sequence[tuple[str, Json]] = ()
    """Arguments that came in the tool's name."""
    long_string: LongString | None = None
    # Each walk sets these three anew.
    without: frozenset[str] = frozenset()
    """Rules that this pass leaves out."""
    memo: dict[object, tuple[Json, Site]]
    trials: dict[str, int]

    def __init__(self, call: Call, toolbox: Toolbox, mend: Callable[[Site], None]) -> None:
        self.call = call
        self.toolbox = toolbox
        self.mend = mend
        self.found = Findings()

    def allows(self, rule: type[Rule]) -> bool:
        return rule.is_allowed(self.policy) and rule.name not in self.without


class Site:
    """Steps never change a value in place: they call `replace`."""

    outer: Node
    """The whole of what the place takes, where `node` is one branch of it."""
    known: frozenset[str] = frozenset()
    """Keys that another branch declares."""
    fillable: frozenset[str] | None = None
    """While several branches are in play, the properties that all of them require."""
    filled: frozenset[str] = frozenset()
    """Properties that hold a default, and so were absent as sent."""
    hoisted: str | None = None
    """The array that was built from this object's own keys."""
    final = False
    """The value is itself another reading, and gets no further one."""
    done = False
    _absent: dict[str, Place] | None = None

    def __init__(
        self, run: Run, value: Json, node: Node, place: Place, parent: Site | None, found: Findings, valid: bool
    ) -> None:
        self.run = run
        self.value = value
        self.node = node
        self.place = place
        self.parent = parent
        self.found = found
        self.valid = valid
        self.outer = node
        self.handled: set[str] = set()
        """Keys and properties that already have their problem."""

    @property
    def types(self) -> frozenset[str]:
        return self.outer.types

    def replace(self, value: Json) -> None:
        self.value = value
        self.valid = self.node.accepts(value)

    def rename(self, names: dict[str, str]) -> None:
        """Each new name is absent or holds null, which the renamed value replaces."""
        taken = set(names.values())
        self.replace({names.get(key, key): item for key, item in self.value.items() if key not in taken})

    def at(self, key: str) -> Place:
        """The place of one of this object's keys."""
        if key in self.node.properties:
            return Place(self.place, key, "declared")
        return Place(self.place, key, "unknown" if self.node.unknown_keys({key: None}) else "data")

    def unknown_keys(self) -> list[str]:
        """Those that no step has dealt with."""
        if type(self.value) is not dict:
            return []
        keys = self.node.unknown_keys(self.value)
        return keys and [key for key in keys if key not in self.handled and key not in self.known]

    def lacks(self, name: str) -> bool:
        return self.value.get(name) is None

    def is_vacant(self, name: str) -> bool:
        """Whether a value may move in. A null that the schema takes may mean "clear it"."""
        return name not in self.value or (self.value[name] is None and not self.node.child(name).accepts(None))

    def missing(self) -> list[str]:
        return [name for name in self.node.required if name not in self.value and name not in self.handled]

    def absent_around(self) -> dict[str, Place]:
        """The absent properties of this value and of those that enclose it, by their folded names."""
        if self._absent is None:
            self._absent = self.parent.absent_around() if self.parent else {}
            if type(self.value) is dict:
                own = {
                    fold(name): self.at(name)
                    for name in self.node.properties
                    if self.lacks(name) or name in self.filled
                }
                self._absent = {**self._absent, **own}
        return self._absent

    def change(self, rule: type[Rule], place: Place, message: str, hint: str) -> None:
        self.found.changes.append(Change(rule, place, message, hint))

    def refuse(self, code: type[Code], place: Place, message: str, hint: str = "", near: Sequence[str] = ()) -> None:
        around = self if type(self.value) is dict and place is not self.place else self.parent
        self.found.flaws.append(Flaw(code, place, message, hint, around.node if around else self.node, tuple(near[:8])))

    def trial(self, value: Json, node: Node) -> Site:
        """This place as if it held `value` under `node`. Nothing found there is recorded until `adopt`."""
        trial = Site(self.run, value, node, self.place, self.parent, Findings(), node.accepts(value))
        trial.outer, trial.known, trial.fillable = self.outer, self.known, self.fillable
        return trial

    def adopt(self, trial: Site) -> None:
        self.found.add(trial.found)
        self.value, self.valid, self.done = trial.value, trial.valid, True
