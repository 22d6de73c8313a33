"""Where a call may begin in prose. A whole text and a stream are scanned by this one code."""

import re
from typing import NamedTuple

from ..syntax import long_text
from ..syntax.patterns import regex
from .cursor import GAP, Dialect, after_space
from .dialects import DIALECTS, OPENERS, WHOLE_ANSWER
from .offer import Offer
from .prose import THOUGHT_ENDS, Prose, one_of

BEFORE_CONTENT = "</think>\n"
"""Put before the content, so that its start is like any other start of an answer and of a line."""
MAX_OPENERS = 3


def _heads(dialects: tuple[Dialect, ...]) -> str:
    return "|".join(dialect.head.pattern.replace("(?P<name>", "(?:") for dialect in dialects)


_CALL = rf"(?:(?:{OPENERS}){GAP}){{0,{MAX_OPENERS}}}?(?:{_heads(DIALECTS)})"
_MARKED = rf"(?:(?:{OPENERS}){GAP}){{0,{MAX_OPENERS}}}?(?:{_heads(tuple(each for each in DIALECTS if each.is_marked))})"
_ANSWER = regex(rf"(?:{one_of(THOUGHT_ENDS)}){GAP}(?={_heads(WHOLE_ANSWER)})")
# Starting with a set of characters lets the engine skip plain prose quickly, and a glance at what follows rules out
# most line breaks and brackets before every head is tried.
_GLANCE = r"(?=[\w.\-]{0,128}+(?:[<\[\]{:=]| (?:to|name)=))"
_CANDIDATE = regex(
    rf"[<\[\]\n](?:(?<=\n) ?+{_GLANCE}(?={_CALL})|(?=[^\s\d,.)])(?<=(?={_ANSWER.pattern}|{_MARKED})[^\n]))"
)
OPENER = regex(OPENERS)


class Start(NamedTuple):
    at: int
    dialects: tuple[Dialect, ...]
    """Those that the first call may be in."""


def head_at(text: str, at: int, dialects: tuple[Dialect, ...], offer: Offer) -> tuple[Dialect, re.Match[str]] | None:
    for dialect in dialects:
        head = dialect.head.match(text, at)
        if head and (dialect.is_marked or "name" not in head.re.groupindex or offer.has(head["name"])):
            return dialect, head
    return None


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
            if answer := _ANSWER.match(text, candidate.start()):
                start = Start(answer.end(), WHOLE_ANSWER)
                seen_to = candidate.start() + len(answer[0].rstrip())
            else:
                start = Start(at if candidate[0][0] == "\n" else candidate.start(), DIALECTS)
                seen_to = start.at
            if self._has_head(text, start) and not self.is_quoted(text, seen_to):
                return start
        return None

    def is_quoted(self, text: str, at: int) -> bool:
        """Prose is read only when asked about, so a reply without a marker costs nothing."""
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

    def _has_head(self, text: str, start: Start) -> bool:
        at = start.at
        for _ in range(MAX_OPENERS + 1):
            if head_at(text, at, start.dialects, self._offer):
                return True
            if not (opener := OPENER.match(text, at)):
                break
            at = after_space(text, opener.end())
        return False
