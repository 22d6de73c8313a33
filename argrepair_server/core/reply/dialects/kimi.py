"""Kimi K2, whose call has an id and JSON, and K3, which builds elements from three tokens."""

import re

from ...syntax.errors import ReadError
from ...syntax.patterns import regex
from ..bodies.json_calls import read_arguments
from ..bodies.tagged import Tags, read_tagged
from ..cursor import GAP, NAME, Cursor, Dialect, Family, Raw

_ID = regex(r"(?:functions\.)?(.+):\d+")
_ID_FROM_HISTORY = regex(r"functions_(.+)_\d+")
_ARGUMENTS = "<|tool_call_argument_begin|>"
# An id may also be all there is, or run on without end.
_AFTER_ID = rf"{GAP}{re.escape(_ARGUMENTS)}|(?={GAP}<\|tool_call_end\|>|[\w.:\-])"
_OPEN, _CLOSE, _SEP = r"<\|open\|>", r"<\|close\|>", r"<\|sep\|>"


def _read_k2(cursor: Cursor, head: re.Match[str]) -> None:
    named = _ID.fullmatch(cursor.name) or _ID_FROM_HISTORY.fullmatch(cursor.name)
    cursor.name = named[1] if named else cursor.name
    if not head[0].endswith(_ARGUMENTS):
        raise ReadError("truncated", "it ends before its arguments")
    read_arguments(cursor, head)


def _k3_value(opener: re.Match[str], text: str) -> Raw:
    return Raw(text, None if opener["type"] is None else "string" if opener["type"] == "string" else "json")


_K3_TAGS = Tags(
    opener=regex(rf'{_OPEN}argument key="(?P<key>[^"<>\n]{{1,128}}+)"(?: type="(?P<type>\w+)")?{_SEP}'),
    closer=regex(f"{_CLOSE}argument{_SEP}"),
    end=regex(f"{_CLOSE}call{_SEP}"),
    foreign=regex(f"{_OPEN}argument"),
    value=_k3_value,
)

_K3_JSON = regex(rf'{_OPEN}json(?: type="object")?{_SEP}')
_K3_JSON_END = regex(rf"{_CLOSE}json{_SEP}\s*+{_CLOSE}call{_SEP}")


def _read_k3(cursor: Cursor, head: re.Match[str]) -> None:
    if cursor.take(_K3_JSON):
        read_arguments(cursor, head)
        cursor.take(_K3_JSON_END)
    else:
        read_tagged(cursor, _K3_TAGS)


FAMILY = Family(
    (
        Dialect(
            "kimi-k2",
            regex(rf"<\|tool_call_begin\|>{GAP}(?P<name>[\w.:\-]{{0,160}}+)(?:{_AFTER_ID})"),
            _read_k2,
            ("<|tool_call",),
        ),
        Dialect(
            "kimi-k3",
            regex(rf'{_OPEN}(?:tools)?call tool="(?P<name>{NAME})"(?: index="\d{{1,4}}")?{_SEP}'),
            _read_k3,
            ("<|open|>",),
        ),
    ),
    openers=rf"<\|tool_calls?_section_begin\|>|{_OPEN}tools{_SEP}",
    closers=rf"<\|tool_call(?:s?_section)?_end\|>|{_CLOSE}(?:tools|message){{1,3}}{_SEP}|<\|end_of_msg\|>",
)
