"""Where the engine gives up on a whole call."""

from ...syntax.errors import MAX_DEPTH
from ..core.effects import Problem
from ..core.place import ROOT, Place
from ..core.rule import Code
from ..steps.s1_parse.codes import TooLarge


class GiveUp(Exception):
    """The call is refused with this problem alone. Steps never raise it."""

    def __init__(self, code: type[Code], message: str, hint: str = "", place: Place = ROOT) -> None:
        self.problem = Problem(code, place, message, hint)


def too_deep() -> GiveUp:
    return GiveUp(TooLarge, f"The arguments are nested deeper than the limit of {MAX_DEPTH} levels.")


def too_much_work(place: Place, reason: str) -> GiveUp:
    return GiveUp(TooLarge, f"{place.label} {reason}.", "Send values that match the schema exactly.", place)
