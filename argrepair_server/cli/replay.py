"""`argrepair replay`."""

import argparse
import contextlib
import io
import json
import os
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from ..cascade.core.result import STATUSES, Outcome
from ..cascade.core.toolbox import Toolbox
from ..check import calls
from ..check.trials import try_call, unmet
from ..host.environment import is_disabled
from ..host.log import warn
from ..policy.posture import POSTURES
from ..syntax.values import Json
from ..telemetry.feed import public_tool
from ..workspace.workspace import Workspace
from . import UsageError, tables
from .inputs import load_tools, open_workspace

_MAX_SHOWN = 20
_QUIET_SECONDS = 2


class Tally:
    def __init__(self) -> None:
        self.total: Counter[str] = Counter()
        self.by_model: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.by_tool: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.by_rule: Counter[str] = Counter()
        self.by_code: Counter[str] = Counter()
        self.unreadable: list[tuple[int, str]] = []
        self.unmet: list[tuple[int, str]] = []

    def add(self, outcome: Outcome, model: str | None) -> None:
        result = outcome.result
        for counts in (self.total, self.by_model[model or "(no model)"], self.by_tool[public_tool(outcome)]):
            counts[result.status] += 1
        self.by_rule.update(dict.fromkeys((item.rule for item in result.repairs), 1))
        self.by_code.update(problem.code for problem in result.problems[:1])

    def to_dict(self) -> dict[str, Json]:
        def row(counts: Counter[str]) -> dict[str, int]:
            return {"calls": counts.total(), **{status: counts[status] for status in STATUSES}}

        return {
            **row(self.total),
            "byModel": {name: row(counts) for name, counts in self.by_model.items()},
            "byTool": {name: row(counts) for name, counts in self.by_tool.items()},
            "byRule": dict(self.by_rule.most_common()),
            "byCode": dict(self.by_code.most_common()),
            "unreadable": [{"line": line, "message": message} for line, message in self.unreadable],
            "unmet": [{"line": line, "message": message} for line, message in self.unmet],
        }


@contextlib.contextmanager
def _progress(file: io.BufferedReader) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal; elsewhere a line now and then, once the log proves long."""
    size = os.fstat(file.fileno()).st_size if file.seekable() else 0
    if size > 1 << 20 and sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("Replaying", total=size)
            yield lambda _line: bar.update(task, completed=file.tell())
        return
    due = time.monotonic() + _QUIET_SECONDS

    def report(line: int) -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + _QUIET_SECONDS
            warn(f"line {line:,}" + (f" ({file.tell() / size:.0%})" if size else ""))

    yield report


def _replay(file: io.BufferedReader, workspace: Workspace, toolbox: Toolbox, options: argparse.Namespace) -> Tally:
    tally, disabled = Tally(), is_disabled()
    with _progress(file) as report:
        for number, call in calls.lines(file):
            if number % 100 == 0:
                report(number)
            try:
                if isinstance(call, ValueError):
                    raise call
                if call.tool is None and not toolbox.by_name:
                    raise ValueError(
                        "the call carries no tool, and the workspace has none; give a tool file with --tools"
                    )
                if call.request.posture is None:
                    call = call._replace(request=replace(call.request, posture=POSTURES.get(options.posture)))
                outcome = try_call(call, toolbox, workspace.settings, disabled=disabled)
            except ValueError as error:
                tally.unreadable.append((number, str(error)))
                continue
            tally.add(outcome, call.request.model)
            if call.expect and (message := unmet(call.expect, outcome.result)):
                tally.unmet.append((number, message))
    return tally


def _print(tally: Tally) -> None:
    print(tables.summary(tally.total))
    console = tables.console()
    for table in (
        tables.status_table("Model", tally.by_model),
        tables.status_table("Tool", tally.by_tool),
        tables.count_table("Repaired by rule", tally.by_rule),
        tables.count_table("Refused with code", tally.by_code),
    ):
        if table.row_count:
            console.print(table)


def run(options: argparse.Namespace) -> int:
    workspace, options.log = open_workspace(options), options.log[0]
    toolbox = load_tools(workspace, options.tools).toolbox
    try:
        with open(0 if options.log == "-" else options.log, "rb") as file:
            tally = _replay(file, workspace, toolbox, options)
    except OSError as error:
        raise UsageError(f"{options.log}: {error.strerror}") from None
    if options.json:
        print(json.dumps(tally.to_dict()))
    else:
        _print(tally)
    for lines, kind in ((tally.unmet, "unmet expectations"), (tally.unreadable, "unreadable lines")):
        for number, message in lines[:_MAX_SHOWN]:
            warn(f"{options.log}: line {number}: {message}")
        if len(lines) > _MAX_SHOWN:
            warn(f"and {len(lines) - _MAX_SHOWN:,} more {kind}")
    return 2 if tally.unreadable else 1 if tally.unmet else 0
