"""What every lint shares. A class's docstring is its entry in the reference, and the tests run its example."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

from ..syntax.values import Json, Where, dumps
from ..syntax.words import clip
from .finding import Edit, Finding, Fix, Severity

_MAX_SHOWN = 60


class Lint:
    name: ClassVar[str]
    severity: ClassVar[Severity]
    summed_up: ClassVar[str | None] = None
    """For a hint that whole servers' tools get: what to say once, after "12 tools", in place of saying it of each."""

    def __init_subclass__(cls, name: str, severity: Severity) -> None:
        cls.name, cls.severity = name, severity

    @classmethod
    def at_value(cls, where: Where, message: str, fix: Fix | None = None) -> Finding:
        return Finding(cls.name, cls.severity, message, where, False, fix)

    @classmethod
    def at_key(cls, where: Where, message: str, fix: Fix | None = None) -> Finding:
        """An item of a list has no key, and so is underlined itself."""
        return Finding(cls.name, cls.severity, message, where, bool(where) and isinstance(where[-1], str), fix)


def setting_to(title: str, where: Where, value: Json) -> Fix:
    return Fix(title, (Edit("set", where, value),))


def removing(title: str, places: Iterable[Where]) -> Fix:
    return Fix(title, tuple(Edit("remove", where) for where in places))


def renaming(where: Where, key: str) -> Fix:
    return Fix(f"Change to {show(key)}", (Edit("rename", where, key),))


def safe(fix: Fix, condition: bool = True) -> Fix:
    return fix._replace(is_safe=condition)


def show(value: Json) -> str:
    return clip(dumps(value), _MAX_SHOWN)


def listed(values: Sequence[Json], word: str = "and", most: int = 5) -> str:
    shown = [show(value) for value in values[:most]]
    if len(values) > most:
        shown.append(f"{len(values) - most:,} more")
    return f" {word} ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def sentence(clause: str) -> str:
    return clause[:1].upper() + clause[1:] + "."
