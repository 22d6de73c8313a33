"""`argrepair stats`."""

import argparse
import json
from collections import Counter, defaultdict

from rich.text import Text

from ..host.environment import Root, find_root
from ..host.log import warn
from ..rpc import address
from ..syntax.values import Json
from ..workspace.workspace import Workspace
from . import tables
from .status import ANSWER_SECONDS

_BAR_WIDTH = 12
_BAR = (("unrepairable", "█", "#", "red"), ("repaired", "▒", "+", "yellow"), ("clean", "·", ".", "dim"))


def _report(root: Root) -> Json:
    """A running daemon also has the counts that are not saved yet."""
    if address.is_supported():
        try:
            peer, report = address.ask(address.socket_path(root), "stats", {}, ANSWER_SECONDS)
            peer.close()
            return report
        except OSError:
            pass
    return Workspace(root).stats()


def _bar(counts: Counter[str], ascii_only: bool) -> Text:
    bar, so_far = Text(), 0
    for status, sign, plain, style in _BAR:
        so_far += counts[status]
        # Rounded up, so that one refusal among many calls still shows.
        width = -(-so_far * _BAR_WIDTH // counts.total()) - len(bar)
        bar.append((plain if ascii_only else sign) * width, style)
    return bar


def _worst_first(counts: Counter[str]) -> tuple[float, float, int]:
    total = counts.total()
    return -counts["unrepairable"] / total, -counts["repaired"] / total, -total


def _print(counters: list[Json]) -> None:
    total: Counter[str] = Counter()
    groups: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    faults: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for row in (row for row in counters if row["count"] > 0):
        key = (row["tool"], row["model"] or "(no model)")
        total[row["status"]] += row["count"]
        groups[key][row["status"]] += row["count"]
        faults[key].update(dict.fromkeys(filter(None, row["shape"].split(",")), row["count"]))
    print(tables.summary(total))
    console = tables.console()
    table = tables.table(("Tool", "Model"), ("Calls", "Refused", "Repaired"), rows=len(groups))
    table.add_column("", no_wrap=True)
    table.add_column("Commonest fault", overflow="fold")
    for key, counts in sorted(groups.items(), key=lambda item: (_worst_first(item[1]), item[0]))[: tables.MAX_ROWS]:
        rates = (tables.rate(counts[status], counts.total()) for status in ("unrepairable", "repaired"))
        fault = tables.name(faults[key].most_common(1)[0][0] if faults[key] else "")
        bar = _bar(counts, console.options.ascii_only)
        table.add_row(*map(tables.name, key), f"{counts.total():,}", *rates, bar, fault)
    console.print(table)


def run(options: argparse.Namespace) -> int:
    root = find_root(options.root)
    report = _report(root)
    if "warning" in report:
        warn(report["warning"])
    if options.json:
        print(json.dumps(report))
    elif report["counters"]:
        _print(report["counters"])
    elif "warning" not in report:
        print(f"No calls have been counted for {root.path}.")
    return 1 if "warning" in report and not report["counters"] else 0
