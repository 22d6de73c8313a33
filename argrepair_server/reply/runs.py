"""Reading a run: calls with nothing but wrappers between them."""

from typing import NamedTuple

from ..syntax.errors import ReadError
from ..syntax.patterns import regex
from .cursor import Cursor, NotACall, Written, after_space
from .dialects import CLOSERS, DIALECTS
from .offer import Offer
from .scanner import OPENER, Start, head_at

_CLOSER = regex(CLOSERS)


class Run(NamedTuple):
    start: int
    end: int
    calls: list[Written]
    """If one cannot be read, it is the last."""
    is_marked: bool
    is_lookalike: bool

    @property
    def error(self) -> ReadError | None:
        return self.calls[-1].error if self.calls else None


def read_run(text: str, start: Start, offer: Offer) -> Run:
    cursor, dialects, is_marked = Cursor(text, start.at, offer), start.dialects, False
    while True:
        at = after_space(text, cursor.at)
        if found := head_at(text, at, dialects, offer):
            dialect, head = found
            _close_last(cursor)
            is_marked = is_marked if cursor.calls else dialect.is_marked or at > start.at
            cursor.start, cursor.at, cursor.dialect = at, head.end(), dialect.name
            cursor.name = head.groupdict().get("name") or ""
            try:
                dialect.read(cursor, head)
            except NotACall:
                return Run(start.at, start.at, [], is_marked, is_lookalike=True)
            except ReadError as failure:
                # Without its offset, which counts in a text that the cascade does not get.
                error = ReadError(failure.code, failure.reason)
                cursor.calls.append(Written(cursor.name, None, dialect.name, cursor.start, len(text), error=error))
                break
            dialects = DIALECTS if is_marked else start.dialects
        elif cursor.take(_CLOSER) or cursor.take(OPENER):
            _close_last(cursor)
        else:
            break
    run = Run(start.at, cursor.at, cursor.calls, is_marked, is_lookalike=False)
    # A marker round something unreadable that names no tool is a pattern, such as {"name": <tool>}.
    needs_a_tool = not is_marked or (run.error is not None and run.error.code == "unparseable")
    return run._replace(is_lookalike=needs_a_tool and not any(offer.tool(call.name) for call in run.calls))


def _close_last(cursor: Cursor) -> None:
    if cursor.calls:
        cursor.calls[-1].is_closed = not cursor.calls[-1].has_open_value
