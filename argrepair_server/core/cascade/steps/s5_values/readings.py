"""Other readings of a value that fails its schema. One is taken only if it is the only one that fits."""

from collections.abc import Iterable
from typing import ClassVar

from ....schema.describe import expected, show
from ....schema.node import ALL_TYPES, Node
from ....syntax.errors import ReadError
from ....syntax.values import Json, dumps, same
from ....syntax.words import clip
from ...base.effects import Attempt, Change, Effects, Rewrite, Settle
from ...base.place import Place
from ...base.rule import INVALID, Code, Rule
from ...base.site import Site
from ..s1_parse.codes import READ_CODES, explain
from ..s8_outcome.invalid import Invalid

_FORMS: dict[type, str] = {
    dict: "a JSON object",
    list: "a JSON array",
    str: "a string",
    bool: "true or false, without quotes",
    type(None): "null, without quotes",
}


class Reading(Rule):
    """The family of rules that offer another value in place of an invalid one."""

    when = INVALID
    claims_keys = False
    moves = False
    gives: ClassVar[frozenset[str]] = ALL_TYPES
    """It is asked only where the schema takes one of these types."""
    is_last_resort: ClassVar[bool] = False
    """Whether it is asked only when no other reading is valid."""
    may_be_read_again: ClassVar[bool] = False
    """Whether a scalar that it gives may get a reading in turn, as in ["5"] to "5" to 5."""
    caveat: ClassVar[str] = ""

    @staticmethod
    def readings(site: Site) -> Iterable[Json]:
        """Values to try, or Rewrites where reading took changes of its own. May raise a ReadError."""
        raise NotImplementedError

    @staticmethod
    def explains_failure(value: Json) -> bool:
        """Whether the problems of this reading, if it fails too, help the model more than "wrong type" would."""
        return True

    @classmethod
    def rewrite(cls, site: Site) -> Effects:
        # An object where one belongs is repaired member by member.
        if site.is_reading or (type(site.value) is dict and "object" in site.node.types):
            return
        tried: list[tuple[type[Reading], Attempt]] = []
        unreadable = None
        for rule in _rules_for(site):
            if rule.is_last_resort and any(attempt.valid for _, attempt in tried):
                continue
            try:
                for reading in rule.readings(site):
                    attempt = _attempt(site, rule, reading)
                    # Text that was only parsed holds the model's strings as it wrote them.
                    if type(reading) is Rewrite or not attempt.valid or _meets_text_limits(site.node, attempt.value):
                        tried.append((rule, attempt))
            except ReadError as error:
                unreadable = error
        fitting = distinct([attempt for _, attempt in tried if attempt.succeeded])
        if fitting:
            yield fitting[0] if len(fitting) == 1 else several_readings(site, fitting)
        elif len(tried) == 1 and tried[0][0].explains_failure(tried[0][1].value):
            yield tried[0][1]
        elif unreadable and "string" not in site.whole.types:
            yield _unreadable_text(site, unreadable)


class AmbiguousValue(Code, name="ambiguous-value"):
    """A value could be repaired in two ways, or an empty value may have been chosen, as to clear a field.

    An empty value among absent properties is left out if its property has `default: null`, or its tool `readOnlyHint`.

    Before: {"path": "a.md", "limit": null}
    """

    summary = "The value of {place} has more than one reading."
    is_doubt = True
    handling = "pass"


def _rules_for(site: Site) -> list[type[Reading]]:
    return [rule for rule in site.walk.rules.members(Reading) if not rule.gives.isdisjoint(site.node.types)]


def _meets_text_limits(node: Node, value: Json) -> bool:
    """Whether a valid value also meets its `format` and the limits that are left to the tool. Both bind a repair."""
    return (not node.graph.leaves_text_limits or node.accepts_with_text_limits(value)) and node.meets_format(value)


def _attempt(site: Site, rule: type[Reading], reading: Json) -> Attempt:
    value, changes = (reading.value, reading.changes) if type(reading) is Rewrite else (reading, ())
    attempt = site.trial(value, is_reading=type(value) not in (dict, list) and not rule.may_be_read_again).attempt()
    attempt.trace.changes[:0] = [_change_for(site, rule, value), *changes]
    return attempt


def _change_for(site: Site, rule: type[Reading], value: Json) -> Change:
    place, is_member = site.place, site.node.members is not None
    form = f"exactly {clip(dumps(value), 60)}" if is_member else _FORMS.get(type(value), "a number, without quotes")
    message = f"Read {place.label}, {show(site.value)}, as {show(value)}."
    hint = f"{rule.caveat}Send {place.general_label} as {form}."
    is_unwrapped = type(site.value) is dict and type(value) is list and value != [site.value]
    return Change(rule, place, message, hint, moves=rule.moves or is_unwrapped)


def _unreadable_text(site: Site, error: ReadError) -> Settle:
    code = Invalid if error.code == "unparseable" else READ_CODES[error.code]
    message = explain(error, f"The JSON text in {site.place.label}", site.value)
    return site.give_up(site.problem(code, site.place, f"{message} Send {expected(site.node)}, not a string."))


def distinct(attempts: list[Attempt]) -> list[Attempt]:
    """The first few that differ in value."""
    found = attempts[:1]
    for attempt in attempts[1:]:
        if len(found) < 4 and not any(same(attempt.value, other.value) for other in found):
            found.append(attempt)
    return found


def several_readings(
    site: Site, attempts: list[Attempt], code: type[Code] = AmbiguousValue, place: Place | None = None
) -> Settle:
    options = " or ".join(clip(dumps(attempt.value), 120) for attempt in attempts)
    message = f"{site.place.label} could mean {options}. Send exactly the one that you mean."
    return site.give_up(site.problem(code, place or site.place, message))
