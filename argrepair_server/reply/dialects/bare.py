"""Forms without a marker: JSON and Python calls, bare or in one fence. They must be the whole answer."""

import re

from ...syntax.patterns import regex
from ..bodies.json_calls import ENVELOPE, FENCE, PAIR, read_arguments, read_calls
from ..cursor import GAP, NAME, Cursor, Dialect

_BEFORE = rf"(?:{FENCE}{GAP})?(?:\[{GAP})?"


def _read(cursor: Cursor, head: re.Match[str]) -> None:
    read_calls(cursor, head, is_marked=False)


DIALECTS = (
    Dialect("json", regex(rf"(?={_BEFORE}{ENVELOPE})"), _read, (), is_marked=False),
    Dialect("pythonic", regex(rf"(?=(?:{FENCE}{GAP})?\[{GAP}(?:{NAME}\(|{PAIR}))"), _read, (), is_marked=False),
    Dialect("pythonic", regex(rf"(?=(?:{FENCE}{GAP})?(?P<name>{NAME})\()"), _read, (), is_marked=False),
    # Mistral, from a server that strips both of its tokens.
    Dialect("mistral", regex(rf"(?P<name>{NAME})(?=\{{)"), read_arguments, (), is_marked=False),
)
