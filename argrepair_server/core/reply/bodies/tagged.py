"""Raw values between tags. A closing tag counts only if valid structure follows it."""

import re
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from ...syntax import long_text
from ...syntax.errors import ReadError
from ...syntax.patterns import regex
from ..cursor import Cursor, Pairs, Raw, after_space

_ANOTHER_OPENER = regex(r"\s*+<?[^<>/\s][^<>\n]{0,160}+>")
_DAMAGED_CLOSER = regex(r"(?:parameter|arg_value)>\s*+\Z")


def _as_it_is(opener: re.Match[str], text: str) -> Raw:
    return Raw(text)


class Tags(Struct, frozen=True):
    opener: re.Pattern[str]
    """Of a value. Its group `key` is the parameter."""
    closer: re.Pattern[str]
    end: re.Pattern[str]
    """Of the call."""
    foreign: re.Pattern[str]
    """A value that holds this may have swallowed the next one."""
    value: Callable[[re.Match[str], str], Raw] = _as_it_is
    early_end: re.Pattern[str] | None = None
    """What may end the last value where its closer is lost."""


def read_tagged(cursor: Cursor, tags: Tags) -> None:
    """Read tagged parameters from the end of the tag that names the tool."""
    pairs: Pairs = []
    is_open = False
    while not cursor.take(tags.end):
        opener = cursor.take(tags.opener)
        if opener is None:
            raise cursor.expected("a parameter or the end of the call")
        closer = _closer(cursor, tags)
        is_open = closer is None
        end, after = closer.span() if closer else (_early_end(cursor, tags),) * 2
        text = cursor.text[cursor.at : end]
        first_closer = _last_closer(text, tags)
        text = text[:first_closer]
        if _may_hold_structure(text, tags) or (is_open and _DAMAGED_CLOSER.search(text[-80:])):
            raise unclear_end()
        raw = tags.value(opener, text)
        pairs.append((opener["key"].strip(), raw if first_closer is None else replace(raw, had_two_closers=True)))
        cursor.at = after
    cursor.add(pairs, is_closed=not is_open, has_open_value=is_open)


def unclear_end() -> ReadError:
    return ReadError("ambiguous-parse", "a value holds markup, so it is not clear where the value ends")


def _last_closer(text: str, tags: Tags) -> int | None:
    """Where a closer that ends the value starts. It may be the value's own, doubled."""
    end = len(text.rstrip())
    return next(
        (closer.start() for closer in tags.closer.finditer(text, max(end - 80, 0)) if closer.end() == end), None
    )


def _may_hold_structure(text: str, tags: Tags) -> bool:
    """Whether the value may have swallowed the next one, even if that one's opener is damaged."""
    if long_text.search(tags.foreign, text):
        return True
    closer = long_text.search(tags.closer, text)
    # A closer that follows a tag of the value's own is taken for that tag's.
    return bool(closer and text.find("<", 0, closer.start()) < 0 and _ANOTHER_OPENER.match(text, closer.end()))


def _closer(cursor: Cursor, tags: Tags) -> re.Match[str] | None:
    for closer in long_text.finditer(tags.closer, cursor.text, cursor.at):
        after = after_space(cursor.text, closer.end())
        if tags.opener.match(cursor.text, after) or tags.end.match(cursor.text, after):
            return closer
    return None


def _early_end(cursor: Cursor, tags: Tags) -> int:
    end = long_text.search(tags.early_end, cursor.text, cursor.at) if tags.early_end else None
    # Any closing tag inside may be the value's own, garbled.
    if end is None or cursor.text.find("</", cursor.at, end.start()) >= 0:
        raise ReadError("truncated", "a value or the call is not closed")
    return end.end()
