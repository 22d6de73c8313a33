"""Cutting what is read from a pipe into lines, of which none may be over the limit."""

import re
from typing import NamedTuple

from ...rpc.framing import MAX_MESSAGE
from ..message import Message

OVER_THE_LIMIT = f"over the limit of {MAX_MESSAGE >> 20} MiB"

_EDGE = 1024
_TEXT = rb'"(?:[^"\\]|\\.)*+"'
_PLAIN_MEMBER = rb"\s*+%b\s*+:\s*+(?:%b|[\w.+-]++)\s*+" % (_TEXT, _TEXT)
_FIRST_MEMBERS = re.compile(rb"\s*+\{((?:%b,)++)" % _PLAIN_MEMBER)
_LAST_MEMBERS = re.compile(rb"((?:,%b)++)\}\s*+\Z" % _PLAIN_MEMBER)


class LongLine(NamedTuple):
    """The two ends of a line that was too long to keep."""

    head: bytes
    tail: bytes

    def envelope(self) -> Message:
        """Gives the message's id and method, which some SDKs write first and others last."""
        first, last = _FIRST_MEMBERS.match(self.head), _LAST_MEMBERS.search(self.tail)
        return Message.of(b'{%b"":0%b}' % (first[1] if first else b"", last[1] if last else b""))


class LineSplitter:
    def __init__(self) -> None:
        self._line = bytearray()
        self._is_too_long = False

    def feed(self, data: bytes) -> list[bytes | LongLine]:
        """Returns the lines that are now whole. No data is the end, which gives what is left."""
        if not data:
            return [self._take(b"")] if self._line else []
        *whole, rest = data.split(b"\n")
        lines = []
        for piece in whole:
            self._add(piece)
            lines.append(self._take(b"\n"))
        self._add(rest)
        return lines

    def _add(self, piece: bytes) -> None:
        self._line += piece
        if self._is_too_long or len(self._line) > MAX_MESSAGE:
            self._line, self._is_too_long = self._line[:_EDGE] + self._line[-_EDGE:], True

    def _take(self, end: bytes) -> bytes | LongLine:
        line, was_too_long = b"".join((self._line, end)), self._is_too_long
        self._line, self._is_too_long = bytearray(), False
        return LongLine(line[:_EDGE], line[-_EDGE:]) if was_too_long else line
