"""Every yes or no about a value comes from here."""

from typing import NamedTuple

from ..syntax.values import Json
from .bounded.budget import CURRENT, NO_BUDGET, Budget
from .bounded.native import Verdict as Verdict
from .bounded.stepwise import Stepwise
from .keywords import DEFS, LISTS_OF_SCHEMAS, MAPS_OF_SCHEMAS, ONE_SCHEMA, SET_ASIDE, TESTS, TEXT_LIMITS, subschemas

_RELAXED = "relaxed"
_UNTIMED_SHARE = 10
"""A verdict that takes a tenth of a slice at the very worst is not worth timing."""


class Leeway(NamedTuple):
    """What of a schema is set aside."""

    opened: bool = False
    """`additionalProperties: false`."""
    leaves_text_limits: bool = False
    """`pattern`, `minLength` and `maxLength`."""


NO_LEEWAY = Leeway()


def compile_verdict(schema: dict[str, Json], defs: dict[str, Json], leeway: Leeway = NO_LEEWAY) -> Verdict:
    """`schema` and `defs` are in normal form. Raises ToolError, and the verdict may raise TooSlow."""
    document = _with_defs(_relax(schema, leeway) if any(leeway) else schema, defs, leeway)
    stepwise, current = Stepwise(document), CURRENT.get
    whole = stepwise.piece(document)
    most, untimed = whole.most, whole.most // _UNTIMED_SHARE
    accepts = whole.accepts if most else None

    def verdict(value: Json) -> bool:
        budget = current()
        if budget is NO_BUDGET:
            budget = Budget(value)
        if accepts and (budget.size <= most or budget.size_of(value) <= untimed):
            return accepts(value)
        return budget.spend_on(stepwise.accepts, value)

    return verdict


def _with_defs(schema: Json, defs: dict[str, Json], leeway: Leeway) -> Json:
    """`schema` with just the definitions that it reaches."""
    reached: dict[str, Json] = {}
    waiting = [schema] if defs else []
    while waiting:
        part = waiting.pop()
        waiting.extend(subschemas(part))
        if isinstance(part, dict) and "$ref" in part and (name := part["$ref"].removeprefix(DEFS)) not in reached:
            reached[name] = defs[name] if name in defs else _relax(defs[name.removeprefix(_RELAXED)], leeway)
            waiting.append(reached[name])
    return {**schema, "$defs": reached} if reached else schema


def _relax(schema: Json, leeway: Leeway) -> Json:
    if not isinstance(schema, dict):
        return schema
    relaxed = {}
    for keyword, value in schema.items():
        if leeway.opened and keyword == "additionalProperties" and value is False:
            continue
        if leeway.leaves_text_limits and keyword in TEXT_LIMITS:
            continue
        if keyword == "$ref":
            value = DEFS + _RELAXED + value.removeprefix(DEFS)
        elif keyword in ONE_SCHEMA and keyword not in TESTS:  # relaxed, they would reject values that were valid
            value = _relax(value, leeway)
        elif keyword in LISTS_OF_SCHEMAS:
            value = [_relax(item, leeway) for item in value]
        elif keyword in MAPS_OF_SCHEMAS:
            value = {name: _relax(item, leeway) for name, item in value.items()}
        relaxed[keyword] = value
    if "oneOf" in relaxed:
        # What is set aside may be all that tells the branches apart.
        written, branches = schema["oneOf"], relaxed.pop("oneOf")
        ways: list[Json] = [{"oneOf": written}, {"oneOf": branches}]
        if leeway.leaves_text_limits:
            mark = {"$comment": SET_ASIDE}
            ways = [{"oneOf": written, **mark}, {"anyOf": branches, "not": {"anyOf": written, **mark}}]
        relaxed["allOf"] = [*relaxed.get("allOf", []), {"anyOf": ways}]
    return relaxed
