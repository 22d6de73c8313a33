"""What a rule looks at: one value, at one place in the call, under one schema."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Protocol

from msgspec import Struct

from ...schema.cached import cached
from ...schema.node import Node
from ...syntax.names import fold
from ...syntax.values import Json
from .effects import Attempt, Change, Problem, Settle, Trace
from .place import Place
from .rule import Code, Handling, Item
from .rulebook import Rulebook
from .run import Run


class Walker(Protocol):
    """The engine, as far as a site needs it."""

    run: Run
    rules: Rulebook

    def visit(self, site: Site) -> bool: ...


class Branching(Struct, frozen=True):
    """What the other branches of a union mean for the one being tried. Rules see it only through Site's methods."""

    whole: Node
    declared: frozenset[str] = frozenset()
    """By any branch that the value may belong to."""
    required: frozenset[str] | None = None
    """By all of them, if there are several."""


class Site:
    """Rules only read it. The engine updates it from the effects that they yield."""

    branching: Branching | None = None
    is_reading = False
    """The value stands in for one that failed, as 5 for "5". It gets no stand-in of its own, or guesses would chain."""
    changes: tuple[Change, ...] = ()
    """Made by rewrites at this very place."""

    def __init__(
        self, walk: Walker, value: Json, node: Node, place: Place, parent: Site | None, trace: Trace, valid: bool
    ) -> None:
        self.walk = walk
        self.value = value
        self.node = node
        self.place = place
        self.parent = parent
        self.trace = trace
        self.valid = valid
        self.covered: set[str] = set()
        """Keys and properties that a problem already accounts for."""

    @property
    def run(self) -> Run:
        return self.walk.run

    def allows(self, item: type[Item]) -> bool:
        return item in self.walk.rules.allowed

    @property
    def whole(self) -> Node:
        """All that this place takes. `node` may be just one branch of it."""
        return self.branching.whole if self.branching else self.node

    @property
    def rival_keys(self) -> frozenset[str]:
        """Keys that some branch of the union declares. They are not misspellings in the other branches."""
        return self.branching.declared if self.branching else frozenset()

    def would_pick_a_branch(self, name: str) -> bool:
        """Whether supplying this required property would decide between the branches of a union."""
        required = self.branching.required if self.branching else None
        return required is not None and name not in required

    def at(self, key: str) -> Place:
        """The place of one of this object's keys."""
        return self.place.inside(key, self.node)

    def unknown_keys(self) -> list[str]:
        """Those that no problem covers yet."""
        keys = self.node.unknown_keys(self.value) if type(self.value) is dict else []
        if keys and (self.covered or self.branching):
            return [key for key in keys if key not in self.covered and key not in self.rival_keys]
        return keys

    def movable_keys(self) -> list[str]:
        """The unknown keys that a rule may rename or move. One that starts with `__` is a harness's own."""
        return [key for key in self.unknown_keys() if not key.startswith("__")]

    def missing(self) -> list[str]:
        """The required properties that are absent, and that no problem covers yet."""
        return [name for name in self.node.required if name not in self.value and name not in self.covered]

    def lacks(self, name: str) -> bool:
        return self.value.get(name) is None

    def is_vacant(self, name: str) -> bool:
        """Whether a value may move in. A null that the schema takes may mean "clear it", and so is not vacant."""
        return name not in self.value or (self.value[name] is None and not self.node.child(name).accepts(None))

    @cached
    def absent_around(self) -> dict[str, Place]:
        """The properties that the model left out here and in the enclosing objects, by their folded names."""
        outer = self.parent.absent_around if self.parent else {}
        if type(self.value) is not dict:
            return outer
        supplied = {change.place.key for change in self.changes if change.rule.supplies_value}
        names = (name for name in self.node.properties if self.lacks(name) or name in supplied)
        return {**outer, **{fold(name): self.at(name) for name in names}}

    def renamed(self, names: dict[str, str]) -> dict[str, Json]:
        """This object with its keys renamed. Each new name is absent or holds null, which is replaced."""
        taken = set(names.values())
        return {names.get(key, key): item for key, item in self.value.items() if key not in taken}

    def problem(
        self,
        code: type[Code],
        place: Place,
        message: str,
        hint: str = "",
        *,
        near: Sequence[str] = (),
        covers: Collection[str] = (),
        keyword: str = "",
        meant: str = "",
        handling: Handling | None = None,
    ) -> Problem:
        owner = self if type(self.value) is dict and place is not self.place else self.parent or self
        near = tuple(near[:8])
        return Problem(code, place, message, hint, owner.node, near, covers, owner.value, keyword, meant, handling)

    def give_up(self, problem: Problem) -> Settle:
        """Keep the value as it is, with this as its only further problem."""
        return Settle(self.value, self.valid, Trace(problems=[problem]))

    def trial(self, value: Json, node: Node | None = None, *, is_reading: bool = False) -> Site:
        """This place as if it held `value`, perhaps under another schema. What is found there stays there."""
        node = node or self.node
        trial = Site(self.walk, value, node, self.place, self.parent, Trace(), node.accepts(value))
        trial.branching = self.branching or (None if node is self.node else Branching(self.node))
        trial.is_reading = is_reading
        return trial

    def attempt(self) -> Attempt:
        """Run the cascade on this trial."""
        was_settled = self.walk.visit(self)
        return Attempt(self.value, self.valid, self.trace, self.node, was_settled)
