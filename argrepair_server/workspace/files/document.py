"""A person's JSON or JSON5 file. Unlike a model's call it gets no repairs: a slip is reported with its place."""

from ...core.cascade.queries import SYNTAX_RULES
from ...core.syntax.errors import ReadError, line_and_column
from ...core.syntax.reader import Options, Reader, read_value
from ...core.syntax.strict import NotStrict, read_strict
from ...core.syntax.values import Json

_OPTIONS = Options(document=True)


class DocumentError(ValueError):
    def __init__(self, reason: str, text: str, offset: int) -> None:
        self.reason, self.offset = reason, offset
        line, self.column = line_and_column(text, offset)
        super().__init__(f"line {line}, column {self.column}: {reason}")


def is_blank(text: str) -> bool:
    """Nothing but white space and comments."""
    try:
        return Reader(text, _OPTIONS).skip(0) == len(text)
    except ReadError:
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
    except ReadError as error:
        raise DocumentError(error.reason, text, error.offset or 0) from None
    slips = [(offset, slip) for name, offset in reading.notes.items() if (slip := SYNTAX_RULES[name].in_a_file)]
    if end < len(text):
        slips.append((end, "more text follows the closing bracket"))
    if slips:
        offset, reason = min(slips)
        raise DocumentError(reason, text, offset)
    return reading.value
