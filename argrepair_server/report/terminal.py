"""The report in a terminal."""

from collections import Counter

from rich.console import Console
from rich.text import Text

from ..syntax.words import counted
from . import tables
from .fault import NO_MODEL, Fault
from .outcomes import Outcomes
from .summary import Group, Report

_BAR_WIDTH = 12
_BAR = (("unrepairable", "█", "#", "red"), ("repaired", "▒", "+", "yellow"), ("clean", "·", ".", "dim"))
_STYLES = {"refused": "red", "passed": "cyan", "repaired": "yellow"}
_ROOMY = 100
_LONG_NAME = 32
_MAX_TOOLS = 10
_MAX_FAULTS = 6


def show(report: Report, *, every_fault: bool = False) -> None:
    console, total = tables.console(), report.total
    if total.acted or not total.watched:
        console.print(tables.summary(total.acted))
        _outcomes(console, {group: item for group, item in report.groups.items() if not group.is_observed})
    if total.watched:
        console.print(tables.observed_summary(total.watched))
        _outcomes(console, {group: item for group, item in report.groups.items() if group.is_observed})
    by_tool = report.faults_by_tool()
    for label, faults in list(by_tool.items())[: None if every_fault else _MAX_TOOLS]:
        _faults(console, label, faults, len(faults) if every_fault else _MAX_FAULTS)
    if not every_fault and len(by_tool) > _MAX_TOOLS:
        console.print(f"Faults in {counted(len(by_tool) - _MAX_TOOLS, 'more tool')}; --json has all.")


def _bar(counts: Counter[str], ascii_only: bool) -> Text:
    bar, so_far = Text(), 0
    for status, sign, plain, style in _BAR:
        so_far += counts[status]
        # Rounded up, so that one refusal among many calls still shows.
        width = -(-so_far * _BAR_WIDTH // counts.total()) - len(bar)
        bar.append((plain if ascii_only else sign) * width, style)
    return bar


def _outcomes(console: Console, groups: dict[Group, Outcomes]) -> None:
    """`groups` are all observed, or none is."""
    if not groups:
        return
    titles = ("Would\nrefuse", "Would\nrepair") if next(iter(groups)).is_observed else ("Refused", "Repaired")
    table = tables.table(("Tool", "Model"), ("Calls", *titles), rows=len(groups))
    # In a narrow terminal the names need the room more than the extras do.
    longest = (max(len(group.label) for group in groups), max(len(group.model or NO_MODEL) for group in groups))
    names = sum(min(length, _LONG_NAME) for length in longest)
    extras = [title for title, needs in (("", 48), ("Commonest fault", 68)) if console.width - names >= needs]
    for title in extras:
        table.add_column(title, no_wrap=not title, overflow="fold")
    for group, outcomes in list(groups.items())[: tables.MAX_ROWS]:
        counts = outcomes.statuses
        rates = (tables.rate(counts[status], outcomes.calls) for status in ("unrepairable", "repaired"))
        more = (_bar(counts, console.options.ascii_only), tables.name(outcomes.commonest))[: len(extras)]
        label, model = tables.name(group.label), tables.name(group.model or NO_MODEL)
        table.add_row(label, model, f"{outcomes.calls:,}", *rates, *more)
    console.print(table)


def _faults(console: Console, label: str, faults: list[Fault], limit: int) -> None:
    def line(indent: int, *parts: tuple[str, str]) -> None:
        text = Text.assemble(*((tables.name(part).plain, style) for part, style in parts), overflow="fold")
        hanging = max(indent, 4)
        for number, wrapped in enumerate(text.wrap(console, max(min(console.width, _ROOMY) - hanging, 20))):
            wrapped.rstrip()
            console.print(Text(" " * (hanging if number else indent)) + wrapped)

    line(0, (label, "bold underline"))
    for fault in faults[:limit]:
        senders = f", from {fault.senders}" if fault.senders else ""
        line(2, (fault.place, "bold"), (f" {fault.what}: ", ""), (fault.tally, _STYLES[fault.fate]), (senders, ""))
        line(4, (fault.advice, "dim" if fault.fate == "repaired" or fault.is_mended else "green"))
        if fault.setting:
            line(4, (f"In argrepair.json5: {fault.setting}", "green"))
    if len(faults) > limit:
        line(2, (f"and {len(faults) - limit:,} more; --json has all", "italic"))
    console.print()
