"""Searching a text that may be very long.

A search holds the GIL until it ends, and so would hold up every other client. These search a piece at a time. They
are for patterns that need at most `REACH` characters to tell whether they match.
"""

import re
from collections.abc import Callable, Iterator

PIECE = 1 << 15
REACH = 2048


def finditer(pattern: re.Pattern[str], text: str, at: int = 0) -> Iterator[re.Match[str]]:
    while (edge := at + PIECE + REACH) < len(text):
        start, at = at, at + PIECE
        for seen in pattern.finditer(text, start, edge):
            if seen.start() >= start + PIECE:
                break
            # One that touches the edge, such as a run of spaces, may go on past it.
            if found := seen if seen.end() < edge else pattern.match(text, seen.start()):
                at = max(at, found.end())
                yield found
    yield from pattern.finditer(text, at)


def search(pattern: re.Pattern[str], text: str, at: int = 0) -> re.Match[str] | None:
    return pattern.search(text, at) if len(text) - at <= PIECE else next(finditer(pattern, text, at), None)


def sub(pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str], text: str) -> str:
    kept: list[str] = []
    at = 0
    for found in finditer(pattern, text):
        kept += text[at : found.start()], replace(found)
        at = found.end()
    return "".join([*kept, text[at:]])


def pieces(text: str) -> Iterator[str]:
    """For work on single characters, which no cut can upset."""
    return (text[start : start + PIECE] for start in range(0, len(text), PIECE))
