"""`argrepair replay`."""

import argparse
import contextlib
import io
import itertools
import json
import os
import sqlite3
import sys
import time
from collections.abc import Iterator

from ..authoring.replay.judge import Judge
from ..authoring.replay.ledger import Kind, Ledger
from ..authoring.replay.offers import Offers
from ..authoring.replay.reader import Reader
from ..authoring.replay.records import Record, records
from ..authoring.report import page, terminal
from ..authoring.report.summary import Report
from ..core.policy.posture import POSTURES
from ..core.syntax.values import Json
from ..core.syntax.words import printable
from ..system.environment import is_disabled
from ..system.log import warn
from . import UsageError
from .inputs import load_tools, open_workspace
from .stats import write_page

_MAX_SHOWN = 20
_QUIET_SECONDS = 2
_NOTES: dict[Kind, str] = {"unmet": "unmet expectations", "unreadable": "unreadable lines"}


class _Progress(contextlib.ExitStack):
    """A bar on a terminal; elsewhere a line now and then, once the logs prove long."""

    def __init__(self, size: int) -> None:
        """`size` is that of all the logs, as far as it is known."""
        super().__init__()
        self._size, self._done, self._bar = size, 0, None
        self._pause: float = _QUIET_SECONDS
        if size > 1 << 20 and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress

            self._bar, self._pause = self.enter_context(Progress(console=Console(stderr=True), transient=True)), 0.1
            self._task = self._bar.add_task("Replaying", total=size)
        self._due = time.monotonic() + self._pause

    def through(self, name: str, file: io.BufferedReader) -> Iterator[Record]:
        is_sized = self._size and name != "-" and file.seekable()
        for record in records(file):
            if time.monotonic() > self._due:
                self._due, done = time.monotonic() + self._pause, self._done + file.tell() if is_sized else 0
                if self._bar and is_sized:
                    self._bar.update(self._task, completed=done)
                elif not self._bar:
                    warn(f"{name}: line {record.line:,}" + (f" ({done / self._size:.0%})" if is_sized else ""))
            yield record
        self._done += file.tell() if is_sized else 0


def _replay(logs: list[str], judge: Judge) -> None:
    offers, size, name = Offers(judge.settings), 0, ""
    try:
        # A misspelt name should not show only after the logs before it have been read.
        for name in logs:
            size += 0 if name == "-" else os.stat(name).st_size
        with _Progress(size) as progress:
            for number, name in enumerate(logs):
                with open(0 if name == "-" else name, "rb") as file:
                    Reader(judge, offers, number).read(progress.through(name, file))
    except OSError as error:
        raise UsageError(f"{name}: {error.strerror}") from None
    except sqlite3.Error as error:
        raise UsageError(f"{name}: the temporary file that a long log needs cannot be written: {error}") from None


def _print_json(fields: dict[str, Json], ledger: Ledger, logs: list[str]) -> None:
    """A piece at a time, since every line of a long log may have a note."""
    sys.stdout.write(json.dumps(fields)[:-1])
    for kind in _NOTES:
        sys.stdout.write(f', "{kind}": [')
        for index, note in enumerate(ledger.notes(kind)):
            item = {"line": note.line, "message": note.message, **({"log": logs[note.log]} if logs[1:] else {})}
            sys.stdout.write(f"{', ' if index else ''}{json.dumps(item)}")
        sys.stdout.write("]")
    print("}")


def _check_page(options: argparse.Namespace) -> None:
    if options.json and options.html == "-":
        raise UsageError("--json and --html cannot both go to standard output; give --html a file")
    # `--html *.jsonl` makes the first log the page's file.
    if options.html and os.path.isfile(options.html) and not options.html.lower().endswith((".html", ".htm")):
        raise UsageError(f"--html {options.html}: that file exists and is not named .html, so it is not overwritten")


def run(options: argparse.Namespace) -> int:
    _check_page(options)
    workspace, logs = open_workspace(options), list(dict.fromkeys(options.log))
    toolbox, posture = load_tools(workspace, options.tools).toolbox, POSTURES.get(options.posture)
    judge = Judge(toolbox, workspace.settings, options.model, posture, disabled=is_disabled())
    with contextlib.closing(judge.ledger) as ledger:
        _replay(logs, judge)
        totals, counts = judge.totals, {kind: ledger.count(kind) for kind in _NOTES}
        report = Report(totals.tally.counts(), workspace.settings)
        if options.html:
            unread = [f"Lines that could not be read: {counts['unreadable']:,}."] if counts["unreadable"] else []
            write_page(page.render(report, title="argrepair replay", notes=totals.notes() + unread), options.html)
        if options.json:
            _print_json({**totals.to_dict(), "stats": report.to_json()}, ledger, logs)
        elif options.html != "-":
            if options.html:
                print(f"Wrote {options.html}.")
            elif report.total.calls or not totals.notes():
                terminal.show(report)
            sys.stdout.writelines(f"{note}\n" for note in totals.notes())
        sys.stdout.flush()
        for kind, words in _NOTES.items():
            for note in itertools.islice(ledger.notes(kind), _MAX_SHOWN):
                warn(printable(f"{logs[note.log]}: line {note.line}: {note.message}"))
            if counts[kind] > _MAX_SHOWN:
                warn(f"and {counts[kind] - _MAX_SHOWN:,} more {words}")
    return 2 if counts["unreadable"] else 1 if counts["unmet"] else 0
