"""Mistral: a list of envelopes in the older models, and a name and its arguments in the newer."""

from ...syntax.patterns import regex
from ..bodies.json_calls import read_arguments, read_calls
from ..cursor import GAP, NAME, Dialect, Family

_CALLS, _ID, _ARGS = r"\[TOOL_CALLS\]", r"(?:\[CALL_ID\]\w{1,64}+)?", r"\[ARGS\]"

FAMILY = Family(
    (
        Dialect("mistral-list", regex(rf"{_CALLS}(?={GAP}(?:\[{GAP})?\{{)"), read_calls, ("[TOOL_CALLS]",)),
        Dialect(
            "mistral",
            regex(rf"{_CALLS}{GAP}(?P<name>{NAME}){_ID}(?:{_ARGS}|(?=\{{))"),
            read_arguments,
            ("[TOOL_CALLS]",),
        ),
        Dialect("mistral", regex(rf"(?P<name>{NAME}){_ID}{_ARGS}"), read_arguments, (), is_marked=False),
    )
)
