"""One pattern on one string.

jsonschema-rs gets it if that is sure to be quick. Otherwise the `regex` package does, which backtracks and so may be
far slower, but frees the GIL and can be given a timeout.
"""

import contextlib
import functools
from typing import Any

from ..errors import ToolError, TooSlow
from .budget import Budget, Spare
from .cost import MAX_PARTS, NS_A_STATE, SLICE_NS
from .native import Verdict, compile_native, stand_ins
from .pattern_shape import Shape, shape_of
from .respell import respell

MAX_REPEATED = 100_000
"""The characters that a pattern's counted repeats may require, which `regex` writes out in memory."""

_FEW_STATES, _AUTOMATON_BYTES = 12, 16 << 20
"""Every combination of so few states fits in so many bytes. The engine then takes a few nanoseconds a character."""
_VERY_LONG, _MAX_SCANNED = 1 << 21, 64 << 20
"""Past the first, even that is more than a slice. The second bounds how much of it one call may do."""
_SHORT = 1000
_MOMENT_SECONDS = 0.002
_MAX_SPARE_LENGTH = 1 << 20


def _is_native(shape: Shape) -> bool:
    return not shape.backtracks and shape.parts <= MAX_PARTS


def _is_simple(shape: Shape) -> bool:
    return shape.states <= _FEW_STATES and not shape.lookaheads


@functools.lru_cache(256)
def _native(pattern: str) -> Verdict:
    return compile_native({"pattern": pattern}, _AUTOMATON_BYTES if _is_simple(shape_of(pattern)) else None)


@functools.lru_cache(256)
def _interruptible(pattern: str) -> Any:
    """None if the package cannot read it."""
    import regex  # slow to import, and seldom needed

    try:
        return regex.compile(respell(stand_ins(pattern)), regex.VERSION0, cache_pattern=False)
    except (regex.error, RecursionError, OverflowError, ValueError):
        return None


def repeats_too_much(pattern: str) -> bool:
    return shape_of(pattern).required_states > len(pattern) + MAX_REPEATED


def is_pattern(pattern: str) -> bool:
    if not _is_native(shape_of(pattern)):
        return not repeats_too_much(pattern) and _interruptible(pattern) is not None
    try:
        compile_native({"pattern": pattern})
    except ToolError:
        return False
    return True


def matches(pattern: str, text: str, budget: Budget) -> bool:
    """Raises TooSlow."""
    if budget.left() <= 0:
        raise TooSlow(text, pattern)
    if len(text) <= _SHORT:
        return _match(pattern, text, budget)
    if (pattern, text) not in budget.matches:
        budget.matches[pattern, text] = _match(pattern, text, budget)
    return budget.matches[pattern, text]


def _match(pattern: str, text: str, budget: Budget) -> bool:
    shape = shape_of(pattern)
    is_quick = shape.states * len(text) * NS_A_STATE <= SLICE_NS
    if _is_simple(shape):
        budget.scanned += len(text) if len(text) > _VERY_LONG else 0
        is_quick = len(text) <= _VERY_LONG or budget.scanned <= _MAX_SCANNED
    if is_quick and _is_native(shape):
        return _native(pattern)(text)
    # The package looks at its timeout only every few hundred steps, and one step may read the whole text.
    if (compiled := _interruptible(pattern)) and not (type(budget) is Spare and len(text) > _MAX_SPARE_LENGTH):
        subject = stand_ins(text)
        if len(text) <= _SHORT:
            # Most end in microseconds, and to get the GIL back from a busy thread would take far longer.
            with contextlib.suppress(TimeoutError):
                return compiled.search(subject, concurrent=False, timeout=_MOMENT_SECONDS) is not None
        with contextlib.suppress(TimeoutError, MemoryError):
            return compiled.search(subject, concurrent=True, timeout=max(budget.left(), 0)) is not None
    raise TooSlow(text, pattern)
