"""A log as JSON values, one at a time: JSON Lines, pretty-printed documents, and the items of an array."""

import io
import itertools
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...core.syntax.values import Json, loads_exactly
from ...system.text import wrong_encoding
from ...workspace.files.document import DocumentError, is_blank, read_document

MAX_RECORD = 64 << 20
"""In characters. With MAX_VALUES, it bounds the memory that a log of any length takes."""
MAX_VALUES = 2_000_000
TOO_MANY = f"it has more than the limit of {MAX_VALUES:,} values for one record"
_TO_A_VALUE = re.compile(r"""(?:[^"\[{,]++|"(?:[^"\\]++|\\.?)*+"?)*+(?:[\[{,]|\Z)""", re.DOTALL)
_PIECE = 1 << 20
_TOO_LONG = f"it is longer than the limit of {MAX_RECORD:,} characters for one record"
_ARRAY_ON_A_LINE = re.compile(r"[\s\ufeff]*+\[[\s\[]*+\{")
_CLOSES_AND_OPENS = re.compile(r"\s*+\}[\s,]*+\{\s*+")
_BETWEEN_ITEMS = re.compile(r"[\s\ufeff\[\],]*+")
_ITEM = json.JSONDecoder(parse_int=len, parse_float=len).raw_decode


class Record(NamedTuple):
    line: int
    text: str
    value: Json = None
    fault: str | None = None
    """Why it has no value."""
    starts_array: bool = False


def records(file: io.BufferedReader) -> Iterator[Record]:
    encoding = json.detect_encoding(file.peek(4)[:4])
    # A bad byte must cost only its own record, so it is decoded to a surrogate and looked for later.
    text = io.TextIOWrapper(file, encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace")
    yield from _Splitter(text, encoding)
    text.detach()


class _Splitter:
    def __init__(self, file: io.TextIOWrapper, encoding: str) -> None:
        self._file, self._encoding = file, encoding
        self._number, self._line = 0, ""
        """The line that is next to be used, or only its first piece."""

    def __iter__(self) -> Iterator[Record]:
        self._advance()
        while self._line:
            number, bare = self._number, self._line.strip().lstrip("\ufeff")
            if _ARRAY_ON_A_LINE.match(self._line) and not (self._line.endswith("\n") and _opens(bare)):
                yield from self._items()
            elif _BETWEEN_ITEMS.fullmatch(bare) and len(self._line) < _PIECE:
                self._advance()
            elif (line := self._take_line()) is None:
                yield Record(number, "", fault=_TOO_LONG)
            elif not is_blank(line):
                record = self._read(number, line)
                yield self._document(number, line) if record.fault and _opens(line.strip()) else record

    def _advance(self) -> None:
        self._number, self._line = self._number + 1, self._file.readline(_PIECE)

    def _take_line(self) -> str | None:
        """None if it is too long."""
        pieces, piece, size = [self._line], self._line, len(self._line)
        while piece and not piece.endswith("\n"):
            piece = self._file.readline(_PIECE)
            if (size := size + len(piece)) <= MAX_RECORD:
                pieces.append(piece)
        self._advance()
        return "".join(pieces) if size <= MAX_RECORD else None

    def _document(self, number: int, first: str) -> Record:
        """Its layout shows where it ends, which unlike its brackets still holds when it is damaged."""
        text, margin = io.StringIO(), _indent(first)
        size = text.write(first)
        while self._line.isspace() or _indent(self._line) >= margin:
            at_margin = " " if self._line.isspace() else self._line[margin : margin + 1]
            if at_margin == "}" and first[margin] == "{" and _CLOSES_AND_OPENS.fullmatch(self._line):
                text.write("}")
                self._line = " " * margin + "{\n"
                break
            if not at_margin or at_margin not in ' \t/"}]':
                break
            line = self._take_line()
            if (size := size + (MAX_RECORD if line is None else len(line))) <= MAX_RECORD:
                text.write(line or "")
            if at_margin in "}]" and not (line or "").rstrip().endswith(("{", "[")):
                break
        return self._read(number, text.getvalue()) if size <= MAX_RECORD else Record(number, "", fault=_TOO_LONG)

    def _items(self) -> Iterator[Record]:
        """Of an array on one line, which may be the whole of a large file."""
        text, at, passed, is_first = self._line, 0, 0, True
        while True:
            at = _BETWEEN_ITEMS.match(text, at).end()  # type: ignore[union-attr]
            try:
                end = _ITEM(text, at)[1]
            except (ValueError, RecursionError):
                left = len(text) - at
                if text.endswith("\n") or left > MAX_RECORD or not (more := self._file.readline(max(left, _PIECE))):
                    break
                if left > _PIECE and has_too_many_values(text[at:] + more):
                    text += more
                    break
                text, at, passed = text[at:] + more, 0, passed + at
                continue
            yield self._read(self._number, text[at:end])._replace(starts_array=is_first)
            at, is_first = end, False
        if at < len(text):
            fault = f"column {passed + at + 1}: this item is damaged or too large, so the rest of its line is not read"
            yield Record(self._number, "", fault=fault)
        self._line = text[-1:]
        self._take_line()

    def _read(self, number: int, text: str) -> Record:
        try:
            text.encode()
        except UnicodeEncodeError:
            return Record(number, "", fault=wrong_encoding(self._encoding))
        text = text.rstrip().lstrip("\ufeff").removesuffix(",")
        if text.endswith("}]") and text.lstrip().startswith("{"):
            text = text[:-1]  # the last item of an array
        return read_record(number, text)


def read_record(number: int, text: str) -> Record:
    if has_too_many_values(text):
        return Record(number, "", fault=TOO_MANY)
    try:
        return Record(number, text, loads_exactly(text))
    except (ValueError, RecursionError):
        pass
    try:
        return Record(number, text, read_document(text))
    except DocumentError as error:
        line = number + text.count("\n", 0, error.offset)
        return Record(line, text, fault=f"column {error.column}: {error.reason}")


def has_too_many_values(text: str) -> bool:
    """Tells this before the text is parsed, since `[],` takes 25 times the memory as a value."""
    if len(text) <= MAX_VALUES or sum(map(text.count, "[{,")) <= MAX_VALUES:
        return False
    return next(itertools.islice(_TO_A_VALUE.finditer(text), MAX_VALUES + 1, None), None) is not None


def _opens(line: str) -> bool:
    """Whether a value may go on after this, its first line. One that ends anywhere else was cut."""
    return line.startswith(("{", "[")) and line.endswith(("{", "[", ",")) and not line.endswith("},")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))
