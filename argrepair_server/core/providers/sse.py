"""Server-sent events."""

import codecs
import re
from collections.abc import Callable

from msgspec import Struct

from ..reply.events import ReplyError
from ..syntax.patterns import regex
from ..syntax.values import Json, dumps, loads_exactly

# Where lines end in CRLF, a read that stops at the last CR has an LF still to come.
_END = regex(r"(?!\r?\n\r\Z)(?:\r\n|\r(?!\n)|\n){2}")
_PLAIN_END = regex(r"\n\n")
# A model's tokens come one to a read, in events of this form, which need no splitting into lines.
_USUAL = re.compile(rb"(?:event: ([\w.]++)\n)?data: (\{[^\r\n]*+)\n\n")


class Sse(Struct, frozen=True):
    raw: bytes
    """With its blank line."""
    name: str | None
    data: Json
    """An object, or else the text of the data, or None for a comment."""


def event(data: dict[str, Json], name: str | None = None) -> Sse:
    head = f"event: {name}\n" if name else ""
    return Sse(f"{head}data: {dumps(data, ensure_ascii=True)}\n\n".encode(), name, data)


def changed(sent: Sse, changes: dict[str, Json]) -> Sse:
    return event({**sent.data, **changes}, sent.name)


class Splitter:
    def __init__(self) -> None:
        self._pieces: list[str] = []

    def feed(self, data: bytes) -> list[bytes]:
        """The events that are now whole, each with its blank line."""
        if self._pieces in ([], [""]) and _USUAL.fullmatch(data):
            return [data]
        # Latin-1 keeps every byte, so that an event may be cut inside a character.
        earlier = self._pieces.pop() if self._pieces else ""
        self._pieces.append(earlier[:-3])
        text, start, events = earlier[-3:] + data.decode("latin-1"), 0, []
        for end in (_END if "\r" in text else _PLAIN_END).finditer(text):
            events.append("".join([*self._pieces, text[start : end.end()]]).encode("latin-1"))
            self._pieces, start = [], end.end()
        self._pieces.append(text[start:])
        return events

    def rest(self) -> bytes:
        """What has come since the last blank line."""
        return "".join(self._pieces).encode("latin-1")


def fields(raw: bytes) -> dict[str, str]:
    """An event's `event`, `data`, `id` and `retry`, where it has them. Raises UnicodeError."""
    found, data = {}, []
    for line in raw.removeprefix(codecs.BOM_UTF8).splitlines():
        if line.startswith(b":"):
            continue
        name, _, value = line.decode().partition(":")
        if name == "data":
            data.append(value.removeprefix(" "))
        elif name:
            found[name] = value.removeprefix(" ")
    return {**found, "data": "\n".join(data)} if data else found


class Parser:
    def __init__(self, read: Callable[[bytes], Sse] | None = None) -> None:
        self._splitter, self._read = Splitter(), read or read_event

    def feed(self, data: bytes) -> list[Sse]:
        """Give the events that are now whole. Empty data is the end of the body. Raises ReplyError."""
        if data:
            return [self._read(raw) for raw in self._splitter.feed(data)]
        # Proxies leave out the blank line after the last event.
        rest = self._splitter.rest().rstrip(b"\r\n")
        try:
            return [self._read(rest + b"\n\n")] if rest else []
        except ReplyError:
            return []  # it was cut off


def read_event(raw: bytes) -> Sse:
    try:
        if usual := _USUAL.fullmatch(raw):
            return Sse(raw, usual[1].decode() if usual[1] else None, loads_exactly(usual[2].decode()))
        found = fields(raw)
        # Only a comment can still have a bad byte, at which Python's SDKs would raise.
        raw = raw if raw.isascii() else raw.decode(errors="replace").encode()
        name, text = found.get("event"), found.get("data")
        name, text = name and name.strip(), text and text.strip()
        if text and text.startswith("{"):
            return Sse(raw, name, loads_exactly(text))
    except (ValueError, RecursionError):
        raise ReplyError("an event of the stream is not UTF-8 JSON") from None
    # It may be a piece of a call, so it must be neither relayed nor dropped.
    if any('"' in part for part in (text or "", *found)):
        raise ReplyError("an event of the stream has JSON that is not an object in its data")
    return Sse(raw, name, text)
