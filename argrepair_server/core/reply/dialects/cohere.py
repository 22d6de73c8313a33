"""Cohere: a list of envelopes, between tokens or, in Command R, in a fence after `Action:`."""

import re

from ...syntax.patterns import regex
from ..bodies.json_calls import CALLS, FENCE, read_calls
from ..cursor import GAP, Cursor, Dialect, Family, NotACall


def _read(cursor: Cursor, head: re.Match[str]) -> None:
    read_calls(cursor, head)
    # This is how the model says that it needs no tool.
    cursor.calls = [call for call in cursor.calls if call.name.replace("_", "-") != "directly-answer"]
    if not cursor.calls:
        raise NotACall


FAMILY = Family(
    (
        Dialect("cohere", regex(rf"<\|START_ACTION\|>(?={GAP}{CALLS})"), _read, ("<|START_ACTION|>",)),
        Dialect("cohere", regex(rf"Action:(?={GAP}{FENCE}{GAP}(?:\[{GAP})?\{{)"), _read, ("Action:",), is_marked=False),
    ),
    closers=r"<\|END_ACTION\|>",
)
