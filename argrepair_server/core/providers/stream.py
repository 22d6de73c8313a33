"""What the three APIs' streams share: a queue of events, whose head goes out as soon as it may.

One stream to the agent can take several attempts from the upstream. What has gone out stays, and the rest of an
attempt is rewritten to match its repaired reply. Until then no event is split or overtaken, so a reply that needs no
change goes out as the same bytes.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from ..reply.events import Break, Event, OtherCall, Text
from ..reply.machine import Machine
from ..syntax.values import Json
from .sse import Parser, Sse
from .turn import Field

Role = Literal["opening", "text", "closing", "call", "end", "aside", "other"]
"""An opening and a closing stand round text. Calls and the end wait for the verdicts. An aside is a ping or comment."""


class Entry(Struct):
    event: Sse
    role: Role
    unit: int | None = None
    """Which block or item of the attempt it belongs to."""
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
        self._is_rewriting = self.attempt > 0
        # Places in the prose: what the machine has been given, what it has let out, and that less trailing space.
        self._fed = self._released = self._visible = 0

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
        self._is_rewriting |= is_changed
        if self._is_rewriting:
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

    def _with_text(self, event: Sse, text: str) -> Sse:
        raise NotImplementedError

    def _emit(self, entry: Entry) -> None:
        raise NotImplementedError

    def _fail(self, event: Sse) -> None:
        self._queue.clear()
        self._out.append(event.raw)
        self.is_over = self.has_failed = True

    def _hold(self, event: Sse, role: Role, unit: int | None = None, text: str = "") -> None:
        self._queue.append(Entry(event, role, unit, text, self._fed))
        if text:
            self._fed += len(text)
            self._tell(Text(text))

    def _starts(self, *, is_call: bool) -> None:
        """Something other than more of the same text begins."""
        self._tell(OtherCall() if is_call else Break())
        if self._released == self._fed:
            self._visible = self._released

    def _tell(self, event: Event) -> None:
        for given in self._machine.feed(event):
            if isinstance(given, Text):
                if visible := len(given.text.rstrip()):
                    self._visible = self._released + visible
                self._released += len(given.text)

    def _drain(self) -> None:
        while self._queue and self._may_go(self._queue[0]):
            entry = self._queue.popleft()
            # A block opens only once it has text, since one that is all call must not be left empty.
            waits = entry.role == "opening" or (entry.role == "aside" and bool(self._openers))
            self._openers.append(entry)
            if not waits:
                for ready in self._openers:
                    self._send(ready)
                self._openers = []

    def _may_go(self, entry: Entry) -> bool:
        if entry.role == "text":
            # Mere space waits for what follows it, since that before a call is dropped with the call.
            return entry.start + len(entry.text) <= self._released and entry.start < self._visible
        return entry.role not in ("call", "end")

    def _send(self, entry: Entry) -> None:
        if entry.role == "aside":
            self._out.append(entry.event.raw)
        else:
            self._emit(entry)

    def _kept(self, held: Iterable[Entry]) -> Iterator[Entry]:
        """Less the text that was a call, which may leave an entry with none."""
        for entry in held:
            text = entry.text[: max(len(self._machine.content) - entry.start, 0)]
            if text == entry.text:
                yield entry
            else:
                yield Entry(self._with_text(entry.event, text), entry.role, entry.unit, text)

    def _flush(self) -> bytes:
        data, self._out = b"".join(self._out), []
        return data
