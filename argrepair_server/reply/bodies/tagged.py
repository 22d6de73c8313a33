"""Raw values between tags. A closing tag counts only if valid structure follows it."""

import re
from collections.abc import Callable

from msgspec import Struct

from ...syntax import long_text
from ...syntax.errors import ReadError
from ..cursor import Cursor, Pairs, Raw, after_space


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
    """From the end of the tag that names the tool."""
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
        if long_text.search(tags.foreign, text) or _ends_in_a_closer(text, tags):
            raise ReadError("ambiguous-parse", "a value holds markup, so it is not clear where the value ends")
        pairs.append((opener["key"].strip(), tags.value(opener, text)))
        cursor.at = after
    cursor.add(pairs, is_closed=not is_open, has_open_value=is_open)


def _ends_in_a_closer(text: str, tags: Tags) -> bool:
    """It may be the value's own, doubled."""
    last = text[-80:].rstrip()
    return any(closer.end() == len(last) for closer in tags.closer.finditer(last))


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
