"""The report in a terminal."""

from collections import Counter

from rich.console import Console
from rich.text import Text

from ...core.syntax.words import counted
from ...telemetry.counter_key import CostKey
from . import tables
from .fault import NO_MODEL, Fault
from .summary import Report

_BAR_WIDTH = 12
_FAULT_WIDTH = 21
_NUMBERS_WIDTH = 36
"""With all the gaps between columns."""
_PASSED_WIDTH = 9
_BAR = (
    ("unrepairable", "█", "#", "red"),
    ("passed", "▓", "=", "cyan"),
    ("repaired", "▒", "+", "yellow"),
    ("clean", "·", ".", "dim"),
)
_STYLES = {"refused": "red", "asked": "red", "passed": "cyan", "repaired": "yellow"}
_ROOMY = 100
_LONG_NAME = 32
_MAX_TOOLS = 10
_MAX_FAULTS = 6


def show_savings(report: Report) -> None:
    """Prints what was saved and what it cost, by model."""
    acted = {group.model: outcomes for group, outcomes in report.by_model().items() if not group.is_observed}
    if not acted:
        return
    table = tables.table(("Model",), ("Calls", "Saved by a repair", "Extra requests", "Extra tokens"), rows=len(acted))
    for model, outcomes in sorted(acted.items(), key=lambda item: -item[1].calls)[: tables.MAX_ROWS]:
        costs = (f"{report.counts.costs[CostKey(model, unit)]:,}" for unit in ("requests", "tokens"))
        saved = tables.share(outcomes.repaired, outcomes.calls)
        table.add_row(tables.name(model or NO_MODEL), f"{outcomes.calls:,}", saved, *costs)
    tables.console().print(table)


def show(report: Report, *, every_fault: bool = False) -> None:
    console, total = tables.console(), report.total
    if total.acted or not total.watched:
        console.print(tables.summary(total.acted) + _results(report, is_observed=False))
        _outcomes(console, report, is_observed=False)
    if total.watched:
        console.print(tables.observed_summary(total.watched) + _results(report, is_observed=True))
        _outcomes(console, report, is_observed=True)
    by_tool = report.faults_by_tool()
    for label, faults in list(by_tool.items())[: None if every_fault else _MAX_TOOLS]:
        _faults(console, label, faults, len(faults) if every_fault else _MAX_FAULTS)
    if not every_fault and len(by_tool) > _MAX_TOOLS:
        console.print(f"Faults in {counted(len(by_tool) - _MAX_TOOLS, 'more tool')}; --json has all.")


def _results(report: Report, *, is_observed: bool) -> str:
    worked, failed = (report.total.results[is_observed, fate] for fate in ("worked", "failed"))
    return f"\nOf the unrepairable calls that ran, {worked:,} worked and {failed:,} failed" if worked or failed else ""


def _bar(counts: Counter[str], ascii_only: bool) -> Text:
    bar, so_far = Text(), 0
    for status, sign, plain, style in _BAR:
        so_far += counts[status]
        # Rounded up, so that one refusal among many calls still shows.
        width = -(-so_far * _BAR_WIDTH // counts.total()) - len(bar)
        bar.append((plain if ascii_only else sign) * width, style)
    return bar


def _outcomes(console: Console, report: Report, *, is_observed: bool) -> None:
    groups = {group: outcomes for group, outcomes in report.groups.items() if group.is_observed == is_observed}
    if not groups:
        return
    titles = ("Would\nrefuse", "Would\nrepair") if is_observed else ("Refused", "Repaired")
    columns = dict(zip(("unrepairable", "repaired"), titles, strict=True))
    if any(outcomes.statuses["passed"] for outcomes in groups.values()):
        columns["passed"] = "Would\npass" if is_observed else "Passed"
    table = tables.table(("Tool", "Model"), ("Calls", *columns.values()), rows=len(groups))
    # In a narrow terminal the names need the room more than the bar does, or a fault that is listed below.
    longest = (max(len(group.label) for group in groups), max(len(group.model or NO_MODEL) for group in groups))
    room = console.width - sum(min(length, _LONG_NAME) for length in longest) - _NUMBERS_WIDTH
    room -= _PASSED_WIDTH * ("passed" in columns)
    if has_fault := room >= _BAR_WIDTH + _FAULT_WIDTH or not report.faults:
        room -= _FAULT_WIDTH
    if has_bar := room >= _BAR_WIDTH:
        table.add_column("", no_wrap=True)
    if has_fault:
        table.add_column("Commonest fault", overflow="fold")
    for group, outcomes in list(groups.items())[: tables.MAX_ROWS]:
        counts = outcomes.statuses
        rates = (tables.rate(counts[status], outcomes.calls) for status in columns)
        bar = [_bar(counts, console.options.ascii_only)] if has_bar else []
        fault = [tables.name(outcomes.commonest)] if has_fault else []
        label, model = tables.name(group.label), tables.name(group.model or NO_MODEL)
        table.add_row(label, model, f"{outcomes.calls:,}", *rates, *bar, *fault)
    console.print(table)


def _faults(console: Console, label: str, faults: list[Fault], limit: int) -> None:
    def line(lead: str, *parts: tuple[str, str]) -> None:
        text = Text.assemble(*((tables.name(part).plain, style) for part, style in parts), overflow="fold")
        for number, wrapped in enumerate(text.wrap(console, max(min(console.width, _ROOMY) - 5, 20))):
            wrapped.rstrip()
            console.print(Text(" " * len(lead) if number else lead) + wrapped)

    arrow = "  -> " if console.options.ascii_only else "   → "
    line("", (label, "bold underline"))
    for fault in faults[:limit]:
        senders = f", from {fault.senders}" if fault.senders else ""
        line("  ", (fault.place, "bold"), (f" {fault.what}: ", ""), (fault.tally, _STYLES[fault.fate]), (senders, ""))
        line(arrow, (fault.advice, "dim" if fault.fate == "repaired" or fault.is_mended else "green"))
        if fault.setting:
            line(" " * len(arrow), (f"In argrepair.json5: {fault.setting}", "green"))
    if len(faults) > limit:
        line("  ", (f"and {len(faults) - limit:,} more; --json has all", "italic"))
    console.print()
