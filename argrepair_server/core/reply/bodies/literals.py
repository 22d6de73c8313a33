"""Arguments as keywords and literals, in Python's syntax or Gemma's. Nothing is evaluated."""

import re

from ...syntax import quotes
from ...syntax.errors import MAX_RELAXED_TEXT, ReadError
from ...syntax.keywords import KeywordReader
from ...syntax.patterns import regex
from ...syntax.reader import Options, read_value
from ...syntax.values import Json
from ..cursor import NAME, Cursor

_CALLEE = regex(rf"({NAME})(?=\()")
_VERBATIM = regex(rf"{quotes.TOKEN.pattern}|<escape>")
_PYTHON_STRING = regex(r"""([rR]?)(\"\"\"|\'\'\'|(?<=[rR])["'])""")
_SPACED_KEY = regex(r"[\w$][\w$\-]*+(?: [\w$\-]++)++(?=:)")
_OPTIONS = Options(is_property=lambda _: True)
_EXACT = (
    "relaxed-json",
    "python-literal",
    "keyword-arguments",
    "literal-backslash",
    "control-character",
    "inner-quotes",
)
"""The liberties of the reader that these dialects may take."""


class _Literals(KeywordReader):
    keyword = regex(r"([^\W\d][\w\-]*+)\s*+[=:](?!=)")

    def whole(self, start: int) -> tuple[Json, int]:
        return super().whole(start) if self.text.startswith("(", start) else self.value(start, 0, "")

    def value(self, at: int, depth: int, closer: str) -> tuple[Json, int]:
        if opener := _VERBATIM.match(self.text, at):
            return self._verbatim(opener)
        if opener := _PYTHON_STRING.match(self.text, at):
            return self._python_string(opener)
        return super().value(at, depth, closer)

    def key(self, at: int) -> tuple[str, int]:
        if opener := _VERBATIM.match(self.text, at):
            return self._verbatim(opener)
        spaced = _SPACED_KEY.match(self.text, at)
        return (spaced[0], spaced.end()) if spaced else super().key(at)

    def _verbatim(self, opener: re.Match[str]) -> tuple[str, int]:
        end = self.text.find(opener[0], opener.end())
        if end < 0:
            raise ReadError("truncated", "it ends inside a string")
        return self.text[opener.end() : end], end + len(opener[0])

    def _python_string(self, opener: re.Match[str]) -> tuple[str, int]:
        is_raw, quote = opener.groups()
        body = re.compile(rf"(?:\\.|(?!{quote})[^\\])*+(?={quote})", re.DOTALL).match(self.text, opener.end())
        if body is None:
            raise ReadError("truncated", "it ends inside a string")
        return body[0] if is_raw else self.decode(opener.end() - 1, body.end()), body.end() + len(quote)


def read_python_call(cursor: Cursor) -> None:
    callee = cursor.take(_CALLEE)
    if callee is None:
        raise cursor.expected("a call")
    cursor.name = callee[1]
    read_literals(cursor)


def read_literals(cursor: Cursor) -> None:
    """Read arguments from the ( or { after the tool's name."""
    if len(cursor.text) - cursor.at > MAX_RELAXED_TEXT:
        raise ReadError("too-large", "it is not JSON and is over the limit of 8 MiB")
    reading = read_value(cursor.text, cursor.at, _OPTIONS, _Literals)
    if reading.comments or not all(note in _EXACT for note in reading.notes):
        raise ReadError("unparseable", "it holds something other than names and literal values")
    cursor.at = reading.end
    cursor.add(reading.value, is_closed=True)
