"""The processor time that one call may spend on its slow verdicts."""

import contextlib
import math
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from time import thread_time

from msgspec import Struct

from ...syntax.values import Json
from ..cached import cached
from ..errors import TooSlow
from .size import full_size, size_of

SECONDS = 2.0
SECONDS_FOR_SIZE = 8e-6
"""More for each unit of the call's size, so that a large call is not refused for that alone."""
SPARE_SECONDS = 0.25


class Budget(Struct, dict=True):
    value: Json = None
    """All that is to be checked."""
    size: float = math.inf
    """No value that a verdict is given will be larger, so those of a small call need not be measured."""
    scanned: int = 0
    """The characters of very long strings that jsonschema-rs has been given to match."""
    _spent: float = 0.0
    _deadline: float = 0.0
    _measured: Json = None
    _measure: int = 1

    def size_of(self, value: Json) -> int:
        """The last is remembered, since each branch of a union asks about the same value."""
        if value is not self._measured:
            self._measured, self._measure = value, size_of(value)
        return self._measure

    @cached
    def _seconds(self) -> float:
        return SECONDS + SECONDS_FOR_SIZE * full_size(self.value)

    @cached
    def matches(self) -> dict[tuple[str, str], bool]:
        """By pattern and long text. The cascade asks about one string several times."""
        return {}

    @cached
    def _spare(self) -> "Spare":
        return Spare()

    def spend_on(self, work: Callable[[Json, "Budget"], bool], value: Json) -> bool:
        self._deadline = self._seconds - self._spent + thread_time()
        try:
            return work(value, self)
        finally:
            self._spent = self._seconds - self.left()

    def left(self) -> float:
        """In seconds, during `spend_on`."""
        return self._deadline - thread_time()

    def if_quick(self, work: Callable[[Json, "Budget"], bool], value: Json) -> bool:
        """During `spend_on`, for a check that nothing depends on. It costs this budget nothing; if slow, it fails."""
        start = thread_time()
        try:
            return self._spare.spend_on(work, value)
        except TooSlow:
            return False
        finally:
            self._deadline += thread_time() - start


class Spare(Budget):
    """For what is not worth a wait, such as the text limits that are left to the tool."""

    @cached
    def _seconds(self) -> float:
        return SPARE_SECONDS


NO_BUDGET = Budget()
"""Never spent: outside a call, each verdict has a budget of its own."""
CURRENT = ContextVar("budget", default=NO_BUDGET)


@contextlib.contextmanager
def within(budget: Budget) -> Iterator[None]:
    token = CURRENT.set(budget)
    try:
        yield
    finally:
        CURRENT.reset(token)
