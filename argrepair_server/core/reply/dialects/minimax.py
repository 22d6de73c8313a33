"""MiniMax M3: a special token stands before each tag, keys are tag names, and elements nest."""

import re

from ...syntax.errors import MAX_DEPTH, ReadError, too_deep
from ...syntax.patterns import regex
from ..cursor import NAME, Cursor, Dialect, Family, Pairs, Raw

_TOKEN = "]<]minimax[>["
_PREFIX = re.escape(_TOKEN)
_OPENER = regex(rf"{_PREFIX}<([^/<>\n][^<>\n]{{0,127}}+)>")
_CLOSER = regex(rf"{_PREFIX}</([^<>\n]{{1,128}}+)>")


def _elements(cursor: Cursor, owner: str, depth: int) -> Pairs:
    if depth >= MAX_DEPTH:
        raise too_deep()
    pairs: Pairs = []
    while opener := cursor.take(_OPENER):
        if cursor.peek(_OPENER):
            pairs.append((opener[1], _elements(cursor, opener[1], depth + 1)))
            continue
        end = cursor.text.find(_TOKEN, cursor.at)
        if end < 0:
            raise ReadError("truncated", "it ends inside a value")
        pairs.append((opener[1], Raw(cursor.text[cursor.at : end], "element")))
        cursor.at = end
        _close(cursor, opener[1])
    _close(cursor, owner)
    return pairs


def _close(cursor: Cursor, name: str) -> None:
    closer = cursor.take(_CLOSER)
    if closer is None or closer[1] != name:
        is_cut = closer is None and cursor.text.count(">", cursor.at) <= 1
        raise ReadError("truncated" if is_cut else "unparseable", "an element is not closed")


FAMILY = Family(
    (
        Dialect(
            "minimax-m3",
            regex(rf'{_PREFIX}<invoke name="(?P<name>{NAME})">'),
            lambda cursor, _: cursor.add(_elements(cursor, "invoke", 0), is_closed=True),
            (_TOKEN,),
        ),
    ),
    openers=f"{_PREFIX}<tool_call>",
    closers=rf"{_PREFIX}</tool_call>|\[e~\[",
)
