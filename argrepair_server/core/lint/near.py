"""Which known name a misspelt one was meant to be."""

from collections.abc import Iterable

from ..syntax.names import fold, one_edit_apart

_MIN_LETTERS = 4


def _is_slip(written: str, known: str) -> bool:
    """One wrong keystroke. Another first letter or another number makes another name, as in `set_x` and `get_x2`."""
    if max(len(written), len(known)) < _MIN_LETTERS or not one_edit_apart(written, known):
        return False
    starts_alike = written[0] == known[0] or written[:2] == known[1::-1]
    return starts_alike and [*filter(str.isdigit, written)] == [*filter(str.isdigit, known)]


def meant(written: str, known: Iterable[str]) -> str | None:
    """The name that differs only in case and separators, or else by a slip."""
    folded = fold(written)
    others = [(name, fold(name)) for name in known if name != written]
    same = [name for name, other in others if other == folded]
    return min(same or [name for name, other in others if _is_slip(folded, other)], default=None)
