"""The tool's name as a tag, round JSON or an element for each parameter. HTML looks the same, so all must fit."""

import re

from ...syntax import long_text
from ...syntax.errors import ReadError
from ...syntax.patterns import regex
from ..bodies.json_calls import read_arguments
from ..cursor import GAP, NAME, Cursor, Dialect, Family, NotACall, Pairs, Raw, after_space

_OPENER = regex(rf"<({NAME})>")
_BRACE = regex(r"\{")
_ENTITY = regex(r"&(?:amp|lt|gt|quot|apos|#\d+);|\A\s*+<!\[CDATA\[")


def _read(cursor: Cursor, head: re.Match[str]) -> None:
    name, end = cursor.name, re.compile(re.escape(f"</{cursor.name}>"))
    if cursor.peek(_BRACE):
        read_arguments(cursor, head)
        if not cursor.take(end):
            cursor.calls.pop()
            cursor.name = name
            raise cursor.expected("the closing tag")
        return
    declared = cursor.offer.toolbox.by_name[name].tool.as_written.properties
    first = cursor.peek(_OPENER)
    if not (first[1] in declared if first else not declared):
        raise NotACall
    pairs: Pairs = []
    while not cursor.take(end):
        opener = cursor.take(_OPENER)
        if opener is None:
            raise cursor.expected("a parameter or the closing tag")
        text = _value(cursor, opener[1], end)
        if long_text.search(_ENTITY, text):
            raise ReadError(
                "ambiguous-parse", "a value holds CDATA or an entity such as &amp;, which may be an escape or not"
            )
        pairs.append((opener[1], Raw(text)))
    cursor.add(pairs, is_closed=True)


def _value(cursor: Cursor, key: str, end: re.Pattern[str]) -> str:
    text, start, closer = cursor.text, cursor.at, f"</{key}>"
    at = start
    while (at := text.find(closer, at)) >= 0:
        cursor.at = at = at + len(closer)
        after = after_space(text, at)
        if _OPENER.match(text, after) or end.match(text, after):
            value = text[start : at - len(closer)]
            if value.count(f"<{key}>") > value.count(closer):
                raise ReadError("ambiguous-parse", "a value holds its own tag, so it is not clear where it ends")
            return value
    raise ReadError("truncated", "a value or the call is not closed")


FAMILY = Family((Dialect("tool-tag", regex(rf"<(?P<name>{NAME})>(?={GAP}[<{{])"), _read, (), is_marked=False),))
