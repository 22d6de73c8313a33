"""What the three APIs' streams share: a queue of events, whose head goes out as soon as it may.

One stream to the agent can take several attempts from the upstream. What has gone out stays, and the rest of an
attempt is rewritten to match its repaired reply.
"""

from collections import deque
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from ...reply.events import Break, Event, OtherCall, Text
from ...reply.machine import Machine
from ...syntax.values import Json
from ..turn import Field
from .sse import Parser, Sse

Role = Literal["opening", "text", "closing", "call", "end", "other"]


class Entry(Struct):
    event: Sse
    role: Role
    unit: int = 0
    """The upstream's number for the block or item that it belongs to."""
    text: str = ""
    start: int = 0
    """Where `text` stands in the attempt's prose."""


class Stream:
    def __init__(self) -> None:
        self.attempt = -1
        self._out: list[bytes] = []

    def begin(self, machine: Machine) -> None:
        """Start an attempt."""
        self.attempt += 1
        self.is_over = self.has_failed = False
        """`has_failed` means that the upstream sent an error, which has been passed on."""
        self._machine, self._parser = machine, Parser()
        self._queue: deque[Entry] = deque()
        self._openers: list[Entry] = []
        self._fed = self._released = 0

    def feed(self, data: bytes) -> bytes:
        """What may go to the agent now. Raises ReplyError."""
        for event in self._parser.feed(data):
            if not self.is_over:
                self._take(event, Field(event.data, "event") if isinstance(event.data, dict) else None)
                self._drain()
        return self._flush()

    def reply(self) -> dict[str, Json] | None:
        """The attempt as a whole response, or None if the stream ended before its last event."""
        raise NotImplementedError

    def rest(self, reply: dict[str, Json], *, is_changed: bool, is_last: bool) -> bytes:
        """The end of the attempt, given what has become of `reply()`. Unless it `is_last`, only its prose."""
        held, self._openers = [*self._openers, *self._queue], []
        self._queue.clear()
        if self.attempt or is_changed:
            self._rewrite(held, reply, is_last=is_last)
        else:
            self._out += [entry.event.raw for entry in held]
        return self._flush()

    def keep_alive(self) -> bytes:
        return b": keep-alive\n\n"

    def error(self, message: str) -> bytes:
        """The API's own event for it."""
        raise NotImplementedError

    def _take(self, event: Sse, data: Field | None) -> None:
        raise NotImplementedError

    def _rewrite(self, held: list[Entry], reply: dict[str, Json], *, is_last: bool) -> None:
        raise NotImplementedError

    def _with_text(self, event: Sse, text: str, *, is_first: bool = True) -> Sse:
        raise NotImplementedError

    def _emit(self, entry: Entry) -> None:
        raise NotImplementedError

    def _fail(self, event: Sse) -> None:
        self._queue.clear()
        self._out.append(event.raw)
        self.is_over = self.has_failed = True

    def _hold(self, event: Sse, role: Role, unit: int = 0) -> None:
        self._queue.append(Entry(event, role, unit))

    def _hold_text(self, event: Sse, text: str, unit: int = 0) -> None:
        self._queue.append(Entry(event, "text", unit, text, self._fed))
        self._fed += len(text)
        self._tell(Text(text))

    def _starts(self, *, is_call: bool) -> None:
        """Something other than more of the same text begins."""
        self._tell(OtherCall() if is_call else Break())

    def _tell(self, event: Event) -> None:
        self._released += sum(len(given.text) for given in self._machine.feed(event) if isinstance(given, Text))

    def _drain(self) -> None:
        while self._queue and (head := self._queue[0]).role not in ("call", "end"):
            count = self._released - head.start
            if head.role == "text" and count < len(head.text):
                if count > 0:
                    self._send(self._cut(head, count))
                    later = head.text[count:]
                    self._queue[0] = Entry(
                        self._with_text(head.event, later, is_first=False), "text", head.unit, later, self._released
                    )
                return
            self._send(self._queue.popleft())

    def _send(self, entry: Entry) -> None:
        """A block opens only once it has text, since one that is all call must not be left empty."""
        self._openers.append(entry)
        if entry.role != "opening":
            for ready in self._openers:
                self._emit(ready)
            self._openers = []

    def _cut(self, entry: Entry, count: int) -> Entry:
        text = entry.text[:count]
        return entry if text == entry.text else Entry(self._with_text(entry.event, text), "text", entry.unit, text)

    def _kept(self, held: Iterable[Entry]) -> list[Entry]:
        """Less the text that was a call."""
        length = len(self._machine.content)
        return [
            self._cut(entry, length - entry.start) if entry.role == "text" else entry
            for entry in held
            if entry.role != "text" or entry.start < length
        ]

    def _flush(self) -> bytes:
        data, self._out = b"".join(self._out), []
        return data
