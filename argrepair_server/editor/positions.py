"""Offsets as LSP positions. Only \\n, \\r\\n and \\r end a line, and a column counts the editor's own units."""

import bisect
import re

from lsprotocol import types

from ..core.syntax.outline import Span

_LINE_END = re.compile(r"\r\n?|\n")
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Lines:
    def __init__(self, text: str, encoding: str) -> None:
        self._text = text
        self._codec, self._unit = _CODECS[encoding]
        self._starts = [0, *(match.end() for match in _LINE_END.finditer(text))]

    def position(self, offset: int) -> types.Position:
        line = bisect.bisect_right(self._starts, offset) - 1
        before = self._text[self._starts[line] : offset]
        return types.Position(line, len(before.encode(self._codec, "surrogatepass")) // self._unit)

    def offset(self, position: types.Position) -> int:
        """A position past the end of its line, or inside a character, counts as the last one before it."""
        if position.line >= len(self._starts):
            return len(self._text)
        start, end = self.line_at(self._starts[position.line])
        units = self._text[start:end].encode(self._codec, "replace")[: position.character * self._unit]
        return start + len(units.decode(self._codec, "ignore"))

    def line_at(self, offset: int) -> Span:
        start = self._starts[bisect.bisect_right(self._starts, offset) - 1]
        return Span(start, match.start() if (match := _LINE_END.search(self._text, start)) else len(self._text))

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span.start), self.position(span.end))
