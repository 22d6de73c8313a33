"""A stream that sends the whole text so far in each chunk, joined by a client that expected only what was new."""

from .errors import ReadError
from .patterns import regex
from .strict import NotStrict, read_strict
from .values import Json

# Backwards, a quote is escaped if an odd number of backslashes follows it.
_BACKWARD_TOKEN = regex(r'[{}]|"(?:[^"]++|"(?=\\(?:\\\\)*+(?!\\)))*+"')
_STRIDE = 256


def last_snapshot(text: str) -> Json:
    """The strict object that ends `text`, if all before it is a series of its prefixes. Otherwise None."""
    text = text.rstrip()
    start = _start_of_last(text)
    if not start or not _are_prefixes(text[:start], text[start:]):
        return None
    try:
        return read_strict(text[start:])
    except (NotStrict, ReadError):
        return None


def _start_of_last(text: str) -> int:
    depth = 0
    for token in _BACKWARD_TOKEN.finditer(text[::-1] if text.endswith("}") else ""):
        depth += {"}": 1, "{": -1}.get(token[0][0], 0)
        if not depth:
            return len(text) - token.end()
    return 0


def _are_prefixes(pieces: str, whole: str) -> bool:
    start = 0
    while start < len(pieces):
        end = start + _common_length(pieces, start, whole)
        if end < len(pieces) and pieces[end] != "{":
            # The next piece starts with a brace that `whole` happens to have there too.
            end = pieces.rfind("{", start + 1, end)
        if end <= start:
            return False
        start = end
    return True


def _common_length(pieces: str, start: int, whole: str) -> int:
    length = 0
    for stride in (_STRIDE, 1):
        while (part := whole[length : length + stride]) and pieces.startswith(part, start + length):
            length += len(part)
    return length
