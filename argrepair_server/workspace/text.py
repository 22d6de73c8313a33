"""Reading a text file, however its editor saved it."""

import codecs

from ..syntax.faults import line_and_column

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class TextError(ValueError):
    def __init__(self, reason: str, before: str) -> None:
        """`before` is the text up to the bad byte."""
        super().__init__(f"line {line_and_column(before, len(before))[0]}: {reason}")
        self.reason, self.before = reason, before


def encoding_of(head: bytes) -> str:
    """From a file's first four bytes. JSON starts with ASCII, so a zero byte gives UTF-16 away."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if 0 in head[:2]:
        return "utf-16-le" if head[0] else "utf-16-be"
    return "utf-8"


def wrong_encoding(encoding: str) -> str:
    return f"the text is not valid {encoding.removesuffix('-sig').upper()}; save the file as UTF-8"


def decode(data: bytes) -> str:
    """Raises TextError."""
    encoding = encoding_of(data[:4])
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        # A codec counts from after the byte-order mark or from before it, but `object` is what it counts in.
        before = error.object[: error.start].decode(error.encoding, "replace").removeprefix("\ufeff")
        raise TextError(wrong_encoding(encoding), before) from None
