"""DeepSeek V3, R1 and V3.1. Its later DSML is in `invoke`."""

from ...syntax.patterns import regex
from ..bodies.json_calls import read_arguments
from ..cursor import GAP, NAME, Dialect, Family


def _token(words: str) -> str:
    return f"<[｜|]{words.replace(' ', '[▁_]')}[｜|]>"


_BEGIN, _SEP, _STARTS = _token("tool call begin"), _token("tool sep"), ("<｜tool", "<|tool")

FAMILY = Family(
    (
        Dialect("deepseek-v3", regex(rf"{_BEGIN}{GAP}function{_SEP}(?P<name>{NAME})"), read_arguments, _STARTS),
        Dialect("deepseek-v3.1", regex(rf"{_BEGIN}{GAP}(?P<name>{NAME}){_SEP}"), read_arguments, _STARTS),
    ),
    openers=_token("tool calls begin"),
    closers=_token("(?:tool calls? end|end of sentence)"),
)
