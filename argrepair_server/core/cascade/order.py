"""The cascade, in order. Within a step, rules run in the order of these modules, and then as they are defined."""

import functools
from collections.abc import Callable
from types import ModuleType
from typing import NamedTuple

from ..policy.posture import Posture
from .base.effects import Effects
from .base.rule import DEFINED, Code, Rule
from .base.rulebook import Rulebook
from .base.run import Run
from .steps import s0_tool_name, s4_entry, s7_donors
from .steps.s1_parse import codes, read, rules
from .steps.s2_markup import parameters, special_tokens
from .steps.s3_keys import envelopes, lifting, near_miss, renames, shapes
from .steps.s5_values import absent, containers, readings, scalars
from .steps.s6_strict_keys import stray, unknown
from .steps.s8_outcome import invalid, paths


class Step(NamedTuple):
    title: str
    modules: tuple[ModuleType, ...]
    opening: Callable[[Run], Effects] | None = None
    """Runs once a call, before the walk."""


STEPS = (
    Step("Tool name", (s0_tool_name,), s0_tool_name.resolve),
    Step("Parse", (rules, codes), read.parse),
    Step("Leaked markup", (parameters, special_tokens), parameters.take_from_name),
    Step("Keys", (envelopes, renames, shapes, lifting, near_miss)),
    Step("The tool's own entry", (s4_entry,)),
    Step("Values", (scalars, containers, absent, readings)),
    Step("Strict keys", (stray, unknown)),
    Step("Donors", (s7_donors,)),
    Step("Outcome", (invalid, paths)),
)

STEP_OF = {
    item: number
    for number, step in enumerate(STEPS)
    for module in step.modules
    for item in DEFINED
    if item.__module__ == module.__name__
}
"""The step of every rule, code and family, in the cascade's order."""

RULES = {item.name: item for item in STEP_OF if item.name and issubclass(item, Rule)}
CODES = {item.name: item for item in STEP_OF if item.name and issubclass(item, Code)}
MAY_BE_DISABLED = tuple(item.name for item in STEP_OF if item.name and item.may_be_disabled)


@functools.lru_cache(maxsize=256)
def rulebook(posture: Posture, disabled: frozenset[str]) -> Rulebook:
    return Rulebook(tuple(STEP_OF), posture, disabled)
