"""Where a string ends, when its writer may not have escaped the quotes inside it."""

import re

from .errors import ReadError
from .patterns import regex

_CLOSERS = {'"': '"', "'": "'", "“": "”“", "”": "”", "„": "“”", "‘": "’", "’": "’"}
OPENERS = frozenset(_CLOSERS)
TOKEN = regex(r'<\|"\|?>')

_BODY = {
    opener: regex(rf"[^{closers}\\]*+(?:\\.[^{closers}\\]*+)*+[{closers}]", re.DOTALL)
    for opener, closers in _CLOSERS.items()
}
_COULD_END = regex(r"(?:[\s\ufeff]|\\[nrt])*+(?:[,:}\]]|\Z)|[\s\ufeff]++/[/*]")
_COULD_END_IN_TUPLE = regex(r"(?:[\s\ufeff]|\\[nrt])*+(?:[,:}\])]|\Z)|[\s\ufeff]++/[/*]")
_LOOSE_EDGE = regex(r"\A(?:[\s+]|\\[nrt])|(?:[\s+]|\\[nrt])\Z")
_COLON = regex(r"\s*+:")
_WORD = regex(r"\w")


def next_quote(text: str, opener: str, start: int) -> int:
    """The offset of the next unescaped quote that could close `opener`, or -1."""
    match = _BODY[opener].match(text, start)
    return match.end() - 1 if match else -1


def could_end(text: str, quote: int, closer: str) -> bool:
    """`closer` is the bracket that would close the string's container."""
    return (_COULD_END_IN_TUPLE if closer == ")" else _COULD_END).match(text, quote + 1) is not None


def end_after_pairs(text: str, opener: str, first: int, closer: str) -> int:
    """The closing quote, given that the quote at `first` is inside the string. Raises a ReadError if that is unsure."""
    reason = "a quote inside a string is not escaped, so the string may end there"
    if '\\"' in text[max(first - 4, 0) : first]:
        reason = "a backslash before a closing quote escapes it, unless it is doubled"
    unsure = ReadError("ambiguous-parse", reason, first)
    left = first
    while True:
        right = next_quote(text, opener, left + 1)
        if right >= 0 and not _is_quotation(text, left, right, closer):
            raise unsure
        left = next_quote(text, opener, right + 1) if right >= 0 else -1
        if left < 0:
            if text[-64:].rstrip().endswith(("}", "]")):
                raise unsure
            raise ReadError("truncated", "it ends inside a string", len(text))
        if could_end(text, left, closer):
            if _COLON.match(text, left + 1):
                raise unsure
            return left


def opens_pair(text: str, opener: str, left: int, closer: str) -> bool:
    right = next_quote(text, opener, left + 1)
    return right >= 0 and _is_quotation(text, left, right, closer)


def _is_quotation(text: str, left: int, right: int, closer: str) -> bool:
    enclosed, before, after = text[left + 1 : right], text[left - 1], text[right + 1 : right + 2]
    if not enclosed or could_end(text, right, closer) or _LOOSE_EDGE.search(enclosed):
        return False
    # "a"."b" joins two strings and ["a";"b"] lists them, while split(";") quotes a sign.
    if not _WORD.search(enclosed) or enclosed in ("and", "or"):
        return closer == "}" and not (_WORD.match(before) and _WORD.match(after))
    if enclosed[0] == enclosed[-1] and enclosed[0] in ".&|~":
        return False
    # In "a";key="b" the pair holds the next member's key, while print("Name:") quotes a label.
    return enclosed[-1] not in ":=：" or not (_WORD.match(after) or _WORD.match(before) or enclosed[0] in ";，、")
