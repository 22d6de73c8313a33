"""A file's text and value, and what may be wrong with it."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from ...core.schema.cached import cached
from ...core.schema.formats import locate_definitions, server_of
from ...core.syntax.errors import line_and_column
from ...core.syntax.outline import Span, Spot, outline
from ...core.syntax.values import Json, Where
from ...system.text import TextError, decode
from .document import DocumentError, read_document

if TYPE_CHECKING:
    from ...core.lint.finding import Fix

Severity = Literal["error", "warning", "information", "hint"]


class FileFinding(NamedTuple):
    """A finding with its place in a file's text."""

    path: Path
    code: str
    message: str
    text: str = ""
    span: Span = Span(0, 0)
    severity: Severity = "error"
    fix: "Fix | None" = None
    """Its places count from the top of the file."""
    tool: str = ""
    """The label of the tool that it is about."""
    part: str = ""
    """The place in that tool's schema, with dots."""

    def __str__(self) -> str:
        line, column = line_and_column(self.text, self.span.start)
        return f"{self.path}: {f'line {line}, column {column}: ' if self.text else ''}{self.message}"


class FileError(Exception):
    def __init__(self, *findings: FileFinding) -> None:
        super().__init__("\n".join(map(str, findings)))
        self.findings = list(findings)


def _decoded(path: Path, data: bytes, code: str) -> str:
    try:
        return decode(data)
    except TextError as error:
        span = Span(len(error.before), len(error.before) + 1)
        raise FileError(FileFinding(path, code, error.reason, error.before + "?", span)) from None


def read_text(path: Path, code: str) -> str:
    """Raises FileError, under `code`."""
    try:
        return _decoded(path, path.read_bytes(), code)
    except OSError as error:
        raise FileError(FileFinding(path, code, f"it cannot be read: {error.strerror}")) from None


class Source:
    """A file that could be read. Raises FileError, under `code`, for one that cannot."""

    def __init__(self, path: Path, data: bytes, code: str) -> None:
        self.path, self.text = path, _decoded(path, data, code)
        try:
            self.value: Json = read_document(self.text)
        except DocumentError as error:
            span = Span(error.offset, min(error.offset + 1, len(self.text)))
            raise FileError(FileFinding(path, code, error.reason, self.text, span)) from None

    @cached
    def spots(self) -> Spot:
        """Worked out only when something is to be shown in the file."""
        return outline(self.text)

    @cached
    def server(self) -> str | None:
        """If the file is a snapshot."""
        return server_of(self.value)

    @cached
    def definitions(self) -> list[tuple[Where, Json]]:
        return list(locate_definitions(self.value))
