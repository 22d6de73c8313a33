"""Where each value of a document stands."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from .document import read_document

_TOKEN = re.compile(
    r"""//[^\n\r\u2028\u2029]*+|/\*.*?\*/|"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|[\[\]{}]|[^\s\ufeff\[\]{},:/"']++""",
    re.DOTALL,
)


class Span(NamedTuple):
    """Offsets in the text."""

    start: int
    end: int


@dataclass
class Spot:
    value: Span
    key: Span | None = None
    children: "dict[str | int, Spot]" = field(default_factory=dict)

    def find(self, path: tuple[str | int, ...]) -> "Spot":
        """The spot at `path`, or the nearest one above it."""
        spot = self
        for step in path:
            if step not in spot.children:
                break
            spot = spot.children[step]
        return spot

    @property
    def head(self) -> Span:
        """What to underline: the key, else a scalar, else an opening bracket."""
        return self.key or (Span(self.value.start, self.value.start + 1) if self.children else self.value)


def outline(text: str) -> Spot:
    """`text` must be one that `read_document` accepts."""
    top = Spot(Span(0, 0))
    open_spots = [top]
    key: re.Match[str] | None = None
    for token in _TOKEN.finditer(text):
        char, parent = text[token.start()], open_spots[-1]
        if char == "/":
            continue
        if char in "]}":
            open_spots.pop().value = Span(parent.value.start, token.end())
        elif key is None and parent is not top and text[parent.value.start] == "{":
            key = token
        else:
            spot = Spot(Span(*token.span()), Span(*key.span()) if key else None)
            parent.children[_name(key[0]) if key else len(parent.children)] = spot
            key = None
            if char in "[{":
                open_spots.append(spot)
    return top.children.get(0, top)


def _name(token: str) -> str:
    if "\\" in token:
        return str(next(iter(read_document(f"{{{token}: 0}}"))))
    return token[1:-1] if token[0] in "\"'" else token
