"""Where each value of a document stands."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from .patterns import regex
from .reader import Options, read_value
from .values import Where

_COMMENT = r"//[^\n\r\u2028\u2029]*+|/\*.*?\*/"
_STRING = r'"(?:[^"\\]++|\\.)*+"' + r"|'(?:[^'\\]++|\\.)*+'"
_UP_TO_BRACKET = regex(rf"""(?:[^"'/\[\]{{}}]++|{_STRING}|{_COMMENT})*+([\[\]{{}}]|\Z)""", re.DOTALL)
_UP_TO_TOKEN = regex(rf"""(?:[\s\ufeff,:]++|{_COMMENT})*+({_STRING}|[\[{{]|[^\s\ufeff\[\]{{}},:/"']++)""", re.DOTALL)


class Span(NamedTuple):
    """Offsets in the text."""

    start: int
    end: int


class Spot:
    """One value. Those inside it are placed only when asked for, since an edit looks at few of them."""

    def __init__(self, text: str, ends: dict[int, int], token: re.Match[str], key: Span | None = None) -> None:
        self._text, self._ends = text, ends
        self.value = Span(token.start(1), ends.get(token.start(1), token.end()))
        self.key = key
        self._children: dict[str | int, Spot] | None = None

    @property
    def children(self) -> "dict[str | int, Spot]":
        if self._children is None:
            self._children = dict(self._members()) if self.value.start in self._ends else {}
        return self._children

    def _members(self) -> "Iterator[tuple[str | int, Spot]]":
        text, at = self._text, self.value.start + 1
        is_object = text[self.value.start] == "{"
        for index in itertools.count():
            key = _UP_TO_TOKEN.match(text, at) if is_object else None
            token = _UP_TO_TOKEN.match(text, key.end() if key else at)
            if token is None:
                return
            spot = Spot(text, self._ends, token, key and Span(*key.span(1)))
            yield _name(key[1]) if key else index, spot
            at = spot.value.end

    def find(self, path: Where) -> "Spot":
        """The spot at `path`, or the nearest one above it."""
        spot = self
        for step in path:
            if step not in spot.children:
                break
            spot = spot.children[step]
        return spot

    def underline(self, *, on_key: bool) -> Span:
        """The key or the value, though a whole object or array is too much."""
        return self.head if on_key or self.children else self.value

    @property
    def head(self) -> Span:
        """What to underline: the key, else a scalar, else an opening bracket."""
        return self.key or (Span(self.value.start, self.value.start + 1) if self.children else self.value)


def outline(text: str) -> Spot:
    """`text` must be valid JSON5."""
    ends, opened = {}, []
    for match in _UP_TO_BRACKET.finditer(text):
        if match[1] in ("[", "{"):
            opened.append(match.start(1))
        elif opened and match[1]:
            ends[opened.pop()] = match.end()
    token = _UP_TO_TOKEN.match(text)
    assert token
    return Spot(text, ends, token)


def _name(token: str) -> str:
    if "\\" in token:
        return str(next(iter(read_value(f"{{{token}: 0}}", 0, Options(document=True)).value)))
    return token[1:-1] if token[0] in "\"'" else token
