"""Rules and codes. One class holds all there is to know of each: its reference entry, its traits and its logic.

The examples in the docstrings call the tools in docs/examples/tools.json, and the tests run them.
"""

from __future__ import annotations

from typing import ClassVar, Literal

from ...policy.posture import Posture

# Triggers, to be joined with |. A call in which none holds is clean, and is answered without a walk.
INVALID = 1
"""The value fails its schema."""
UNKNOWN_KEY = 2
"""The value is an object with a key that the schema does not declare."""
SUSPECT_MEMBER = 4
"""The value is an object with a member that some rule `suspects`."""
LISTED_FIELD = 8
"""The tool's own entry lists fields."""
AT_ROOT = 16
"""The value is the arguments themselves. This alone is no reason to walk a call."""
ANY_TRIGGER = 31

Handling = Literal["block", "pass", "ask"]
"""What a host does with a refusal: stop the call, hand it on as written, or ask the model once."""

DEFINED: list[type[Item]] = []
"""Filled as the steps' modules are imported."""


class Item:
    """What rules and codes have in common. A base class for a family of them has an empty name.

    The engine calls whichever of these methods a class has:

    - `rewrite(site) -> Effects`, at each place before its members are visited, and again after every Rewrite there.
    - `check(site) -> Effects`, at each place after its members have been visited. It yields only Problems.
    - `suspects(key, value) -> bool`: whether a string or an array is worth a look even if it is valid. Keep it quick.
    """

    name: ClassVar[str]
    posture: ClassVar[Posture]
    """The lowest that runs it."""
    may_be_disabled: ClassVar[bool]
    when: ClassVar[int]
    """The engine calls `rewrite` and `check` only where one of these triggers holds."""

    def __init_subclass__(cls, name: str = "") -> None:
        cls.name = name
        if vars(cls).keys() & {"rewrite", "check"}:
            require(cls, "when")
        if "suspects" in vars(cls) and not cls.when & SUSPECT_MEMBER:
            raise TypeError(f"{cls.__name__} suspects members, so its `when` needs SUSPECT_MEMBER")
        DEFINED.append(cls)

    @classmethod
    def is_allowed(cls, posture: Posture, disabled: frozenset[str]) -> bool:
        return cls.posture <= posture and cls.name not in disabled


class Rule(Item):
    """A repair. It has a `rewrite` of its own, or its family's base class has one that asks each member."""

    posture = Posture.STANDARD
    may_be_disabled = True
    claims_keys: ClassVar[bool]
    """Whether it moves an unknown key's value to a property. A branch of a union that can do so is a reading of
    the call, even if another branch takes the call as it is by ignoring that key."""
    moves: ClassVar[bool] = True
    """Whether a value ends up under another key, or the call at another tool, where a host's hooks did not see it."""
    supplies_value: ClassVar[bool] = False
    """Whether it sets a property that the model did not send."""

    def __init_subclass__(cls, name: str = "") -> None:
        if name:
            require(cls, "claims_keys")
        super().__init_subclass__(name)


class Code(Item):
    """A kind of problem. It has a `check`, unless only rules or the engine report it."""

    posture = Posture.OFF
    may_be_disabled = False
    summary: ClassVar[str]
    """What the tool's author is told. It may name only the `{place}`."""
    is_doubt: ClassVar[bool]
    """Whether it means "this may be what was meant", as opposed to "this is wrong". A branch of a union that has
    only doubts stays a reading of the call, so the call is refused and does not slip into another branch."""
    handling: ClassVar[Handling]
    """That of its problems, unless one says otherwise. `engine/handling.py` then weighs it against the whole call."""
    is_warning: ClassVar[bool] = False
    """Whether the call runs all the same."""
    refuses_if_alone: ClassVar[bool] = False
    """Whether it refuses only a call that has no other problem. Until then it picks no branch of a union."""
    reported_as: ClassVar[type[Code] | None] = None
    """For a check whose problems have another code. Its own name is for `disable`."""

    def __init_subclass__(cls, name: str = "") -> None:
        if name:
            require(cls, "summary", "is_doubt", "handling")
        super().__init_subclass__(name)


def require(cls: type, *traits: str) -> None:
    """For traits that have no safe default: a class that leaves one out cannot be imported."""
    if missing := [trait for trait in traits if not hasattr(cls, trait)]:
        raise TypeError(f"{cls.__name__} must set {' and '.join(missing)}")
