"""A person's JSON or JSON5 file. Unlike a model's call it gets no repairs: a slip is reported with its place."""

from .faults import Fault, line_and_column
from .reader import Options, Reader, read_value
from .strict import NotStrict, read_strict
from .values import Json

_OPTIONS = Options(document=True)
_SLIPS = {
    "bare-value": "a value is not in quotes",
    "control-character": "a string holds a raw line break",
    "doubled-braces": "a brace is doubled",
    "equals-sign": "expected a colon",
    "literal-backslash": "a backslash in a string must be doubled",
    "missing-comma": "a comma is missing",
    "odd-quotes": "a string is in curly quotes",
    "python-literal": "JSON has true, false, null and [lists], not Python's spellings",
}


class DocumentError(ValueError):
    def __init__(self, reason: str, text: str, offset: int) -> None:
        self.reason, self.offset = reason, offset
        line, self.column = line_and_column(text, offset)
        super().__init__(f"line {line}, column {self.column}: {reason}")


def is_blank(text: str) -> bool:
    """Nothing but white space and comments."""
    try:
        return Reader(text, _OPTIONS).skip(0) == len(text)
    except Fault:
        return False


def read_document(text: str) -> Json:
    if text.lstrip()[:3] in ("", "```"):
        raise DocumentError("a Markdown fence is not JSON" if text.strip() else "the file is empty", text, 0)
    try:
        try:
            return read_strict(text)
        except NotStrict:
            reading = read_value(text, 0, _OPTIONS)
        end = Reader(text, _OPTIONS).skip(reading.end)
    except Fault as fault:
        raise DocumentError(fault.reason, text, fault.offset or 0) from None
    slips = [(offset, _SLIPS[name]) for name, offset in reading.notes.items() if name in _SLIPS]
    if end < len(text):
        slips.append((end, "more text follows the closing bracket"))
    if slips:
        offset, reason = min(slips)
        raise DocumentError(reason, text, offset)
    return reading.value
