"""Forms without a marker: JSON and Python calls, bare or in one fence."""

import re

from ...syntax.patterns import regex
from ..bodies.json_calls import ENVELOPE, FENCE, PAIR, read_arguments, read_calls
from ..cursor import GAP, NAME, Cursor, Dialect, Family

_FENCE, _LIST = rf"(?:{FENCE}{GAP})?", rf"(?:\[{GAP})?"
_HERMES_CLOSER = regex("</tool_call>")


def _read(cursor: Cursor, head: re.Match[str]) -> None:
    first = len(cursor.calls)
    read_calls(cursor, head, is_marked=not cursor.is_bare)
    # With Hermes' opener damaged or lost, what is left of its wrapper tells the envelope from data.
    if cursor.dialect == "json" and (not cursor.is_bare or cursor.peek(_HERMES_CLOSER)):
        for call in cursor.calls[first:]:
            call.dialect, call.is_bare = "hermes", False


def _bare(name: str, head: str, starts: tuple[str, ...] = ()) -> Dialect:
    return Dialect(name, regex(f"(?={head})"), _read, starts, is_marked=False, is_bare=True)


def _mistral(gap: str) -> Dialect:
    """Read a call from a server that strips both of Mistral's tokens."""
    return Dialect("mistral", regex(rf"(?P<name>{NAME}){gap}(?=\{{)"), read_arguments, (), False, is_bare=True)


WHOLE_ANSWER = (
    _bare("json", f"{_FENCE}{_LIST}{ENVELOPE}"),
    _bare("pythonic", rf"{_FENCE}\[{GAP}(?:{NAME}\(|{PAIR})"),
    _bare("pythonic", rf"{_FENCE}(?P<name>{NAME})\("),
    _mistral(""),
)
# After prose, a fence is a quotation.
FAMILY = Family(
    (_bare("json", f"{_LIST}{ENVELOPE}", ("{",)), _bare("pythonic", rf"{_LIST}(?P<name>{NAME})\("), _mistral(""))
)
IN_A_SENTENCE = (*FAMILY.dialects, _mistral(" "))
