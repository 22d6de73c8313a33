"""Llama 3's JSON and Llama 4's Python calls, where they have markers. Without, they are in `bare`."""

from ...syntax.patterns import regex
from ..bodies.json_calls import ENVELOPE, read_calls
from ..cursor import GAP, NAME, Dialect, Family

FAMILY = Family(
    (
        # The tag also opens code for Llama's own interpreter, which is no call of ours.
        Dialect("llama-json", regex(rf"<\|python_tag\|>(?={GAP}(?:\[{GAP})?{ENVELOPE})"), read_calls, ("<|python_",)),
        Dialect(
            "pythonic",
            regex(rf"<\|(?:python_start|python_tag|tool_call_start)\|>(?={GAP}\[{GAP}{NAME}\()"),
            read_calls,
            ("<|python_", "<|tool_call_start"),
        ),
    ),
    closers=r"<\|python_end\|>",
)
