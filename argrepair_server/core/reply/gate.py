"""Lets a stream's prose out as soon as it cannot begin a call."""

from ..syntax.markers import THOUGHT_ENDS
from ..syntax.patterns import regex
from .cursor import GAP
from .dialects import DIALECTS, OPENERS
from .offer import Offer
from .scanner import BEFORE_CONTENT, LOOP, OPENING_FENCE, Scanner

_LONGEST_HEAD = 640
_STARTS = tuple({start for dialect in DIALECTS for start in dialect.starts})
_PIECES = frozenset(start[:end] for start in (*_STARTS, *THOUGHT_ENDS) for end in range(len(start)))
_LONGEST_START = max(map(len, _PIECES)) + 1
_TRIGGER = regex(r"[<\[\]]|\n ?")
_WORD = regex(r"<?([\w.\-]*+)")
_LOOP = regex(LOOP)
_ONLY_OPENERS = regex(rf"\s*+(?:(?:{OPENERS}){GAP})++<?\w*+\Z")
_LIST = regex(rf"\[{GAP}")
_LEAD = regex(rf"{GAP}(?:{OPENING_FENCE}{GAP}|[`~]{{1,2}}\Z)?")


class Gate:
    def __init__(self, offer: Offer) -> None:
        self._offer = offer
        self._scanner = Scanner(offer)
        self._held = BEFORE_CONTENT
        self._hidden = len(BEFORE_CONTENT)
        self.is_shut = False
        """Whether a call has begun."""

    def feed(self, piece: str) -> str:
        """Give the text that may now go out. After the start of a call, none does."""
        if self.is_shut:
            return ""
        if not (self._held or _TRIGGER.search(piece)):
            self._scanner.drop(piece, len(piece))
            return piece  # most tokens have no character that a call can start with
        text = self._held + piece
        # Trying every head after each opener of a loop would be slow.
        start = None if _ONLY_OPENERS.match(text) else self._scanner.next(text, 0)
        self.is_shut = start is not None
        # A head that is not yet whole may begin before one that is, as a wrapper does.
        end = min(self._undecided(text), start.at if start else len(text))
        self._scanner.drop(text, end)
        released, self._held = text[self._hidden : end], text[end:]
        self._hidden = max(self._hidden - end, 0)
        return released

    def flush(self) -> str:
        """Give what was held only because more text might have made it the start of a call."""
        if self.is_shut or len(self._held) == self._hidden:
            return ""
        self._scanner.drop(self._held, len(self._held))
        released, self._held, self._hidden = self._held[self._hidden :], "", 0
        return released

    def _undecided(self, text: str) -> int:
        for trigger in _TRIGGER.finditer(text, max(len(text) - _LONGEST_HEAD, 0)):
            is_line = trigger[0][0] == "\n"
            at = trigger.end() if is_line else trigger.start()
            if self._may_begin_a_call(text, at, is_line=is_line):
                return trigger.start()
            thought_end = next((end for end in THOUGHT_ENDS if text.startswith(end, at)), None)
            if thought_end and self._may_be_the_answer(text, at + len(thought_end)):
                return at
        return len(text)

    def _may_begin_a_call(self, text: str, at: int, *, is_line: bool) -> bool:
        rest = text[at : at + _LONGEST_START]
        if rest in _PIECES or rest.startswith(_STARTS):
            return not _LOOP.match(text, at)
        if is_line and (opened := _LIST.match(text, at)):
            at = opened.end()
        return is_line and (text.startswith("{", at) or self._may_name_a_tool(text, at))

    def _may_name_a_tool(self, text: str, at: int) -> bool:
        word = _WORD.match(text, at)
        assert word
        if word.end() == len(text):
            return self._offer.has_one_starting(word[1])
        return self._offer.has(word[1]) and text[word.end()] in ">[({"

    def _may_be_the_answer(self, text: str, at: int) -> bool:
        at = _LEAD.match(text, at).end()  # type: ignore[union-attr]
        return text[at : at + 1] in "[{" or self._may_begin_a_call(text, at, is_line=True)
