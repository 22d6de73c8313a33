"""A tool's counted faults, for a hover."""

from collections.abc import Callable

from ..authoring.report.fault import Fault
from .client.markup import Markup

_MAX_FAULTS = 12


def is_at(fault: Fault, place: object, place_of: Callable[[str], object]) -> bool:
    """Whether it is of the property there, of a key that stands for it, or of an undeclared key in its object."""
    return any(place_of(path) == place for path in fault.paths)


def of_faults(markup: Markup, faults: list[Fault]) -> str:
    rest = [f"And {len(faults) - _MAX_FAULTS:,} more, which argrepair stats lists."] * (len(faults) > _MAX_FAULTS)
    return markup.items([*map(str, faults[:_MAX_FAULTS]), *rest])
