"""Counting calls by model, tool, status and shape. A call only adds to a dict; `flush` does the rest."""

import os
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from ..cascade.core.result import Outcome
from ..host.environment import Root, state_folder
from ..host.log import log
from ..syntax.values import Json
from .counter_key import Key, overflow
from .feed import public_model, public_tool

if TYPE_CHECKING:
    from .otel import Exporter

MAX_IN_MEMORY = 2000


def _add(counts: dict[Key, int], key: Key, count: int) -> None:
    if key not in counts and len(counts) >= MAX_IN_MEMORY:
        key = overflow(key)
    counts[key] = counts.get(key, 0) + count


def _storable(text: str) -> str:
    return text[:256].encode(errors="replace").decode()


def _wants_export() -> bool:
    variables = ("OTEL_METRICS_EXPORTER", "OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT")
    return any(os.environ.get(variable) for variable in variables)


def shape_of(outcome: Outcome) -> str:
    result = outcome.result
    if result.repairs:
        shape = ",".join(sorted({repair.rule for repair in result.repairs}))
    else:
        shape = result.problems[0].code if result.problems else ""
    return f"{shape},dialect:{outcome.dialect}" if outcome.dialect else shape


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
        self._fresh: dict[Key, int] = {}
        self._unsaved: dict[Key, int] = {}
        self._exporter: Exporter | None = None
        self._may_export = _wants_export()

    @property
    def path(self) -> Path:
        return self._folder / f"{self._root.key}.sqlite"

    def count(self, outcome: Outcome, model: str | None) -> None:
        key = (public_model(model) or "", public_tool(outcome), outcome.result.status, shape_of(outcome))
        with self._counting:
            _add(self._fresh, key, 1)

    def flush(self) -> None:
        """Never raises: what cannot be saved is kept, and tried again."""
        with self._flushing:
            self._take_fresh()
            if not self._unsaved:
                return
            from . import counter_file

            try:
                counter_file.add(self.path, self._unsaved)
            except counter_file.CounterError as error:
                warning = f"{error}. Meanwhile, calls are counted in memory only."
                if warning != self.warning and not isinstance(error, counter_file.Busy):
                    log(warning)
                self.warning = warning
            else:
                self._unsaved, self.warning = {}, None

    def _take_fresh(self) -> None:
        with self._counting:
            fresh, self._fresh = self._fresh, {}
        self.saves += bool(fresh)
        counts: dict[Key, int] = {}
        for (model, tool, status, shape), count in fresh.items():
            _add(counts, (_storable(model), _storable(tool), status, shape), count)
        for key, count in counts.items():
            _add(self._unsaved, key, count)
        if counts and self._may_export:
            self._export(counts)

    def _export(self, counts: Mapping[Key, int]) -> None:
        if self._exporter is None:
            from .otel import open_exporter

            self._exporter = open_exporter()
            self._may_export = self._exporter is not None
        if self._exporter:
            self._exporter.add(counts)

    def report(self) -> dict[str, Json]:
        """The result of `repair/stats`: what is in the file and what is not yet, together."""
        from . import counter_file

        self.flush()
        with self._flushing:
            try:
                counts, warning = counter_file.read(self.path), self.warning
            except counter_file.CounterError as error:
                counts, warning = {}, self.warning or f"{error}."
            for key, count in self._unsaved.items():
                counts[key] = counts.get(key, 0) + count
        rows = [
            {"model": model or None, "tool": tool, "status": status, "shape": shape, "count": count}
            for (model, tool, status, shape), count in sorted(counts.items())
        ]
        return {"counters": rows, **({"warning": warning} if warning else {})}

    def close(self) -> None:
        self.flush()
        if self._exporter:
            self._exporter.close()
