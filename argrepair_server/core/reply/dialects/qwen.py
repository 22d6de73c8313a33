"""Qwen3-Coder's XML, and Llama's function tag, which opens in the same way."""

import re

from ...syntax.markers import one_of
from ...syntax.patterns import regex
from ..bodies.json_calls import read_arguments
from ..bodies.tagged import Tags, read_tagged
from ..cursor import GAP, NAME, Dialect, Family, Raw, less_a_character

_FUNCTION = rf"""<function=["']?(?P<name>{NAME})["']?>"""
_DAMAGED_STARTS = ("<function=", "<name>", *(text for text in less_a_character("<function=") if text.endswith("=")))
_DAMAGED = f"(?:{one_of(_DAMAGED_STARTS)})"


def _unpadded(opener: re.Match[str], text: str) -> Raw:
    """The template puts each tag on a line of its own."""
    newline = "\r\n" if text.startswith("\r\n") else "\n"
    return Raw(text.removeprefix(newline).removesuffix(newline))


_TAGS = Tags(
    opener=regex(r"<parameter=(?P<key>[^<>\n]{1,128}+)>"),
    closer=regex("</parameter>"),
    end=regex("</function>|</tool_call>"),
    foreign=regex(r"<parameter=|(?m:^)parameter=\w+>"),
    value=_unpadded,
    early_end=regex(r"\n(?=</function>)"),
)

FAMILY = Family(
    (
        Dialect(
            "qwen-xml",
            regex(rf"{_FUNCTION}(?={GAP}(?:<param|</function>))"),
            lambda cursor, _: read_tagged(cursor, _TAGS),
            ("<function=",),
        ),
        Dialect(
            "qwen-xml",
            regex(rf"{_DAMAGED}(?P<name>{NAME})>?(?:{GAP}</(?:parameter|name)>)?(?={GAP}<parameter=)"),
            lambda cursor, _: read_tagged(cursor, _TAGS),
            _DAMAGED_STARTS,
            is_marked=False,
        ),
        Dialect("llama-tag", regex(rf"{_FUNCTION}(?={GAP}\{{)"), read_arguments, ("<function=",)),
    ),
    closers="</function>",
)
