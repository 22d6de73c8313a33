"""Streams whose reply is a numbered list: Anthropic's blocks and the items of Responses."""

from collections.abc import Iterator

from ...reply.machine import Machine
from ...syntax.values import Json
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
        self._as_sent: dict[int, Json] = {}
        self._numbers: dict[int, int] = {}

    def _number(self, unit: int) -> int:
        """The agent's number for a unit. Accumulators take it for a position, so there may be no gaps."""
        if unit not in self._numbers:
            self._numbers[unit], self._count = self._count, self._count + 1
        return self._numbers[unit]

    def _events_of(self, block: dict[str, Json]) -> Iterator[Sse]:
        """All the events of a call or a text."""
        raise NotImplementedError

    def _gist(self, call: dict[str, Json]) -> Json:
        """What a repair may change."""
        raise NotImplementedError

    def _closed(self, entry: Entry) -> Entry:
        """A closing event, made to agree with the text that is left."""
        return entry

    def _rewrite_blocks(self, held: list[Entry], final: list[dict[str, Json]], *, is_last: bool) -> None:
        listed, written = set(map(id, final)), set()
        for entry in self._kept(held):
            block = self._blocks.get(entry.unit)
            is_listed = id(block) in listed
            if entry.role == "call":
                if not (is_last and is_listed and block):
                    continue
                if self._gist(block) == self._as_sent.get(entry.unit):
                    self._emit(entry)
                elif entry.unit not in written:
                    written.add(entry.unit)
                    self._write(block, entry.unit)
            elif entry.role != "end" and (is_listed or block is None or entry.unit in self._numbers):
                self._emit(self._closed(entry) if entry.role == "closing" else entry)
        known = set(map(id, self._blocks.values()))
        for unit, block in enumerate(final if is_last else ()):
            if id(block) not in known:
                self._write(block, -2 - unit)

    def _write(self, block: dict[str, Json], unit: int) -> None:
        for event in self._events_of(block):
            self._emit(Entry(event, "call", unit))
