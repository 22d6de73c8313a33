"""MiniCPM: `function` and `param` elements. A value with markup or several lines is in a CDATA section."""

import re

from ...syntax.errors import ReadError
from ...syntax.patterns import regex
from ..bodies.tagged import Tags, read_tagged
from ..cursor import GAP, NAME, Dialect, Family, Raw

_START, _END = "<![CDATA[", "]]>"


def _value(opener: re.Match[str], text: str) -> Raw:
    section = text.strip()
    if not section.startswith(_START):
        return Raw(text)
    if section.find(_END) != len(section) - len(_END):
        raise ReadError("ambiguous-parse", "a CDATA section does not end where its value does")
    return Raw(section[len(_START) : -len(_END)])


_TAGS = Tags(
    opener=regex(r"""<param name=["'](?P<key>[^"'<>\n]{1,128}+)["'] ?>"""),
    closer=regex("</param>"),
    end=regex("</function>"),
    foreign=regex("<param name="),
    value=_value,
)

FAMILY = Family(
    (
        Dialect(
            "minicpm",
            regex(rf"""<function name=["'](?P<name>{NAME})["'] ?>(?={GAP}(?:<param |</function>))"""),
            lambda cursor, _: read_tagged(cursor, _TAGS),
            ("<function name=",),
        ),
    )
)
