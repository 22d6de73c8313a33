"""GLM: a bare name, then tags for each key and each value. Any of the inner tags may be lost or doubled."""

import re

from ...syntax.errors import ReadError
from ...syntax.patterns import regex
from ..bodies.tagged import Tags, read_tagged
from ..cursor import GAP, NAME, Cursor, Dialect, Family, NotACall

_KEY_END = regex("</arg_key>")
_STRAY_KEY_END = regex(r"</arg_key>(?=\s*+(?:<arg_key>|</tool_call>))")
_STRAY_CLOSER = regex("</arg_value>")
_TAGS = Tags(
    opener=regex(
        r"(?:<arg_key>|<tool_call>){0,3}+(?P<key>[^<>\s][^<>\n]{0,127}+)"
        r"(?:(?:</arg_key>){1,2}+(?:\s*+(?:<arg_value>){1,2}+)?|<arg_value>)"
    ),
    closer=regex("(?:</arg_value>){1,2}"),
    end=regex("</tool_call>"),
    foreign=regex("</?arg_key>|<arg_value>"),
    early_end=regex("(?=</tool_call>)"),
)


def _read(cursor: Cursor, head: re.Match[str]) -> None:
    if head[0][len("<tool_call>")] == " " and not cursor.offer.tool(cursor.name):
        raise NotACall  # as in "Use <tool_call> and </tool_call>"
    if not cursor.take(_STRAY_KEY_END) and cursor.peek(_KEY_END):
        cursor.name = _unfused(cursor, head["name"])
        cursor.at = head.start("name") + len(cursor.name)
    cursor.take(_STRAY_CLOSER)
    read_tagged(cursor, _TAGS)


def _unfused(cursor: Cursor, fused: str) -> str:
    """The tool whose name and one of whose parameters make up `fused`."""
    tools = cursor.offer.toolbox.by_name
    splits = ((fused[:end], fused[end:]) for end in range(1, len(fused)))
    names = [name for name, key in splits if name in tools and key in tools[name].tool.as_written.properties]
    if len(names) != 1:
        raise ReadError("ambiguous-parse", "the tool's name runs into the first key")
    return names[0]


FAMILY = Family(
    (
        Dialect(
            "glm",
            regex(rf"<tool_call>{GAP}(?P<name>{NAME})(?={GAP}(?:</?arg_|</?tool_call>|{NAME}</arg_key>))"),
            _read,
            ("<tool_call>",),
        ),
    )
)
