"""A server's counters. A call only adds to a tally; `flush` saves and exports it."""

import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.syntax.values import Json
from ..system.environment import Root, state_folder
from ..system.log import log
from .counts import Counts
from .sighting import Sighting
from .tally import MAX_IN_MEMORY, Tally

if TYPE_CHECKING:
    from .otel import Exporter


def _wants_export() -> bool:
    variables = ("OTEL_METRICS_EXPORTER", "OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT")
    return any(os.environ.get(variable, "").strip() for variable in variables)


class Counters:
    def __init__(self, root: Root) -> None:
        self._root = root
        self._folder = state_folder() / "counters"
        self.warning: str | None = None
        """Why the counts are only in memory, if they are."""
        self.saves = 0
        """Goes up whenever a flush finds new counts."""
        self._counting = threading.Lock()
        self._flushing = threading.Lock()
        self._fresh = Tally()
        self._unsaved = Counts()
        self._exporter: Exporter | None = None
        self._may_export = _wants_export()

    @property
    def path(self) -> Path:
        return self._folder / f"{self._root.key}.sqlite"

    def count(self, call: Sighting) -> None:
        with self._counting:
            self._fresh.add(call)

    def count_retry(self, model: str, tokens: int) -> None:
        """Counts a request that the gateway sent for itself, with its input and output."""
        with self._counting:
            self._fresh.add_retry(model, tokens)

    def flush(self) -> None:
        """Saves and exports the new counts. It never raises: what cannot be saved is kept, and tried again."""
        with self._flushing:
            self._take_fresh()
            if not (self._unsaved.calls or self._unsaved.fates or self._unsaved.costs):
                return
            from . import counter_file

            try:
                counter_file.add(self.path, self._unsaved, self._root.path)
            except counter_file.CounterError as error:
                warning = f"{error}. Meanwhile, calls are counted in memory only."
                if warning != self.warning and not isinstance(error, counter_file.Busy):
                    log(warning)
                self.warning = warning
            else:
                self._unsaved, self.warning = Counts(), None

    def _take_fresh(self) -> None:
        with self._counting:
            fresh, self._fresh = self._fresh, Tally()
        counts = fresh.counts()
        if counts.calls or counts.fates or counts.costs:
            self.saves += 1
            self._unsaved.add(counts)
            self._unsaved.shrink(MAX_IN_MEMORY)
            if self._may_export:
                self._export(counts)

    def _export(self, counts: Counts) -> None:
        if self._exporter is None:
            from .otel import open_exporter

            self._exporter = open_exporter()
            self._may_export = self._exporter is not None
        if self._exporter:
            self._exporter.add(counts)

    def read(
        self, tool: str | None = None, since: int | None = None, *, with_faults: bool = True
    ) -> tuple[Counts, str | None]:
        """Reads what is in the file and what is not yet, together, with any warning. The filters are for the file."""
        from . import counter_file

        self.flush()
        with self._flushing:
            try:
                counts, warning = counter_file.load(self.path, tool, since, with_faults=with_faults), self.warning
            except counter_file.CounterError as error:
                counts, warning = Counts(), self.warning or f"{error}."
            counts.add(self._unsaved)
        return counts, warning

    def report(self) -> dict[str, Json]:
        """The result of `repair/stats`."""
        counts, warning = self.read()
        return {**counts.to_json(), **({"warning": warning} if warning else {})}

    def close(self) -> None:
        self.flush()
        if self._exporter:
            self._exporter.close()
