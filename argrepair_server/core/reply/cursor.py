"""What a dialect is, and the cursor that it reads with."""

import re
from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from ..syntax.errors import ReadError
from ..syntax.patterns import regex
from .events import MAX_CALLS
from .offer import Offer

# Every head has a bounded length, so that a stream can tell when text no longer begins one.
GAP = r"\s{0,32}+"
NAME = r"[\w.\-]{1,128}+"

_SPACE = regex(r"\s*+")
_PIECE_OF_A_TAG = regex(r"[^>\n]{0,200}+\Z")


class Raw(Struct, frozen=True):
    """A value without quoting, which only the schema can type unless the dialect says what `kind` it is."""

    text: str
    kind: Literal["string", "json", "element"] | None = None
    had_two_closers: bool = False
    """The first, which `text` lacks, may be data if the value is a string."""


Pairs = list[tuple[str, "Raw | Pairs"]]


class Written(Struct):
    """One call in the text."""

    name: str
    arguments: object
    """JSON text, an object, or Pairs."""
    dialect: str
    start: int
    end: int
    is_closed: bool = False
    """Whether the text shows that the call ended, whatever the stop reason."""
    has_open_value: bool = False
    error: ReadError | None = None
    is_bare: bool = False
    """Whether no marker tells it from data or code."""


class NotACall(Exception):
    """The text only looks like one."""


class Cursor:
    def __init__(self, text: str, at: int, offer: Offer) -> None:
        self.text, self.at, self.offer = text, at, offer
        self.calls: list[Written] = []
        self.dialect = ""
        self.is_bare = False
        self.start = at
        self.name = ""
        """Of the call being read, as soon as it is known, so that a refusal can name it."""

    def peek(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Match `pattern` after any white space."""
        return pattern.match(self.text, after_space(self.text, self.at))

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := self.peek(pattern):
            self.at = match.end()
        return match

    def expected(self, what: str) -> ReadError:
        if self.peek(_PIECE_OF_A_TAG):
            return ReadError("truncated", f"it ends where {what} should be")
        return ReadError("unparseable", f"expected {what}")

    def add(self, arguments: object, *, is_closed: bool = False, has_open_value: bool = False) -> None:
        """The call that ends here."""
        if len(self.calls) >= MAX_CALLS:
            raise ReadError("too-large", f"the reply has more than the limit of {MAX_CALLS} calls")
        where = self.dialect, self.start, self.at
        self.calls.append(Written(self.name, arguments, *where, is_closed, has_open_value, is_bare=self.is_bare))
        self.name, self.start = "", self.at


class Dialect(Struct, frozen=True):
    name: str
    head: re.Pattern[str]
    """Enough of a call's start to tell it from a marker that a sentence only names. Its group `name` is the tool."""
    read: Callable[[Cursor, re.Match[str]], None]
    """From the end of the head. Raises a ReadError, or NotACall."""
    starts: tuple[str, ...]
    """Every text that matches `head` starts with one of these, or with a tool's name."""
    is_marked: bool = True
    """If not, it counts only at the start of a line and for an offered tool, whose `name` must be exact."""
    is_bare: bool = False
    """Whether it has no markup at all, and so looks just like data or code."""


class Family(Struct, frozen=True):
    dialects: tuple[Dialect, ...]
    openers: str = ""
    """A pattern for the wrappers that may stand before a call, or be lost. Their `starts` are the dialects'."""
    closers: str = ""


def less_a_character(marker: str) -> tuple[str, ...]:
    """Each text that is left when one character of a marker is lost."""
    return tuple(dict.fromkeys(marker[:at] + marker[at + 1 :] for at in range(len(marker))))


def after_space(text: str, at: int) -> int:
    return _SPACE.match(text, at).end()  # type: ignore[union-attr]
