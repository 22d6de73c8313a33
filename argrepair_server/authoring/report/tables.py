"""Tables for people."""

from collections import Counter

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ...core.cascade.base.result import STATUSES
from ...core.syntax.words import counted

MAX_ROWS = 25


def console() -> Console:
    found = Console(highlight=False)
    if not found.is_terminal:
        found.width = 140
    return found


def name(text: str) -> Text:
    # Names come from logs, so they get no say over markup or the terminal.
    return Text("".join(char if char.isprintable() else "?" for char in text))


def table(names: tuple[str, ...], numbers: tuple[str, ...], *, rows: int) -> Table:
    found = Table(box=box.SIMPLE_HEAD, pad_edge=False, caption_justify="left")
    for title in names:
        found.add_column(title, overflow="fold")
    for title in numbers:
        found.add_column(title, justify="right", no_wrap=True)
    if rows > MAX_ROWS:
        found.caption = f"and {rows - MAX_ROWS:,} more; --json has all"
    return found


def rate(part: int, whole: int) -> str:
    """Never rounded to none or to all."""
    text = f"{part / whole:.0%}"
    return "<1%" if part and text == "0%" else ">99%" if part < whole and text == "100%" else text


def share(part: int, whole: int) -> str:
    return f"{part:,} ({rate(part, whole)})" if part else "0"


def summary(counts: Counter[str]) -> str:
    total = counts.total()
    clean, repaired, refused = (share(counts[status], total) for status in STATUSES)
    return (
        f"{counted(total, 'call')}: {clean} clean, {repaired} repaired, {refused} refused{_passed(counts, 'passed on')}"
    )


def _passed(counts: Counter[str], words: str) -> str:
    return f", {share(counts['passed'], counts.total())} {words}" if counts["passed"] else ""


def observed_summary(counts: Counter[str]) -> str:
    total = counts.total()
    clean, repaired, refused = (share(counts[status], total) for status in STATUSES)
    would = f"{clean} clean, {repaired} would be repaired, {refused} would be refused"
    return f"{counted(total, 'call')} only observed, which ran untouched: {would}{_passed(counts, 'would pass')}"
