"""What every API's streams share. No event of a call is ever relayed.

A `Reader` takes in one try of the upstream's, and puts it together as a whole reply. The one `Writer` of the agent's
stream relays the first try's prose and reasoning. At the end it is given the reply that the agent is to have, which may
come of several tries, and writes afresh whatever of that has not gone out.

    Reader   OPEN --the last event--> ENDED
             OPEN --an error event--> FAILED

    Writer   RELAYING --a call begins, or the queue of text that may be one is full--> HOLDING
             RELAYING --finish, with the reply unchanged--> the queue goes out as it came
             either   --finish--> the rest is written from the reply

While a writer is RELAYING, no event is split or overtaken, so a reply without calls goes out as the same bytes. While
it is HOLDING it keeps no events, so a long call costs only its own text.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable
from enum import Enum, auto
from typing import Generic, Protocol, TypeVar

from msgspec import Struct

from ..reply.events import MAX_TEXT, ReplyError
from ..reply.gate import Gate
from ..syntax.values import Json
from .sse import Parser, Sse

Object = dict[str, Json]

MAX_HELD = MAX_TEXT
"""The most that is kept of one try, and the most that one event may have."""
_MAX_QUEUED_BYTES = 256 << 10


class Role(Enum):
    TEXT = auto()
    """Prose, which goes out once it cannot be the start of a call."""
    OPENING = auto()
    """Begins a block of prose. It waits for the text, since a block that is all call must not be left empty."""
    PART = auto()
    """Anything else that the whole reply will hold, such as reasoning."""
    CALL = auto()
    """Belongs to a call, so it is never relayed."""
    END = auto()
    """Gives the stop reason or the usage, which wait for the verdicts."""
    ASIDE = auto()
    """A ping, a comment or an unknown event, which no whole reply holds."""


class Piece(Struct):
    """An event, with what the reader has made of it."""

    event: Sse
    role: Role
    text: str = ""
    block: int | None = None
    """The reader's number for the block that it belongs to, in an API that has blocks."""


class ReaderState(Enum):
    OPEN = auto()
    ENDED = auto()
    FAILED = auto()


class WriterState(Enum):
    RELAYING = auto()
    HOLDING = auto()


class Framing(Protocol):
    def feed(self, data: bytes) -> list[Sse]:
        """Give the events that are now whole. Empty data is the end of the body. Raises ReplyError."""


class Reader(ABC):
    def __init__(self, framing: Framing | None = None) -> None:
        self.state = ReaderState.OPEN
        self.error: Object = {}
        """Once it has FAILED: the upstream's error, as the body of an error response would have it."""
        self._framing = framing or Parser()
        self._held = self._unread = 0

    def feed(self, data: bytes) -> list[Piece]:
        """Take in the next bytes, or none at the end of the body. Raises ReplyError."""
        pieces: list[Piece] = []
        events = self._framing.feed(data)
        self._unread = 0 if events else self._unread + len(data)
        if self._unread > MAX_HELD:
            self._count(self._unread)
        for event in events:
            if self.state is ReaderState.OPEN:
                pieces += self._take(event)
        return pieces

    @abstractmethod
    def reply(self) -> Object | None:
        """Build the try as a whole reply, anew each time, or give None if it is not over. Raises ReplyError."""

    @abstractmethod
    def _take(self, event: Sse) -> Iterable[Piece]:
        """Add an event to the reply, `_count` what is kept of it, and say what it is."""

    def _fail(self, error: Object) -> tuple[()]:
        self.state, self.error = ReaderState.FAILED, error
        return ()

    def _count(self, size: int) -> None:
        self._held += size
        if self._held > MAX_HELD:
            raise ReplyError(f"the reply is over the limit of {MAX_HELD >> 20} MiB that is held for one stream")


R = TypeVar("R", bound=Reader)


class Writer(ABC, Generic[R]):
    def __init__(self, first: R, gate: Gate | None) -> None:
        """`first` reads the first try. Without a `gate`, no text is a call."""
        self.state = WriterState.RELAYING
        self._first, self._gate = first, gate
        self._out: list[bytes] = []
        self._queue: deque[Piece] = deque()
        self._queued_bytes = 0
        self._block: int | None = None
        self._released = ""
        """The prose that the gate has let out and that is still in the queue."""

    def relay(self, pieces: Iterable[Piece]) -> bytes:
        """Give what may go to the agent now of the first try's pieces."""
        for piece in pieces:
            if self.state is WriterState.RELAYING:
                self._enqueue(piece)
            elif self._may_overtake(piece):
                self._send(piece)
        return self._flush()

    def finish(self, reply: Object) -> bytes:
        """Give the rest of the stream, so that the agent ends up with `reply`."""
        if self.state is WriterState.RELAYING and reply == self._first.reply():
            self._send_first(len(self._queue))
        else:
            self._hold()
            self._write_rest(reply)
        return self._flush()

    def keep_alive(self) -> bytes:
        return b": keep-alive\n\n"

    def on_the_wire(self, data: bytes) -> bytes:
        """Fit bytes to those before them as they go out, since a keep-alive may have overtaken them."""
        return data

    @abstractmethod
    def error(self, body: Object) -> bytes:
        """Give the event that ends the stream with an error, from the body of an error response."""

    @abstractmethod
    def _send(self, piece: Piece) -> None:
        """Put a piece of the first try in `_out`, and note that the agent has it."""

    @abstractmethod
    def _write_rest(self, reply: Object) -> None:
        """Put in `_out` all of `reply` that the agent lacks, and the end of the stream."""

    def _may_overtake(self, piece: Piece) -> bool:
        """Whether a piece may go out ahead of what is held."""
        return piece.role is Role.ASIDE

    def _enqueue(self, piece: Piece) -> None:
        if piece.role is Role.CALL:
            # Beside a structured call, no text is a call.
            self._released = "".join(queued.text for queued in self._queue)
            self._drain(len(self._released))
            self._hold()
            return
        goes_on = piece.block is None or piece.block == self._block
        if not goes_on:
            self._block = piece.block
            self._released += self._gate.flush() if self._gate else ""
        # Space at the end waits for what follows it, since that before a call is dropped with the call.
        settled = 0 if goes_on or (self._gate and self._gate.is_shut) else len(self._released)
        if piece.role is Role.TEXT:
            self._released += self._gate.feed(piece.text) if self._gate else piece.text
            if not self._queue and self._released == piece.text and not piece.text.isspace():
                self._released = ""  # the usual case, which `_drain` would take longer to find
                self._send(piece)
                return
        self._queue.append(piece)
        self._queued_bytes += len(piece.event.raw)
        self._drain(max(settled, len(self._released.rstrip())))
        if self._queued_bytes > _MAX_QUEUED_BYTES:
            self._hold()

    def _drain(self, settled: int) -> None:
        """Send the head of the queue, as far as its text is released and starts within `settled` characters."""
        ready, length, is_opening = 0, 0, False
        for at, piece in enumerate(self._queue, 1):
            if piece.role is Role.END:
                break
            if piece.role is Role.TEXT and (length >= settled or length + len(piece.text) > len(self._released)):
                break
            length += len(piece.text)
            is_opening = piece.role is Role.OPENING or (is_opening and piece.role is Role.ASIDE)
            ready = ready if is_opening else at
        self._released = self._released[length:]
        self._send_first(ready)

    def _send_first(self, count: int) -> None:
        for _ in range(count):
            piece = self._queue.popleft()
            self._queued_bytes -= len(piece.event.raw)
            self._send(piece)

    def _hold(self) -> None:
        self.state = WriterState.HOLDING
        while self._queue:
            if self._may_overtake(piece := self._queue.popleft()):
                self._send(piece)

    def _flush(self) -> bytes:
        data, self._out = b"".join(self._out), []
        return data


def continues(text: str, sent: str) -> bool:
    """Whether `text` is the prose that began to go out as `sent`, which may have had more space or a call's opener."""
    return text.startswith(sent.rstrip()) or sent.startswith(text)
