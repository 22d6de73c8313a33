"""Gemma 4 and FunctionGemma: bare keys, and strings between tokens."""

import re

from ...syntax.patterns import regex
from ..bodies.literals import read_literals
from ..cursor import GAP, Cursor, Dialect, Family

_CALL = r"call:(?P<name>[\w.:\-]{1,128}+)(?=[{(])"


def _read(cursor: Cursor, head: re.Match[str]) -> None:
    read_literals(cursor)


FAMILY = Family(
    (
        Dialect("gemma", regex(rf"<\|tool_call>{GAP}{_CALL}"), _read, ("<|tool_call>",)),
        Dialect("function-gemma", regex(rf"<start_function_call>{GAP}{_CALL}"), _read, ("<start_function_call>",)),
        Dialect("gemma", regex(_CALL), _read, ("call:",), is_marked=False),
    ),
    closers=r"<tool_call\|>|<end_function_call>",
)
