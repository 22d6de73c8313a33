"""What is being typed at one place in a document that need not be whole."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from .outline import Span
from .values import Where

_TOKEN = re.compile(
    r"""//[^\n\r]*+|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n\r]++|\\.)*+"?|'(?:[^'\\\n\r]++|\\.)*+'?|[\[\]{},:]|[^\s\[\]{},:/"']++""",
    re.DOTALL,
)
_MAX_DEPTH = 256


class Cursor(NamedTuple):
    where: Where
    """Of the value being typed, or of the object whose key is."""
    in_key: bool
    word: Span
    """What has been typed of it, quotes included."""
    keys: dict[Where, list[str]]
    """The other keys of each object in the document."""


@dataclass
class _Open:
    where: Where
    is_object: bool
    step: str | int = 0
    wants_key: bool = False

    @property
    def inner(self) -> Where:
        return self.where if self.wants_key else (*self.where, self.step)


def cursor_at(text: str, offset: int) -> Cursor | None:
    """None inside a comment, and outside every bracket."""
    stack: list[_Open] = []
    keys: dict[Where, list[str]] = {}
    found: list[Cursor | None] = []

    def note(word: Span) -> None:
        found.append(Cursor(stack[-1].inner, stack[-1].wants_key, word, keys) if stack else None)

    for token in _TOKEN.finditer(text):
        word, (start, end) = token[0], token.span()
        is_mark = word in "[]{},:"
        is_here = not found and not is_mark and start <= offset <= end
        if is_here and word[0] == "/":
            found.append(None)
        elif is_here or (not found and offset <= start):
            note(Span(start, end) if is_here else Span(offset, offset))
        top = stack[-1] if stack else None
        if word in ("[", "{") and len(stack) < _MAX_DEPTH:
            stack.append(_Open(top.inner if top else (), word == "{", wants_key=word == "{"))
        elif top is None or word[0] == "/":
            continue
        elif word in ("]", "}"):
            stack.pop()
        elif word == ",":
            top.wants_key = top.is_object
            top.step = top.step + 1 if isinstance(top.step, int) else 0
        elif word == ":":
            top.wants_key = False
        elif top.wants_key:
            top.step = word.strip("\"'")
            keys.setdefault(top.where, []).extend([] if is_here else [top.step])
    if not found:
        note(Span(offset, offset))
    return found[0]
