"""Why a text could not be read, and the limits on what is read."""

from typing import Literal

MAX_DEPTH = 128
MAX_DIGITS = 4000
MAX_VALUES = 1_000_000
MAX_RELAXED_TEXT = 8 << 20
MAX_REMARKS = 1 << 18

ErrorCode = Literal["truncated", "ambiguous-parse", "not-an-object", "too-large", "unparseable"]


class ReadError(Exception):
    """`reason` is a clause that completes "The text cannot be read: "."""

    def __init__(self, code: ErrorCode, reason: str, offset: int | None = None) -> None:
        self.code = code
        self.reason = reason
        self.offset = offset


def too_deep() -> ReadError:
    return ReadError("too-large", f"it is nested deeper than the limit of {MAX_DEPTH} levels")


def too_many_digits() -> ReadError:
    return ReadError("too-large", f"a number is longer than the limit of {MAX_DIGITS:,} digits")


def check_length_of_remarks(length: int) -> None:
    if length > MAX_REMARKS:
        reason = f"its comments and the text round the object are over the limit of {MAX_REMARKS:,} characters"
        raise ReadError("too-large", reason)


def apostrophe_in_command(offset: int) -> ReadError:
    reason = "in a command or a pattern, the backslash of \\' may be part of the value"
    return ReadError("ambiguous-parse", reason, offset)


def line_and_column(text: str, offset: int) -> tuple[int, int]:
    """Both count from 1."""
    return text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
