"""One file that is read again when it changes, and what may be wrong with it."""

import os
import stat
import time
from pathlib import Path
from typing import NamedTuple

from ..schema.cached import cached
from ..schema.formats import locate_definitions
from ..syntax.document import DocumentError, read_document
from ..syntax.faults import line_and_column
from ..syntax.outline import Span, Spot, outline
from ..syntax.values import Json, Where
from .text import TextError, decode

MAX_FILE = 64 << 20
_SAVE_SECONDS = 0.5
_SETTLED_AFTER = 2_000_000_000

Stamp = tuple[int, ...]


class FileProblem(NamedTuple):
    path: Path
    code: str
    message: str
    text: str = ""
    span: Span = Span(0, 0)

    def __str__(self) -> str:
        line, column = line_and_column(self.text, self.span.start)
        return f"{self.path}: {f'line {line}, column {column}: ' if self.text else ''}{self.message}"


class BadFile(Exception):
    def __init__(self, *problems: FileProblem) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = list(problems)


def stamp_of(status: os.stat_result) -> Stamp | None:
    """None while a further change could still leave the same stamp: some file systems count in whole seconds."""
    if (
        abs(time.time_ns() - status.st_ctime_ns) < _SETTLED_AFTER
        or abs(time.time_ns() - status.st_mtime_ns) < _SETTLED_AFTER
    ):
        return None
    return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _decoded(path: Path, data: bytes, code: str) -> str:
    try:
        return decode(data)
    except TextError as error:
        span = Span(len(error.before), len(error.before) + 1)
        raise BadFile(FileProblem(path, code, error.reason, error.before + "?", span)) from None


def read_text(path: Path, code: str) -> str:
    """Raises BadFile, under `code`."""
    try:
        return _decoded(path, path.read_bytes(), code)
    except OSError as error:
        raise BadFile(FileProblem(path, code, f"it cannot be read: {error.strerror}")) from None


class Source:
    """A file that could be read. Raises BadFile, under `code`, for one that cannot."""

    def __init__(self, path: Path, data: bytes, code: str) -> None:
        self.path, self.text = path, _decoded(path, data, code)
        try:
            self.value: Json = read_document(self.text)
        except DocumentError as error:
            span = Span(error.offset, min(error.offset + 1, len(self.text)))
            raise BadFile(FileProblem(path, code, error.reason, self.text, span)) from None

    @cached
    def spots(self) -> Spot:
        """Worked out only when something is to be shown in the file."""
        return outline(self.text)

    @cached
    def definitions(self) -> list[tuple[Where, Json]]:
        return list(locate_definitions(self.value))


class Watched:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.content: bytes | str | None = None
        """The bytes, or why they cannot be read, or None if there is no such file."""
        self._stamp: Stamp | None = None
        self._blank_since: float | None = None

    def poll(self) -> bool:
        """Whether `content` changed."""
        content = self._read()
        if content or self._blank_since is None:
            self._blank_since = None if content else time.monotonic()
        # A save may first empty the file or move it away, and that is no change of mind.
        is_saving = self._blank_since is not None and time.monotonic() - self._blank_since < _SAVE_SECONDS
        if (is_saving and self.content) or content == self.content:
            return False
        self.content = content
        return True

    def _read(self) -> bytes | str | None:
        last, self._stamp = self._stamp, None
        try:
            status = os.stat(self.path)
            if not stat.S_ISREG(status.st_mode):
                return "it is not a regular file"
            if status.st_size > MAX_FILE:
                return f"it is over the limit of {MAX_FILE >> 20} MiB"
            stamp = stamp_of(status)
            content = self.content if stamp and stamp == last else self.path.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            return f"it cannot be read: {error.strerror}"
        self._stamp = stamp
        return content
