"""The two forms of Gemini's stream: server-sent events, and one JSON array that arrives a piece at a time."""

import re

from ...reply.events import ReplyError
from ...syntax.values import dumps, loads_exactly
from ..sse import Parser, Sse, event, read_event
from ..stream import Object

_BETWEEN_CHUNKS = re.compile(rb"[^\s\[\],]")
_IN_A_CHUNK = re.compile(rb'["{}]')
_IN_A_STRING = re.compile(rb'["\\]')
_DATA = b"data: "


def _read_chunk(raw: bytes) -> Sse:
    try:
        return Sse(raw, None, loads_exactly(raw))
    except (ValueError, RecursionError):
        raise ReplyError("a chunk of the stream is not UTF-8 JSON") from None


class Events:
    """Reads the upstream's events, and writes the agent's."""

    def __init__(self) -> None:
        # An error comes as bare JSON.
        self._parser = Parser(lambda raw: _read_chunk(raw) if raw.lstrip().startswith(b"{") else read_event(raw))
        self._is_begun = False

    def feed(self, data: bytes) -> list[Sse]:
        return self._parser.feed(data)

    def write(self, chunk: Object, raw: bytes = b"") -> bytes:
        """Frame a chunk. `raw` is how it came, if it is the upstream's."""
        return raw if raw.startswith(_DATA) else event(chunk).raw

    def keep_alive(self) -> bytes:
        """Begin the next event. Google's SDKs fail on a comment, and would keep an empty chunk in the history."""
        return _DATA

    def on_the_wire(self, data: bytes) -> bytes:
        """Go on with the event that a keep-alive has begun. Its JSON may start with spaces."""
        was_begun, self._is_begun = self._is_begun, data == _DATA
        return b" " + data.removeprefix(_DATA) if was_begun else data

    def end(self) -> bytes:
        return b""

    def fail(self, error: Object) -> bytes:
        # The Node SDK would take a whole event with an error for an empty reply.
        return f"{dumps(error, ensure_ascii=True)}\n".encode()


class Array:
    """Reads the upstream's array, and writes the agent's."""

    def __init__(self) -> None:
        self._data = bytearray()
        self._at = self._depth = 0
        self._is_in_string = False
        self._before = b"["

    def feed(self, data: bytes) -> list[Sse]:
        self._data += data
        chunks = []
        while found := self._next_mark():
            mark, self._at = found[0], found.end()
            if not self._depth:
                if mark != b"{":
                    raise ReplyError("the stream is not an array of objects")
                del self._data[: found.start()]
                self._at = self._depth = 1
            elif mark == b"\\":
                self._at += 1
            elif mark == b'"':
                self._is_in_string = not self._is_in_string
            else:
                self._depth += 1 if mark == b"{" else -1
                if not self._depth:
                    chunks.append(_read_chunk(bytes(self._data[: self._at])))
        self._at = max(self._at, len(self._data))
        return chunks

    def _next_mark(self) -> re.Match[bytes] | None:
        marks = _IN_A_STRING if self._is_in_string else _IN_A_CHUNK if self._depth else _BETWEEN_CHUNKS
        return marks.search(self._data, self._at)

    def write(self, chunk: Object, raw: bytes = b"") -> bytes:
        before, self._before = self._before, b",\r\n"
        return before + (raw or dumps(chunk, ensure_ascii=True).encode())

    def keep_alive(self) -> bytes:
        return b" "

    def on_the_wire(self, data: bytes) -> bytes:
        return data

    def end(self) -> bytes:
        return b"]"

    def fail(self, error: Object) -> bytes:
        return self.write(error) + self.end()
