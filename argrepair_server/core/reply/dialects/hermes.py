"""An envelope after a marker: Hermes and Qwen's JSON, Granite and Phi."""

import re

from ...syntax.markers import one_of
from ...syntax.patterns import regex
from ..bodies.json_calls import CALLS, check_is_idle, read_arguments, read_calls
from ..cursor import GAP, NAME, Cursor, Dialect, Family, less_a_character

# Those that lack their > have a pattern each, since they also begin other tags.
_DAMAGED_OPENERS = tuple(text for text in less_a_character("<tool_call>") if text.endswith(">"))
_DAMAGED_CLOSERS = (*(text for text in less_a_character("</tool_call>") if "/" in text and ">" in text), "</_call>")
_STARTS = ("<tool_call>", "<tool_call ", "<tool_call|", "<tool_call\n", "<tool_call{", "<tool_calls>", "<tools>")
_ID = r"""( id=["'][^"'<>\n]{0,128}+["'])?"""


def _read_after_attributes(cursor: Cursor, head: re.Match[str]) -> None:
    if head[1] or head[3]:
        check_is_idle("id", cursor)
    read_arguments(cursor, head)


FAMILY = Family(
    (
        Dialect(
            "hermes", regex(rf"<(?:tool_calls?|tools)>(?={GAP}{CALLS})"), read_calls, (*_STARTS, *_DAMAGED_OPENERS)
        ),
        Dialect(
            "hermes",
            regex(rf"<tool_call>{GAP}(?:<function>)?(?P<name>{NAME})(?:</function>)?(?={GAP}\{{)"),
            read_arguments,
            _STARTS,
        ),
        Dialect(
            "hermes",
            regex(rf"""<tool_call{_ID} name=["'](?P<name>{NAME})["']{_ID} ?>(?={GAP}\{{)"""),
            _read_after_attributes,
            _STARTS,
        ),
        Dialect(
            "granite",
            regex(rf"(?:<\|tool_call\|>|<function_call>)(?={GAP}{CALLS})"),
            read_calls,
            ("<|tool_call|>", "<function_call>"),
        ),
        Dialect("phi", regex(rf"functools(?=\[{GAP}\{{)"), read_calls, ("functools[",)),
    ),
    openers=rf"<tool_calls?>|<tool_call(?:\|(?!>)|(?=\n| ?\{{))|{one_of(_DAMAGED_OPENERS)}",
    closers=rf"</(?:tool_calls?|tools|function_call)>|<\|/tool_call\|>|</tool_call\b|{one_of(_DAMAGED_CLOSERS)}",
)
