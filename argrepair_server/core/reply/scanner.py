"""Where a call may begin in prose. A whole text and a stream are scanned by this one code."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..syntax import long_text
from ..syntax.markers import THOUGHT_ENDS, one_of
from ..syntax.patterns import regex
from .cursor import GAP, Dialect, after_space
from .dialects import DIALECTS, OPENERS, WHOLE_ANSWER
from .offer import Offer
from .prose import Prose

BEFORE_CONTENT = "</think>\n"
"""Put before the content, so that its start is like any other start of an answer and of a line."""
MAX_OPENERS = 3
_MAX_UNREAD = 4096
LOOP = rf"(?:(?:{OPENERS}){GAP}){{{MAX_OPENERS + 2}}}"
"""More openers than a call and its head can have. A model may repeat one for thousands of lines."""
OPENING_FENCE = r"(?:```++|~~~++)\w{0,32}+"


def _heads(dialects: tuple[Dialect, ...]) -> str:
    return "|".join(dialect.head.pattern.replace("(?P<name>", "(?:") for dialect in dialects)


_CALL = rf"(?:(?:{OPENERS}){GAP}){{0,{MAX_OPENERS}}}?(?:{_heads(DIALECTS)})"
_MARKED = rf"(?:(?:{OPENERS}){GAP}){{0,{MAX_OPENERS}}}?(?:{_heads(tuple(each for each in DIALECTS if each.is_marked))})"
_THOUGHT_END = regex(rf"({one_of(THOUGHT_ENDS)})({GAP})({OPENING_FENCE}{GAP})?")
_ANSWER = regex(_heads(WHOLE_ANSWER))
# Starting with a set of characters lets the engine skip plain prose quickly, and a glance at what follows rules out
# most line breaks and brackets before every head is tried.
_GLANCE = r"(?=[\w.\-]{0,128}+(?:[<\[\]{:=(>]| (?:to|name)=))"
_CANDIDATE = regex(
    rf"[<\[\]\n](?:(?<=\n) ?+{_GLANCE}(?!{LOOP})(?={_CALL})"
    rf"|(?=[^\s\d,.)])(?<=(?!{LOOP})(?={one_of(THOUGHT_ENDS)}|{_MARKED})[^\n]))"
)
OPENER = regex(OPENERS)
_WITH_MARKUP = tuple(dialect for dialect in DIALECTS if not dialect.is_bare)


class Start(NamedTuple):
    at: int
    dialects: tuple[Dialect, ...]
    """Those that the first call may be in."""
    fence: int = 0
    """The length of a fence that opens the answer at `at`, before a call with markers."""


def head_at(text: str, at: int, dialects: tuple[Dialect, ...], offer: Offer) -> tuple[Dialect, re.Match[str]] | None:
    for dialect in dialects:
        head = dialect.head.match(text, at)
        if head and (dialect.is_marked or "name" not in head.re.groupindex or offer.has(head["name"])):
            return dialect, head
    return None


def _starts(text: str, candidate: re.Match[str]) -> Iterator[tuple[Start, int]]:
    """Each way that a call may start here, with the place at which the prose must not be quoted."""
    thought = _THOUGHT_END.match(text, candidate.start())
    if thought is None:
        at = candidate.end() if candidate[0][0] == "\n" else candidate.start()
        yield Start(at, DIALECTS), at
        return
    at, seen_to = thought.end(2), thought.end(1)
    if _ANSWER.match(text, at):
        yield Start(at, WHOLE_ANSWER), seen_to
    if thought[3]:
        yield Start(at, _WITH_MARKUP, len(thought[3])), seen_to
    elif "\n" not in thought[2]:
        yield Start(at, DIALECTS), seen_to  # the answer's first line starts here


class Scanner:
    def __init__(self, offer: Offer, *, is_reasoning: bool = False) -> None:
        self._offer = offer
        self.prose = Prose(is_reasoning=is_reasoning)
        self._unread: list[str] = []
        self._read_to = 0

    def next(self, text: str, at: int) -> Start | None:
        """The first start from `at` that is not quoted."""
        while candidate := long_text.search(_CANDIDATE, text, at):
            at = candidate.end()
            for start, seen_to in _starts(text, candidate):
                if self._has_head(text, start) and not self.is_quoted(text, seen_to):
                    return start
        return None

    def is_quoted(self, text: str, at: int) -> bool:
        """Whether `at` is inside a quotation. Prose is read only on demand, since most has no marker."""
        if at > self._read_to or self._unread:
            self.prose.read("".join([*self._unread, text[self._read_to : at]]))
            self._unread, self._read_to = [], max(at, self._read_to)
        return self.prose.is_quoted

    def skip_to(self, at: int) -> None:
        """What is before `at` was a call, and so opens no quotation."""
        self._read_to = at

    def drop(self, text: str, count: int) -> None:
        """The texts that follow will lack the first `count` characters of this one."""
        if count > self._read_to:
            self._unread.append(text[self._read_to : count])
        self._read_to = max(self._read_to - count, 0)
        if len(self._unread) > _MAX_UNREAD:
            self.is_quoted("", 0)  # reads them, which frees them

    def _has_head(self, text: str, start: Start) -> bool:
        at = start.at + start.fence
        for _ in range(MAX_OPENERS + 1):
            if head_at(text, at, start.dialects, self._offer):
                return True
            if not (opener := OPENER.match(text, at)):
                break
            at = after_space(text, opener.end())
        return False
