"""Bytes to messages and back, in either framing. No I/O, and no input makes it lose its place for good."""

import re
from typing import NamedTuple

MAX_MESSAGE = 64 << 20
_MAX_HEADER = 8192

_USUAL_HEADER = re.compile(rb"Content-Length: (\d{1,7})\r\n\r\n")
_HEADER = re.compile(rb"(?:[\w-]++:[^\r\n]*+\r?\n)++\r?\n")
_HEADER_SO_FAR = re.compile(rb"(?:[\w-]++:[^\r\n]*+\r?\n)*+[\w-]*+(?::[^\r\n]*+)?\r?\Z|\xef\xbb?\Z")
"""The start of a header, or of a byte-order mark before one."""
# A JSON text cannot hold this, since its strings hold no raw line break.
_LENGTH = re.compile(rb"content-length:[ \t]{0,8}+(\d{1,30}+)[ \t]{0,8}+\r?\n", re.IGNORECASE)
_BLANK = re.compile(rb"(?:\s|\xef\xbb\xbf)*+")
_TOO_LARGE = f"The message is over the limit of {MAX_MESSAGE >> 20} MiB."


class BadFrame(NamedTuple):
    reason: str
    too_large: bool = False
    head: bytes = b""
    """The start of the body, which may hold the request's id."""


class Framer:
    def __init__(self) -> None:
        self._buffer = bytearray()
        self._lines: bool | None = None
        self._length: int | None = None
        self._skipping = False

    def frame(self, body: bytes) -> bytes:
        return body + b"\n" if self._lines else b"Content-Length: %d\r\n\r\n%b" % (len(body), body)

    def feed(self, data: bytes) -> list[bytes | BadFrame]:
        """The messages that `data` completes. Empty `data` is the end of the input."""
        seen = len(self._buffer)
        self._buffer += data
        if self._lines is None:
            del self._buffer[: _blank_end(self._buffer, 0)]
            first = self._buffer[:3]
            if b"\xef\xbb\xbf".startswith(first):
                return []
            self._lines, seen = first.startswith((b"{", b"[")), 0
        if self._lines:
            if not data:
                self._buffer += b"\n"
            return self._read_lines(seen)
        messages = self._read_frames()
        if not data and (self._length is not None or (self._buffer.strip() and not self._skipping)):
            messages.append(BadFrame("The input ended in the middle of a message."))
        return messages

    def _read_lines(self, seen: int) -> list[bytes | BadFrame]:
        buffer, start = self._buffer, 0
        messages: list[bytes | BadFrame] = []
        while (end := buffer.find(b"\n", max(start, seen))) >= 0:
            if self._skipping:
                self._skipping = False
            elif end - start > MAX_MESSAGE:
                messages.append(BadFrame(_TOO_LARGE, True, bytes(buffer[start : start + 512])))
            elif line := bytes(buffer[start:end]).strip():
                messages.append(line)
            start = end + 1
        del buffer[:start]
        if len(buffer) > MAX_MESSAGE and not self._skipping:
            messages.append(BadFrame(_TOO_LARGE, True, bytes(buffer[:512])))
            self._skipping = True
        if self._skipping:
            buffer.clear()
        return messages

    def _read_frames(self) -> list[bytes | BadFrame]:
        buffer, at = self._buffer, 0
        messages: list[bytes | BadFrame] = []
        while True:
            if self._length is not None:
                if len(buffer) - at < self._length:
                    break
                with memoryview(buffer) as view:
                    messages.append(bytes(view[at : at + self._length]))
                at += self._length
                self._length = None
            elif at == len(buffer):
                break
            elif self._skipping:
                found = _LENGTH.search(buffer, at)
                at = found.start() if found else max(at, len(buffer) - 64)
                self._skipping = not found
                if not found:
                    break
            elif header := _USUAL_HEADER.match(buffer, at):
                self._length, at = int(header[1]), header.end()
            else:
                at = _blank_end(buffer, at)
                if len(buffer) - at < _MAX_HEADER and _HEADER_SO_FAR.match(buffer, at):
                    break
                at = self._read_header(at, messages)
        del buffer[:at]
        return messages

    def _read_header(self, at: int, messages: list[bytes | BadFrame]) -> int:
        buffer = self._buffer
        header = _HEADER.match(buffer, at, at + _MAX_HEADER)
        length = header and _LENGTH.search(buffer, at, header.end())
        if header and length and int(length[1]) <= MAX_MESSAGE:
            self._length = int(length[1])
            return header.end()
        # The length cannot be trusted, so look for the next header instead of counting.
        self._skipping = True
        if header and length:
            messages.append(BadFrame(_TOO_LARGE, True, bytes(buffer[header.end() : header.end() + 512])))
        else:
            messages.append(BadFrame("Expected a header with Content-Length: <bytes>, and then a blank line."))
        return header.end() if header else at + 1


def _blank_end(buffer: bytearray, at: int) -> int:
    match = _BLANK.match(buffer, at)
    return match.end() if match else at
