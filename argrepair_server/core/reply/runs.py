"""Reading a run: calls with nothing but wrappers between them."""

from typing import NamedTuple

from ..syntax.errors import ReadError
from ..syntax.patterns import regex
from .cursor import GAP, Cursor, NotACall, Written, after_space
from .dialects import CLOSERS, DIALECTS
from .offer import Offer
from .scanner import OPENER, Start, head_at

_CLOSER = regex(CLOSERS)
_FENCE = regex("```++|~~~++")
# Data has a name too, but seldom an identifier with `arguments` next to it.
_PLAIN_ENVELOPE = regex(
    rf"""(?:\[{GAP})?\{{{GAP}"name"{GAP}:{GAP}"[A-Za-z_][\w.\-]{{0,127}}+"{GAP},"""
    rf"""{GAP}"(?:arguments|parameters)"{GAP}:{GAP}\{{"""
)


class Run(NamedTuple):
    start: int
    end: int
    calls: list[Written]
    """If one cannot be read, it is the last. A text that only looks like a call has none."""
    is_marked: bool = False
    is_fenced: bool = False
    is_lookalike: bool = False
    ends_in_an_opener: bool = False

    @property
    def error(self) -> ReadError | None:
        return self.calls[-1].error if self.calls else None


def read_run(text: str, start: Start, offer: Offer) -> Run:
    cursor, dialects, is_marked, is_opened = Cursor(text, start.at + start.fence, offer), start.dialects, False, False
    while True:
        at, end, count = after_space(text, cursor.at), cursor.at, len(cursor.calls)
        if found := head_at(text, at, dialects, offer):
            dialect, head = found
            _close_last(cursor)
            is_marked = is_marked if cursor.calls else dialect.is_marked or is_opened
            cursor.start, cursor.at, cursor.dialect = at, head.end(), dialect.name
            cursor.name, cursor.is_bare = head.groupdict().get("name") or "", dialect.is_bare and not is_opened
            is_opened = False
            try:
                dialect.read(cursor, head)
            except NotACall:
                cursor.at, cursor.calls = end, cursor.calls[:count]
                break
            except ReadError as failure:
                # Without its offset, which counts in a text that the cascade does not get.
                error = ReadError(failure.code, failure.reason)
                where = dialect.name, cursor.start, len(text)
                cursor.calls.append(Written(cursor.name, None, *where, error=error, is_bare=cursor.is_bare))
                break
            dialects = DIALECTS if is_marked else start.dialects
        elif (closer := cursor.take(_CLOSER)) or cursor.take(OPENER):
            is_opened = not closer
            _close_last(cursor)
        else:
            break
    if start.fence:
        cursor.take(_FENCE)
    is_fenced = _FENCE.match(text, start.at) is not None
    run = Run(start.at, cursor.at, cursor.calls, is_marked, is_fenced, ends_in_an_opener=is_opened)
    return run._replace(is_lookalike=_is_lookalike(text, run, offer))


def _is_lookalike(text: str, run: Run, offer: Offer) -> bool:
    if any(offer.tool(call.name) for call in run.calls):
        return False
    if not run.calls or run.is_fenced:
        return True
    if not run.is_marked:
        return not _PLAIN_ENVELOPE.match(text, run.start)
    # A marker round something unreadable that names no tool is a pattern, such as {"name": <tool>}.
    return run.error is not None and run.error.code == "unparseable"


def _close_last(cursor: Cursor) -> None:
    if cursor.calls:
        cursor.calls[-1].is_closed = not cursor.calls[-1].has_open_value
