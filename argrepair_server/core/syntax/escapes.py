"""Backslashes. Whether one is an escape depends on the other strings of the same text."""

import re

from . import long_text
from .errors import ReadError
from .patterns import regex
from .strict import scan_string

_ESCAPE = regex(
    r"\\(u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
    r"|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|U[0-9a-fA-F]{8}|u\{[0-9a-fA-F]+\}|0[0-9]|.)",
    re.DOTALL,
)
_JSON = {"\\": "\\", "/": "/", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
_JSON5 = {"v": "\v", "0": "\0"}
_ONLY_SIMPLE = regex(r"(?:[^\\]++|\\[\\bfnrt])*+")
_WORD_WITH_U = regex(r"\\(?:u(?![a-f]{3})[a-z]{2}|U[A-Za-z_]{2}|U(?!\w))")
"""As in \\usepackage. Any other \\u without its four digits is taken for a broken escape."""
_DRIVE = regex(r"[A-Za-z]:\\")
# A backspace, a form feed or a lone carriage return is seldom meant, and neither is an escape in `C:\temp`. But
# `as f:\n    return` is code. In the text that this searches, each doubled backslash has become two NULs.
_DOUBTFUL = regex(
    r"(\\[bf]|\\r(?!\\n))"
    r"|(?<![\w\\])[A-Za-z]:(?=[\\\0])(?!(?:\\r)?\\n(?:\s|\\[nrt]|\Z))\S{0,260}?(\\(?:[nt/]|u[0-9a-fA-F]{4}))"
)
_MAY_BE_DOUBTFUL = regex(r"\\(?:[bf]|r(?!\\n)|(?<=[A-Za-z]:\\)(?<!\w\w:\\))")


def may_be_doubtful(text: str, start: int, end: int) -> bool:
    """Whether this part of a text is worth decoding string by string, to find an escape with two readings."""
    return text.find("\\", start, end) >= 0 and long_text.search(_MAY_BE_DOUBTFUL, text[start:end]) is not None


def _is_escape(escape: str, single: bool) -> bool:
    if escape in _JSON or escape in ("'", '"') or (escape[0] == "u" and escape[1:2] not in ("", "{")):
        return True
    return single and (escape in _JSON5 or (escape[0] == "x" and len(escape) == 3))


def _code_point(escape: str) -> str:
    unit = int(escape[1:5], 16)
    if len(escape) <= 5:
        return chr(unit)
    return chr(0x10000 + ((unit - 0xD800) << 10) + int(escape[7:], 16) - 0xDC00)


class Escapes:
    """Decodes the strings of one text, and remembers where each kind of backslash first stood."""

    def __init__(self, *, literal_drives: bool) -> None:
        self.literal_drives = literal_drives
        self.invalid: int | None = None
        self.valid: int | None = None
        self.doubtful: int | None = None
        """An escape that may as well be a backslash and a letter, or the other way round."""
        self.apostrophe: int | None = None
        self.needless_apostrophe = -1
        """The last \\' in a string that ' could not have closed."""

    def decode(self, body: str, quote: str, offset: int) -> str:
        """`body` is the text between the quotes, starts at `offset`, and holds a backslash."""
        single = quote in "'‘’"
        delimiter = "'" if single else '"'
        single_backslashes = body.replace("\\\\", "\0\0")
        if (markdown := single_backslashes.find("\\_")) >= 0:
            self._mark("doubtful", offset + markdown)
        is_path = _DRIVE.match(body) and "\\\\" not in body and "\\" + delimiter not in body
        if is_path and (self.literal_drives or not all(_is_escape(item, single) for item in _ESCAPE.findall(body))):
            self._mark("invalid", offset + 2)
            return body
        if self.doubtful is None and (found := long_text.search(_DOUBTFUL, single_backslashes)):
            self.doubtful = offset + found.start(found.lastindex or 0)
        if _ONLY_SIMPLE.fullmatch(body):
            self._mark("valid", offset + body.index("\\"))
            return scan_string(body.replace('"', '\\"') + '"', 0, False)[0]
        other = '"' if single else "'"
        if "\\" + other in body and other in _ESCAPE.findall(body) and other in _ESCAPE.sub("", body):
            reason = f"a string holds both \\{other} and a bare {other}, so the backslash may be part of the value"
            raise ReadError("ambiguous-parse", reason, offset + body.index("\\" + other))

        def replace(match: re.Match[str]) -> str:
            escape, at = match[1], offset + match.start()
            if escape in ('"', "'"):
                if escape == "'":
                    self._mark("apostrophe", at)
                    self.needless_apostrophe = self.needless_apostrophe if single else at
                return escape
            if quote not in "'\"" and escape in "“”‘’":
                raise ReadError(
                    "ambiguous-parse", "a backslash before a curly quote may be part of the value or not", at
                )
            if _is_escape(escape, single):
                self._mark("valid", at)
                return _JSON.get(escape) or _JSON5.get(escape) or _code_point(escape)
            if escape in "\r\n\u2028\u2029":
                raise ReadError("ambiguous-parse", "a backslash ends a line, and may be part of the value or not", at)
            if len(escape) > 1 or (not single and escape in "xv0"):
                raise ReadError("ambiguous-parse", f"\\{escape} may be an escape or a literal backslash", at)
            if escape in "uU" and not _WORD_WITH_U.match(body, match.start()):
                raise ReadError("ambiguous-parse", "a \\u escape does not have its four hex digits", at)
            self._mark("invalid", at)
            return match[0]

        return _ESCAPE.sub(replace, body)

    def _mark(self, kind: str, offset: int) -> None:
        if getattr(self, kind) is None:
            setattr(self, kind, offset)

    def mixed_at(self) -> int | None:
        """Where a valid escape stands in a text whose writer also left backslashes unescaped."""
        return None if self.invalid is None else self.valid
