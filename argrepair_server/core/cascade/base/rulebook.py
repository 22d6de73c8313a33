"""The rules and codes that may run on a call, sorted by what the engine asks for."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from ...policy.posture import Posture
from .rule import ANY_TRIGGER, Item

T = TypeVar("T", bound=Item)


class Rulebook:
    def __init__(self, items: Sequence[type[Item]], posture: Posture, disabled: frozenset[str]) -> None:
        """`items` are in the cascade's order, the base classes of families among them."""
        named = [item for item in items if item.name and item.is_allowed(posture, disabled)]
        self._members: dict[type, Any] = {
            family: tuple(item for item in named if issubclass(item, family)) for family in items if not family.name
        }
        running = [item for item in items if item in named or self._members.get(item)]
        self.allowed = frozenset(named)
        self.rewrites = _by_triggers(running, "rewrite")
        self.checks = _by_triggers(running, "check")

    def members(self, family: type[T]) -> tuple[type[T], ...]:
        """Those that are allowed, in order."""
        members: tuple[type[T], ...] = self._members[family]
        return members


def methods(items: Iterable[type[Item]], name: str) -> tuple[Callable[..., Any], ...]:
    """The method of this name, from each item that defines one itself."""
    return tuple(getattr(item, name) for item in items if name in vars(item))


def _by_triggers(items: list[type[Item]], method: str) -> list[tuple[Callable[..., Any], ...]]:
    """For each combination of triggers, the methods to call."""
    owners = [item for item in items if method in vars(item)]
    return [methods((item for item in owners if item.when & held), method) for held in range(ANY_TRIGGER + 1)]
