"""Lets a stream's prose out as soon as it cannot begin a call."""

from ..syntax.patterns import regex
from .cursor import GAP
from .dialects import DIALECTS
from .offer import Offer
from .prose import THOUGHT_ENDS
from .scanner import BEFORE_CONTENT, Scanner

_LONGEST_HEAD = 640
_STARTS = tuple({start for dialect in DIALECTS for start in dialect.starts})
_PIECES = frozenset(start[:end] for start in (*_STARTS, *THOUGHT_ENDS) for end in range(len(start)))
_LONGEST_START = max(map(len, _PIECES)) + 1
_TRIGGER = regex(r"[<\[\]]|\n ?")
_WORD = regex(r"<?([\w.\-]*+)")
_LEAD = regex(rf"{GAP}(?:(?:```|~~~)\w*+{GAP}|[`~]{{1,2}}\Z)?")


class Gate:
    def __init__(self, offer: Offer) -> None:
        self._offer = offer
        self._scanner = Scanner(offer)
        self._held = BEFORE_CONTENT
        self._hidden = len(BEFORE_CONTENT)
        self._is_shut = False

    def feed(self, piece: str) -> str:
        """What may now go out. After the start of a call, nothing does."""
        if self._is_shut:
            return ""
        text = self._held + piece
        start = self._scanner.next(text, 0)
        self._is_shut = start is not None
        # A head that is not yet whole may begin before one that is, as a wrapper does.
        end = min(self._undecided(text), start.at if start else len(text))
        self._scanner.drop(text, end)
        released, self._held = text[self._hidden : end], text[end:]
        self._hidden = max(self._hidden - end, 0)
        return released

    def flush(self) -> str:
        """What was held only because more text might have made it the start of a call."""
        if self._is_shut or len(self._held) == self._hidden:
            return ""
        self._scanner.drop(self._held, len(self._held))
        released, self._held, self._hidden = self._held[self._hidden :], "", 0
        return released

    def _undecided(self, text: str) -> int:
        for trigger in _TRIGGER.finditer(text, max(len(text) - _LONGEST_HEAD, 0)):
            is_line = trigger[0][0] == "\n"
            at = trigger.end() if is_line else trigger.start()
            rest = text[at : at + _LONGEST_START]
            if rest in _PIECES or rest.startswith(_STARTS) or (is_line and self._may_name_a_tool(text, at)):
                return trigger.start()
            thought_end = next((end for end in THOUGHT_ENDS if rest.startswith(end)), None)
            if thought_end and self._may_be_bare(text, at + len(thought_end)):
                return at
        return len(text)

    def _may_name_a_tool(self, text: str, at: int) -> bool:
        word = _WORD.match(text, at)
        assert word
        if word.end() == len(text):
            return self._offer.has_one_starting(word[1])
        return self._offer.has(word[1]) and text[word.end()] in ">[({"

    def _may_be_bare(self, text: str, at: int) -> bool:
        at = _LEAD.match(text, at).end()  # type: ignore[union-attr]
        return text[at : at + 1] in "[{" or self._may_name_a_tool(text, at)
