"""Server-sent events."""

from msgspec import Struct

from ...reply.events import ReplyError
from ...syntax.patterns import regex
from ...syntax.values import Json, dumps, loads_exactly

# Where lines end in CRLF, a read that stops at the last CR has an LF still to come.
_END = regex(r"(?!\r?\n\r\Z)(?:\r\n|\r(?!\n)|\n){2}")
_LINE_END = regex(r"\r\n|\r|\n")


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
    """Without changes, it keeps its bytes."""
    return event({**sent.data, **changes}, sent.name) if changes else sent


class Parser:
    def __init__(self) -> None:
        self._pieces: list[str] = []

    def feed(self, data: bytes) -> list[Sse]:
        """The events that are now whole. Raises ReplyError."""
        # Latin-1 keeps every byte, so that an event may be cut inside a character.
        earlier = self._pieces.pop() if self._pieces else ""
        self._pieces.append(earlier[:-3])
        text, start, events = earlier[-3:] + data.decode("latin-1"), 0, []
        for end in _END.finditer(text):
            events.append(_read("".join([*self._pieces, text[start : end.end()]]).encode("latin-1")))
            self._pieces, start = [], end.end()
        self._pieces.append(text[start:])
        return events


def _read(raw: bytes) -> Sse:
    name, lines = None, []
    try:
        for line in _LINE_END.split(raw.decode("utf-8-sig")):
            field, _, value = line.partition(":")
            if field == "data":
                lines.append(value.removeprefix(" "))
            elif field == "event":
                name = value.strip()
        text = "\n".join(lines).strip() if lines else None
        return Sse(raw, name, loads_exactly(text) if text and text.startswith("{") else text)
    except (ValueError, RecursionError):
        raise ReplyError("an event of the stream is not UTF-8 JSON") from None
