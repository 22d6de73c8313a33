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

from ..authoring.replay.files import Log, find_logs, records_of
from ..authoring.replay.judge import Judge
from ..authoring.replay.ledger import Kind, Ledger
from ..authoring.replay.offers import Offers
from ..authoring.replay.reader import Reader
from ..authoring.replay.records import Record
from ..authoring.report import page, terminal
from ..authoring.report.summary import Report
from ..core.policy.posture import POSTURES
from ..core.syntax.values import Json
from ..core.syntax.words import counted, printable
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
        for record in records_of(name, file):
            if time.monotonic() > self._due:
                self._due, done = time.monotonic() + self._pause, self._done + file.tell() if is_sized else 0
                if self._bar and is_sized:
                    self._bar.update(self._task, completed=done)
                elif not self._bar:
                    warn(f"{name}: line {record.line:,}" + (f" ({done / self._size:.0%})" if is_sized else ""))
            yield record
        self._done += file.tell() if is_sized else 0


def _replay(logs: list[Log], judge: Judge) -> list[str]:
    """Returns the names of the files from folders that are no logs."""
    offers, name, others = Offers(judge.settings), "", []
    try:
        with _Progress(sum(log.size for log in logs)) as progress:
            for number, (name, _, is_named) in enumerate(logs):
                with open(0 if name == "-" else name, "rb") as file:
                    is_known = Reader(judge, offers, number, is_named=is_named).read(progress.through(name, file))
                others += [] if is_known or is_named else [name]
    except OSError as error:
        raise UsageError(f"{name}: {error.strerror}") from None
    except sqlite3.Error as error:
        raise UsageError(f"{name}: the temporary file that a long log needs cannot be written: {error}") from None
    except MemoryError:
        raise UsageError(f"{name}: one of its records needs more memory than there is") from None
    judge.results.finish()
    if len(others) == len(logs):
        raise UsageError(f"no file is in a format that replay knows: {_some(others)}")
    return others


def _some(names: list[str]) -> str:
    return printable(", ".join(names[:2])) + (f" and {len(names) - 2:,} more" if names[2:] else "")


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
    workspace = open_workspace(options)
    try:
        # A misspelt name should not show only after the logs before it have been read.
        found = find_logs(options.log)
    except OSError as error:
        raise UsageError(f"{error.filename}: {error.strerror}") from None
    logs = [log.name for log in found]
    toolbox, posture = load_tools(workspace, options.tools).toolbox, POSTURES.get(options.posture)
    judge = Judge(toolbox, workspace.settings, options.model, posture, disabled=is_disabled())
    with contextlib.closing(judge.ledger) as ledger:
        others = _replay(found, judge)
        totals, counts = judge.totals, {kind: ledger.count(kind) for kind in _NOTES}
        report = Report(totals.tally.counts(), workspace.settings)
        notes = [*judge.results.lines(), *totals.notes()]
        if others:
            notes.append(f"Passed over, in no format that replay knows: {_some(others)}.")
        if not (report.total.calls or any(totals.unjudged.values()) or counts["unreadable"]):
            notes.append(f"No tool call was found in {counted(len(logs) - len(others), 'log')}.")
        if options.html:
            unread = [f"Lines that could not be read: {counts['unreadable']:,}."] if counts["unreadable"] else []
            write_page(page.render(report, title="argrepair replay", notes=notes + unread), options.html)
        if options.json:
            more = {"results": judge.results.to_dict(), "passedOver": others}
            _print_json({**totals.to_dict(), **more, "stats": report.to_json()}, ledger, logs)
        elif options.html != "-":
            if options.html:
                print(f"Wrote {options.html}.")
            elif report.total.calls:
                terminal.show(report)
            sys.stdout.writelines(f"{printable(note)}\n" for note in notes)
        sys.stdout.flush()
        for kind, words in _NOTES.items():
            for note in itertools.islice(ledger.notes(kind), _MAX_SHOWN):
                warn(f"{logs[note.log]}: line {note.line}: {note.message}")
            if counts[kind] > _MAX_SHOWN:
                warn(f"and {counts[kind] - _MAX_SHOWN:,} more {words}")
    return 2 if counts["unreadable"] else 1 if counts["unmet"] else 0
