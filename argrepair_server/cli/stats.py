"""`argrepair stats`."""

import argparse
import difflib
import json
import re
import sys
import time
from collections import Counter
from datetime import datetime
from pathlib import Path

from ..authoring.report import page, terminal
from ..authoring.report.summary import Report
from ..core.policy.entry import label
from ..core.syntax.values import Json
from ..core.syntax.words import counted, printable
from ..rpc import address
from ..system.environment import find_root
from ..system.log import warn
from ..telemetry.counter_file import roots_in
from ..telemetry.counter_key import CallKey, FateKey, FaultKey
from ..telemetry.counts import Counts
from ..workspace.workspace import Workspace
from . import UsageError
from .status import ANSWER_SECONDS

_MAX_ROOTS = 10
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


def write_page(text: str, target: str) -> None:
    """`-` is standard output."""
    try:
        (sys.stdout.buffer.write if target == "-" else Path(target).write_bytes)(text.encode())
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UsageError(f"--html {target}: {error.strerror}") from None


def _moment(when: str) -> int:
    """As a Unix time. One without a zone is local."""
    if ago := re.fullmatch(r"([0-9]{1,12}) ?([smhdw])", when.strip()):
        return max(int(time.time()) - int(ago[1]) * _SECONDS[ago[2]], 0)
    try:
        return max(int(datetime.fromisoformat(when.strip()).timestamp()), 0)
    except (ValueError, OverflowError):
        forms = "a date such as 2026-03-01 or 2026-03-01T14:00, or a time ago such as 30m, 12h, 7d or 2w"
        raise UsageError(f"--since {printable(when)}: give {forms}") from None


def _ask_daemon(workspace: Workspace) -> Json:
    """Asking makes it save what it has."""
    if address.is_supported():
        try:
            peer, report = address.ask(address.socket_path(workspace.root), "stats", {}, ANSWER_SECONDS)
            peer.close()
            return report
        except OSError:
            pass
    return {}


def _read(workspace: Workspace, since: int | None) -> tuple[Counts, str | None]:
    answer = _ask_daemon(workspace)
    counts, warning = workspace.counters.read(since=since)
    if "warning" in answer:
        # It may have counts that it cannot save, which get their date only when they are.
        held = Counts.from_json(answer)
        if since is None:
            return held, answer["warning"]
        counts.undated += held.calls - workspace.counters.read()[0].calls
        return counts, answer["warning"]
    return counts, warning or (workspace.stats().get("warning") if workspace.settings_findings else None)


def _only(counts: Counts, tool: str | None, model: str | None) -> Counts:
    def is_wanted(key: CallKey | FateKey | FaultKey) -> bool:
        return tool in (None, key.tool, label(key.tool, key.server)) and model in (None, key.model)

    calls, undated = (
        Counter({key: count for key, count in part.items() if is_wanted(key)})
        for part in (counts.calls, counts.undated)
    )
    faults = {key: times if is_wanted(key) else times._replace(calls=0) for key, times in counts.faults.items()}
    fates = Counter({key: count for key, count in counts.fates.items() if is_wanted(key)})
    # A retry is for a whole reply, and so for no one tool.
    costs = Counter({key: count for key, count in counts.costs.items() if tool is None and model in (None, key.model)})
    return Counts(calls, faults, undated, fates, costs)


def _other_roots(workspace: Workspace) -> list[str]:
    roots = [root for root in roots_in(workspace.counters.path.parent) if root != workspace.root.path]
    lines = [f"  {printable(str(root))}" for root in roots[:_MAX_ROOTS]]
    more = [f"  and {len(roots) - _MAX_ROOTS:,} more"] if len(roots) > _MAX_ROOTS else []
    return ["These roots have counts. Give one as --root:", *lines, *more] if roots else []


def _scope(options: argparse.Namespace, since: int | None) -> str:
    when = None if since is None else time.strftime("%Y-%m-%d %H:%M", time.localtime(since))
    parts = (("to", options.tool), ("from", options.model), ("since", when))
    return "".join(f" {word} {printable(text)}" for word, text in parts if text is not None)


def _notes(options: argparse.Namespace, every: Counts, report: Report) -> list[str]:
    notes = []
    tools = {name for key in every.calls for name in (key.tool, label(key.tool, key.server))}
    for asked, known in ((options.tool, tools), (options.model, {key.model for key in every.calls})):
        if asked is not None and asked not in known:
            near = difflib.get_close_matches(asked, known, 1) or sorted(name for name in known if asked in name)[:1]
            notes += [f"Did you mean {printable(name)}?" for name in near]
    if undated := report.counts.undated.total():
        notes.append(f"--since leaves out {counted(undated, 'call')} with no date, such as an older argrepair counted.")
    if report.total.statuses["unrepairable"] and not any(fault.fate in ("refused", "asked") for fault in report.faults):
        notes.append("No properties or keys were kept for these calls, as when an older argrepair counted them.")
    return notes


def run(options: argparse.Namespace) -> int:
    if options.json and options.html == "-":
        raise UsageError("--json and --html cannot both go to standard output; give --html a file")
    since = None if options.since is None else _moment(options.since)
    workspace = Workspace(find_root(options.root))
    every, warning = _read(workspace, since)
    report = Report(_only(every, options.tool, options.model), workspace.settings)
    scope, notes = _scope(options, since), _notes(options, every, report)
    if warning:
        warn(warning)
    if options.html is not None:
        about = f"All calls{scope}, as of {time.strftime('%Y-%m-%d %H:%M')}."
        title = f"Tool calls in {workspace.root.path.name or workspace.root.path}"
        write_page(page.render(report, title, [about, *notes, *filter(None, [warning])]), options.html)
    if options.json:
        more = {"undated": report.counts.undated.total(), "warning": warning}
        print(json.dumps(report.to_json() | {name: value for name, value in more.items() if value}))
    elif options.html not in (None, "-"):
        print(f"Wrote {options.html}.")
    elif options.html is None:
        if report.total.calls:
            if options.tool is None:
                terminal.show_savings(report)
            terminal.show(report, every_fault=options.tool is not None)
        elif every.calls or not warning:
            print(f"No calls{scope} have been counted for {workspace.root.path}.")
            notes += [] if every.calls or every.undated or since is not None else _other_roots(workspace)
        for note in notes:
            print(note)
    return 1 if warning and not (every.calls or every.undated) else 0
