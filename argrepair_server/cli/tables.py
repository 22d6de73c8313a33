"""Tables for people."""

from collections import Counter
from collections.abc import Mapping

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

STATUSES = ("clean", "repaired", "unrepairable")
_MAX_ROWS = 25


def console() -> Console:
    found = Console(highlight=False)
    if not found.is_terminal:
        found.width = 140
    return found


def _name(name: str) -> Text:
    # Names come from logs, so they get no say over markup or the terminal.
    return Text("".join(char if char.isprintable() else "?" for char in name))


def _table(heading: str, *numbers: str, rows: int) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, caption_justify="left")
    table.add_column(heading, overflow="fold")
    for title in numbers:
        table.add_column(title, justify="right", no_wrap=True)
    if rows > _MAX_ROWS:
        table.caption = f"and {rows - _MAX_ROWS:,} more; --json has all"
    return table


def share(part: int, whole: int) -> str:
    return f"{part:,} ({part / whole:.0%})" if part else "0"


def status_table(heading: str, groups: Mapping[str, Counter[str]]) -> Table:
    """One row a group, with the most refused calls first."""
    table = _table(heading, "Calls", "Clean", "Repaired", "Refused", rows=len(groups))
    rows = sorted(groups.items(), key=lambda row: (-row[1]["unrepairable"], -row[1]["repaired"], row[0]))
    for name, counts in rows[:_MAX_ROWS]:
        total = counts.total()
        table.add_row(_name(name), f"{total:,}", *(share(counts[status], total) for status in STATUSES))
    return table


def count_table(heading: str, counts: Counter[str]) -> Table:
    table = _table(heading, "Calls", rows=len(counts))
    for name, count in counts.most_common(_MAX_ROWS):
        table.add_row(_name(name), f"{count:,}")
    return table
