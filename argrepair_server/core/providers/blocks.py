"""Streams whose reply is a numbered list: Anthropic's blocks and the items of Responses."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar, Generic, TypeVar

from ..reply.events import ReplyError
from ..reply.gate import Gate
from .deltas import Buffer
from .sse import Sse, changed, event
from .stream import Object, Piece, Reader, Writer, continues

MAX_BLOCKS = 4096


class Block(ABC):
    """One entry of the list, as far as the upstream has sent it."""

    def __init__(self, number: int, index: int | None, kind: str | None) -> None:
        """`number` is its place in the try, and `index` what the upstream says that this is."""
        if number >= MAX_BLOCKS:
            raise ReplyError(f"reply has more than the limit of {MAX_BLOCKS} blocks")
        self.number, self.index, self.kind = number, index, kind
        self.is_open = True

    @abstractmethod
    def value(self) -> Object:
        """Build the block as a whole reply has it."""


B = TypeVar("B", bound=Block)


class BlockReader(Reader, Generic[B]):
    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[B] = []


class Sent:
    """What the agent has of one block."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.text = Buffer()
        self.events: set[tuple[str, int]] = set()
        """The type of each of its events but the deltas, with the part of the block that it was about."""


R = TypeVar("R", bound="BlockReader[Any]")


class BlockWriter(Writer[R]):
    index_key: ClassVar[str]
    prose_kind: ClassVar[str]
    closing_event: ClassVar[str]

    def __init__(self, first: R, gate: Gate | None) -> None:
        super().__init__(first, gate)
        self._sent: dict[int, Sent] = {}
        """By the first reader's numbers, in the agent's order."""

    @abstractmethod
    def _prose_of(self, block: Object) -> str:
        """The text of a block of prose."""

    @abstractmethod
    def _cut(self, block: Object, length: int) -> Object:
        """A block of prose with only the start of its text."""

    @abstractmethod
    def _events_of(self, block: Object, sent: Sent) -> Iterator[Object]:
        """Write a block's events afresh, with no delta that was `sent`."""

    def _put(self, event: Sse) -> None:
        """Send an event of the upstream's."""
        self._out.append(event.raw)

    def _say(self, data: Object) -> None:
        """Send an event of our own."""
        self._put(event(data, data["type"]))

    def _may_overtake(self, piece: Piece) -> bool:
        # A block that has begun has its place in the list, so the rest of it need not wait.
        has_begun = piece.block in self._sent and self._first.blocks[piece.block].kind != self.prose_kind
        return has_begun or super()._may_overtake(piece)

    def _send(self, piece: Piece) -> None:
        if piece.block is None:
            self._put(piece.event)
            return
        sent = self._sent.get(piece.block) or self._sent.setdefault(piece.block, Sent(len(self._sent)))
        sent.text.add(piece.text)
        if "delta" not in piece.event.data:
            sent.events.add(_slot({"type": piece.event.name, **piece.event.data}))
        # Accumulators take the index for a position in the list.
        is_right = piece.event.data.get(self.index_key) == sent.number
        self._put(piece.event if is_right else changed(piece.event, {self.index_key: sent.number}))

    def _write_blocks(self, blocks: list[Object]) -> list[Object]:
        """End the blocks that have begun, write the others of `blocks`, and give the list that the agent then has."""
        left, listed = list(blocks), []
        for number, sent in self._sent.items():
            own = self._first.blocks[number].value()
            at = next((at for at, block in enumerate(left) if self._is_same(block, own, sent)), None)
            if at is not None:
                listed.append(left.pop(at) | {key: own[key] for key in own.keys() & {"id"}})
            else:
                listed.append(self._cut(own, len(str(sent.text))) if own.get("type") == self.prose_kind else own)
            self._write(listed[-1], sent)
        for block in left:
            listed.append(self._fresh(block, listed))
            self._write(listed[-1], Sent(len(listed) - 1))
        return listed

    def _fresh(self, block: Object, listed: list[Object]) -> Object:
        """Make a block that the agent has nothing of fit to follow those `listed`."""
        return block

    def _is_same(self, block: Object, own: Object, sent: Sent) -> bool:
        """Whether `block` is what has become of the first try's `own`."""
        if block.get("type") != own.get("type"):
            return False
        if own.get("type") != self.prose_kind:
            return block == own or (bool(own.get("id")) and own["id"] == block.get("id"))
        text, given = self._prose_of(block), str(sent.text)
        return given.startswith(text) if (self.closing_event, 0) in sent.events else continues(text, given)

    def _write(self, block: Object, sent: Sent) -> None:
        if (self.closing_event, 0) not in sent.events:
            for data in self._events_of(block, sent):
                if "delta" in data or _slot(data) not in sent.events:
                    self._say({**data, self.index_key: sent.number})


def _slot(data: Object) -> tuple[str, int]:
    return data["type"], part if type(part := data.get("content_index")) is int else 0
