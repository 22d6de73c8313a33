"""Bytes to text. JSON starts with ASCII, so its first bytes show which of the UTF encodings it is in."""

import json

from ..core.syntax.errors import line_and_column


class TextError(ValueError):
    def __init__(self, reason: str, before: str) -> None:
        """`before` is the text up to the bad byte."""
        super().__init__(f"line {line_and_column(before, len(before))[0]}: {reason}")
        self.reason, self.before = reason, before


def wrong_encoding(encoding: str) -> str:
    return f"the text is not valid {encoding.removesuffix('-sig').upper()}; save the file as UTF-8"


def decode(data: bytes) -> str:
    """Raises TextError."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding, "replace").removeprefix("\ufeff")
        raise TextError(wrong_encoding(json.detect_encoding(data)), before) from None
