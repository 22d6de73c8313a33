"""The cascade, in order."""

from collections.abc import Callable
from types import ModuleType
from typing import NamedTuple

from . import (
    containers,
    donors,
    envelopes,
    fields,
    keys,
    leaks,
    near_miss,
    outcome,
    parse,
    parse_rules,
    scalars,
    shapes,
    strict_keys,
    tool_name,
    values,
)
from .rules import CATALOGUE, Rule
from .site import Run, Site


class Step(NamedTuple):
    title: str
    modules: tuple[ModuleType, ...]
    """Where its rules and codes are defined."""
    opens: Callable[[Run], None] | None = None
    """Runs once a call."""
    rewrites: Callable[[Site], bool] | None = None
    """Runs at every place, again and again until no step changes the value there."""
    checks: Callable[[Site], None] | None = None
    """Runs at every place, after the rewrites."""


STEPS = (
    Step("Tool name", (tool_name,), opens=tool_name.resolve),
    Step("Parse", (parse_rules,), opens=parse.parse),
    Step("Leaked markup", (leaks,), rewrites=leaks.rewrite),
    Step("Keys", (keys, envelopes, shapes, near_miss), rewrites=keys.rewrite, checks=near_miss.check),
    Step("The tool's own entry", (fields,), rewrites=fields.rewrite),
    Step("Values", (scalars, containers, values), rewrites=values.rewrite),
    Step("Strict keys", (strict_keys,), checks=strict_keys.check),
    Step("Donors", (donors,), rewrites=donors.adopt, checks=donors.check),
    Step("Outcome", (outcome,), checks=outcome.check),
)

STEP_OF = {
    name: number
    for number, step in enumerate(STEPS)
    for module in step.modules
    for name, item in CATALOGUE.items()
    if item.__module__ == module.__name__
}
"""The step of every rule and code, in the cascade's order."""

MAY_BE_DISABLED = frozenset(name for name in STEP_OF if issubclass(CATALOGUE[name], Rule)) | {
    near_miss.NearMissKey.name
}
