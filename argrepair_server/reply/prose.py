"""What the prose so far says of the next character: whether it is quoted, and whether it is reasoning."""

import re

from ..syntax.patterns import regex

THOUGHT_ENDS = (
    *("</think>", "</thinking>", "</mm:think>", "</seed:think>", "[/THINK]", "<channel|>", "<|END_THINKING|>"),
    *("<|end|>", "<|close|>think<|sep|>"),
)
_THOUGHT_STARTS = (
    *("<think>", "<thinking>", "<mm:think>", "<seed:think>", "[THINK]", "<|channel>thought", "<|START_THINKING|>"),
    *("<|channel|>analysis<|message|>", "<|open|>think<|sep|>"),
)


def one_of(texts: tuple[str, ...]) -> str:
    return "|".join(map(re.escape, texts))


_TOKEN = regex(
    rf"(?P<line>\n[ \t]*+>?)|(?P<ticks>`++|~~~++)|(?P<quote>[\"“”«»])"
    rf"|(?P<start>{one_of(_THOUGHT_STARTS)})|(?P<end>{one_of(THOUGHT_ENDS)})"
)
_REST_OF_LINE = regex(r"[ \t\r]*+(?:\n|\Z)")


class Prose:
    def __init__(self, *, is_reasoning: bool = False) -> None:
        self.is_reasoning = is_reasoning
        self.thoughts = 0
        """How many have ended. The prompt may hold the opener, so an end needs no start."""
        self._code = ""
        """The run of backticks or tildes that is open."""
        self._has_lines = False
        """Whether the open run began on an earlier line."""
        self._is_block = self._in_quotes = False

    @property
    def is_quoted(self) -> bool:
        return bool(self._code) or self._is_block or self._in_quotes

    def read(self, text: str) -> None:
        for token in _TOKEN.finditer(text):
            kind, found = token.lastgroup, token[0]
            if kind == "line":
                self._code = self._code if len(self._code) >= 3 else ""
                self._is_block = found.endswith(">") or "\t" in found or len(found) > 4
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
            elif kind == "end" and (self.is_reasoning or not self.is_quoted):
                self.is_reasoning, self.thoughts = False, self.thoughts + 1
                self._code, self._is_block, self._in_quotes = "", False, False

    def _closes(self, run: str, text: str, end: int) -> bool:
        if len(self._code) < 3:
            return run == self._code
        # A fence that a sentence names or that has a language does not end the one round it.
        return run.startswith(self._code) and (_REST_OF_LINE.match(text, end) is not None or not self._has_lines)
