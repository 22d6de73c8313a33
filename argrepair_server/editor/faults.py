"""A tool's counted faults, for a hover."""

from collections.abc import Callable

from ..authoring.report.fault import Fault
from ..core.schema.references import escape
from .client.markup import Markup

_MAX_FAULTS = 12


def is_at(fault: Fault, place: object, place_of: Callable[[str], object]) -> bool:
    """Whether it is of the property there, of a key that stands for it, or of an undeclared key in its object."""
    owner = fault.path.rpartition("/")[0]
    meant = [f"{owner}/{escape(name)}" for name in (fault.alias, *fault.meant.split(" or ")) if fault.is_key and name]
    return any(place_of(path) == place for path in (fault.path, *meant))


def of_faults(markup: Markup, faults: list[Fault]) -> str:
    rest = [f"And {len(faults) - _MAX_FAULTS:,} more, which argrepair stats lists."] * (len(faults) > _MAX_FAULTS)
    return markup.items([*map(str, faults[:_MAX_FAULTS]), *rest])
