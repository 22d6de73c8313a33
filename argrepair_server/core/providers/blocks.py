"""Streams whose reply is a numbered list: Anthropic's blocks and the items of Responses."""

from collections.abc import Iterator

from ..reply.machine import Machine
from ..syntax.values import Json
from .sse import Sse
from .stream import Entry, Stream


class BlockStream(Stream):
    def __init__(self) -> None:
        super().__init__()
        self._count = 0

    def begin(self, machine: Machine) -> None:
        super().begin(machine)
        self._blocks: dict[int, dict[str, Json]] = {}
        """The very objects that `reply()` lists."""
        self._as_sent: dict[int, str] = {}
        """The `_gist` of each, before any repair."""
        self._numbers: dict[int, int] = {}

    def _numbered(self, entry: Entry, key: str) -> dict[str, int]:
        """The change that gives an event the agent's number for its unit.

        Accumulators take that for a position, so a rewritten stream may have no gaps.
        """
        if entry.unit is None:
            return {}
        own = entry.event.data.get(key)
        if entry.unit not in self._numbers:
            self._numbers[entry.unit] = self._count if self._is_rewriting or own is None else own
            self._count = self._numbers[entry.unit] + 1
        return {key: self._numbers[entry.unit]} if self._is_rewriting and own != self._numbers[entry.unit] else {}

    def _events_of(self, block: dict[str, Json]) -> Iterator[Sse]:
        """All the events of a call or a text."""
        raise NotImplementedError

    def _gist(self, call: dict[str, Json]) -> str:
        """What a repair may change."""
        raise NotImplementedError

    def _closed(self, entry: Entry, block: dict[str, Json]) -> Entry:
        """A closing event, made to agree with the text that is left."""
        return entry

    def _rewrite_blocks(self, held: list[Entry], final: list[dict[str, Json]], *, is_last: bool) -> None:
        """`final` is the repaired reply's list, in which a block is known by being the same object."""
        listed, written = set(map(id, final)), set()
        for entry in self._kept(held):
            unit = entry.unit
            if unit is None:
                if entry.role != "end":
                    self._send(entry)
                continue
            block = self._blocks[unit]
            if entry.role == "text" and not entry.text:
                continue
            if entry.role != "call":
                # A block that has begun to go out must be closed, even if none of it is left.
                if id(block) in listed or unit in self._numbers:
                    self._emit(self._closed(entry, block) if entry.role == "closing" else entry)
            elif is_last and id(block) in listed and unit not in written:
                if self._gist(block) == self._as_sent.get(unit):
                    self._emit(entry)
                else:
                    written.add(unit)
                    self._write(block, unit)
        streamed = set(map(id, self._blocks.values()))
        new = [block for block in final if is_last and id(block) not in streamed]
        for unit, block in enumerate(new, max(self._blocks, default=0) + 1):
            self._write(block, unit)

    def _write(self, block: dict[str, Json], unit: int) -> None:
        for event in self._events_of(block):
            self._emit(Entry(event, "call", unit))
