"""An envelope after a marker: Hermes and Qwen's JSON, Granite and Phi."""

import re

from ...syntax.patterns import regex
from ..bodies.json_calls import CALLS, ENVELOPE, read_arguments, read_calls
from ..cursor import GAP, NAME, Cursor, Dialect, Family, NotACall

_CLOSER = regex(r"</tool_call>")
_STARTS = ("<tool_call>", "<tool_calls>", "<tools>")


def _read_before_closer(cursor: Cursor, head: re.Match[str]) -> None:
    """With the opener lost, only the closer tells the envelope from data."""
    read_calls(cursor, head, is_marked=False)
    if not cursor.peek(_CLOSER):
        raise NotACall


FAMILY = Family(
    (
        Dialect("hermes", regex(rf"<(?:tool_calls?|tools)>(?={GAP}{CALLS})"), read_calls, _STARTS),
        Dialect(
            "hermes",
            regex(rf"<tool_call>{GAP}(?:<function>)?(?P<name>{NAME})(?:</function>)?(?={GAP}\{{)"),
            read_arguments,
            _STARTS,
        ),
        Dialect("hermes", regex(rf"(?={ENVELOPE})"), _read_before_closer, ("{",), is_marked=False),
        Dialect(
            "granite",
            regex(rf"(?:<\|tool_call\|>|<function_call>)(?={GAP}{CALLS})"),
            read_calls,
            ("<|tool_call|>", "<function_call>"),
        ),
        Dialect("phi", regex(rf"functools(?=\[{GAP}\{{)"), read_calls, ("functools[",)),
    ),
    openers=r"<tool_calls?>",
    closers=r"</(?:tool_calls?|tools|function_call)>|<\|/tool_call\|>",
)
