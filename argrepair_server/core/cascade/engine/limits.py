"""Where the engine gives up on a whole call."""

from ...schema.bounded.budget import Budget
from ...schema.bounded.size import CHARACTERS, size_of
from ...schema.errors import TooSlow
from ...syntax.errors import MAX_DEPTH
from ...syntax.values import Json
from ...syntax.words import clip
from ..base.effects import Problem
from ..base.place import ROOT, Place
from ..base.result import Encoded
from ..base.rule import Code
from ..base.run import Run
from ..steps.s1_parse.codes import TooLarge


class GiveUp(Exception):
    """The call is refused with this problem alone. Steps never raise it."""

    def __init__(self, code: type[Code], message: str, hint: str = "", place: Place = ROOT) -> None:
        self.problem = Problem(code, place, message, hint)


def too_deep() -> GiveUp:
    return GiveUp(TooLarge, f"The arguments are nested deeper than the limit of {MAX_DEPTH} levels.")


def too_much_work(place: Place, reason: str) -> GiveUp:
    return GiveUp(TooLarge, f"{place.label} {reason}.", "Send values that match the schema exactly.", place)


def budget_for(run: Run) -> Budget:
    """Text holds at most a value for every two characters, and so does a string that a repair decodes."""
    sent = run.call.arguments
    text = sent.text if type(sent) is Encoded else sent
    characters = len(text) if type(text) is str and not run.leaked else CHARACTERS * size_of(run.value)
    return Budget(run.value, (characters // 2 + 1) * run.tool.tool.largest_constant)


def too_slow(run: Run, error: TooSlow) -> GiveUp:
    value, pattern = error.value, error.pattern
    if pattern is None:
        message = "The arguments could not be checked against the tool's schema within the time limit."
        return GiveUp(TooLarge, message, "Send fewer or simpler values, in several calls if need be.")
    place = _place_of(value, run.value, ROOT, frozenset(run.tool.tool.property_names)) or ROOT
    what = f"The key {place.label}" if place.key is value else place.label
    message = f"{what} could not be checked against the pattern /{clip(pattern, 200)}/ within the time limit."
    return GiveUp(TooLarge, message, "Send shorter or fewer strings, and make sure that each matches.", place)


def _place_of(wanted: object, value: Json, place: Place, names: frozenset[str]) -> Place | None:
    """Where this very string is. Its schema is not asked what is declared, since that may be what is slow."""
    for key, item in value.items() if type(value) is dict else enumerate(value):
        if key is wanted or item is wanted or type(item) in (dict, list):
            inner = Place(place, key, "declared" if key in names else "data")
            if found := inner if key is wanted or item is wanted else _place_of(wanted, item, inner, names):
                return found
    return None
