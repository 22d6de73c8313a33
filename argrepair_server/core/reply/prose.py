"""What the prose so far says of the next character: whether it is quoted, and whether it is reasoning."""

import re

from ..syntax import long_text
from ..syntax.markers import THOUGHT_ENDS, THOUGHT_STARTS, one_of
from ..syntax.patterns import regex

THOUGHT_MARKER = regex(f"(?P<start>{one_of(THOUGHT_STARTS)})|{one_of(THOUGHT_ENDS)}")
_TOKEN = regex(
    rf"(?P<line>\n[ \t]*+>?)|(?P<ticks>`++|~~~++)|(?P<quote>[\"“”«»])"
    rf"|(?P<start>{one_of(THOUGHT_STARTS)})|(?P<end>{one_of(THOUGHT_ENDS)})"
)
_REST_OF_LINE = regex(rf"[ \t\r]*+(?:\n|\Z|{one_of(THOUGHT_ENDS)})")
_LIST_ITEM = regex(r"(?:[-*+]|\d{1,3}[.)]) \w")
# Latin, full-width, small, Arabic, Greek, Ethiopic and doubled, before any closing emphasis.
_QUESTION = regex(r"[?\uff1f\ufe56\u061f\u037e\u1367\u2047\u2049][*_~]*+\Z")


def ends_a_first_thought(marker: re.Match[str]) -> bool:
    """Whether a text's first marker ends a thought that the prompt opened. Harmony's end closes any message."""
    return not marker["start"] and marker[0] != "<|end|>"


def without_thoughts(text: str) -> str:
    """What is left of a text for the user to read."""
    kept: list[str] = []
    at: int | None = 0  # None inside a thought
    for count, marker in enumerate(long_text.finditer(THOUGHT_MARKER, text)):
        if marker["start"] and at is not None:
            kept.append(text[at : marker.start()])
            at = None
        elif not marker["start"] and (at is None or (not count and ends_a_first_thought(marker))):
            at = marker.end()
    return " ".join(kept if at is None else [*kept, text[at:]])


def is_question(prose: str) -> bool:
    return _QUESTION.search(prose.rstrip()[-16:]) is not None


class Prose:
    def __init__(self, *, is_reasoning: bool = False) -> None:
        self.is_reasoning = is_reasoning
        self._ends = 0
        """Of thoughts. The first is the one that stands before any content."""
        self._code = ""
        """The run of backticks or tildes that is open."""
        self._has_lines = False
        """Whether the open run began on an earlier line."""
        self._is_block = self._in_quotes = False

    @property
    def is_quoted(self) -> bool:
        return bool(self._code) or self._is_block or self._in_quotes

    @property
    def has_had_a_thought(self) -> bool:
        return self._ends > 1

    def read(self, text: str) -> None:
        for token in long_text.finditer(_TOKEN, text):
            kind, found = token.lastgroup, token[0]
            if kind == "line":
                self._code = self._code if len(self._code) >= 3 else ""
                is_indented = ("\t" in found or len(found) > 4) and not _LIST_ITEM.match(text, token.end())
                self._is_block = found.endswith(">") or is_indented
                self._in_quotes, self._has_lines = False, True
            elif kind == "ticks":
                if not self._code:
                    self._code, self._has_lines = found, False
                elif self._closes(found, text, token.end()):
                    self._code = ""
            elif kind == "quote" and not self._code:
                # The " of `a 6" bolt` opens nothing.
                is_opening = found in "“«" or (found == '"' and not text[token.start() - 1 : token.start()].isalnum())
                self._in_quotes = is_opening and not self._in_quotes
            elif kind == "start" and not self.is_quoted:
                self.is_reasoning = True
            elif kind == "end" and self._may_end_a_thought():
                self.is_reasoning, self._ends = False, self._ends + 1
                self._code, self._is_block, self._in_quotes = "", False, False

    def _may_end_a_thought(self) -> bool:
        # The prompt may hold the first thought's opener, and its end comes on whatever line the model had reached.
        return self.is_reasoning or not self.is_quoted or not (self.has_had_a_thought or len(self._code) >= 3)

    def _closes(self, run: str, text: str, end: int) -> bool:
        if len(self._code) < 3:
            return run == self._code
        # A fence that a sentence names or that has a language does not end the one round it.
        return run.startswith(self._code) and (_REST_OF_LINE.match(text, end) is not None or not self._has_lines)
