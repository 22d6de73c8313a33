"""The report as one HTML page, with no script and nothing to fetch."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from ...core.cascade.base.result import STATUSES
from ...core.syntax.words import counted, printable
from .fault import NO_MODEL, Fault
from .outcomes import Outcomes
from .summary import Group, Report
from .tables import rate

# How many are shown before the rest are folded away.
_OPEN_FIXES = 5
_OPEN_ROWS = 15
_OPEN_TOOLS = 5
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_ACTED = {"clean": "clean", "repaired": "repaired", "passed": "passed on", "unrepairable": "refused"}
_OBSERVED = {
    "clean": "clean",
    "repaired": "would be repaired",
    "passed": "would be passed on",
    "unrepairable": "would be refused",
}


def render(report: Report, title: str, notes: Sequence[str] = ()) -> str:
    style = Element("style")
    style.text = files(__package__).joinpath("page.css").read_text("utf-8")
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", content=_POLICY, **{"http-equiv": "Content-Security-Policy"}),
        Element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{title} · argrepair"),
        style,
    )
    header = tag("header", tag("p.brand", "argrepair"), tag("h1", title), *(tag("p.note", note) for note in notes))
    page = tag("html", head, tag("body", tag("main", header, *_sections(report))), lang="en")
    return f"<!doctype html>\n{tostring(page, 'unicode', method='html')}\n"


def _sections(report: Report) -> Iterator[Element]:
    total = report.total
    if not total.calls:
        yield tag("p.card", "There are no calls to show.")
        return
    if total.acted:
        yield _totals(total.acted, counted(total.acted.total(), "call"), _ACTED)
    if total.watched:
        yield _totals(total.watched, f"{counted(total.observed, 'call')} only observed, which ran untouched", _OBSERVED)
    if fixes := report.fixes():
        parts = folded(list(map(_fix, fixes)), _OPEN_FIXES, lambda items: tag("ol.fixes", *items))
        yield tag("section", tag("h2", "Fixes that would remove the most refusals"), *parts)
    if len(models := report.by_model()) > 1:
        yield tag("section", tag("h2", "Outcomes by model"), *_tables("Model", models))
    yield tag("section", tag("h2", "Outcomes by tool and model"), *_tables("Tool and model", report.groups))
    if by_tool := report.faults_by_tool():
        tools = (_tool(label, faults, rank < _OPEN_TOOLS) for rank, (label, faults) in enumerate(by_tool.items()))
        yield tag("section", tag("h2", "Properties and keys, by tool"), *tools)


def _bar(counts: Counter[str]) -> Element:
    parts = (tag(f"i.{status}", style=f"flex:{counts[status]}") for status in reversed(_ACTED) if counts[status])
    return tag("div.bar", *parts, **{"aria-hidden": "true"})


def _totals(counts: Counter[str], heading: str, words: dict[str, str]) -> Element:
    figures = (
        tag(
            f"li.{status}",
            tag("b", f"{counts[status]:,}"),
            f" {words[status]} · {rate(counts[status], counts.total())}",
        )
        for status in reversed(words)
        if status in STATUSES or counts[status]
    )
    kind = "card observed" if words is _OBSERVED else "card"
    return tag(f"section.{kind}", tag("h2", heading), _bar(counts), tag("ul.figures", *figures))


def _said(fault: Fault) -> tuple[Element | str, ...]:
    return tag("code", fault.place) if fault.path else fault.place, f" {fault.what}"


def _about(fault: Fault) -> Element:
    senders = f", from {fault.senders}" if fault.senders else ""
    day = time.strftime("%Y-%m-%d", time.localtime(fault.seen))
    seen = (" · last on ", tag("time", day)) if fault.seen else ()
    return tag("p.note", tag(f"span.{fault.fate}", fault.tally), senders, *seen)


def _fix(fault: Fault) -> Element:
    shared = fault.count - fault.alone
    body = tag(
        "div",
        tag("h3", tag("span.tool", fault.label), " ", *_said(fault)),
        tag("p", fault.advice),
        tag("p.note", "In argrepair.json5: ", tag("code.setting", fault.setting)) if fault.setting else None,
        _about(fault),
        tag("p.note", f"{shared:,} of these had another fault too.") if shared else None,
    )
    return tag("li.card", tag("div.gain", tag("b", f"{fault.count:,}"), " call" + "s" * (fault.count > 1)), body)


def _tables(heading: str, groups: dict[Group, Outcomes]) -> Iterator[Element]:
    if rows := [_row(group, outcomes) for group, outcomes in groups.items() if not group.is_observed]:
        yield _table("div.card", (heading, "Calls", "Refused", "Repaired"), rows)
    if rows := [_row(group, outcomes) for group, outcomes in groups.items() if group.is_observed]:
        yield _table("div.card observed", ("Only observed", "Calls", "Would refuse", "Would repair"), rows)


def _table(card: str, titles: tuple[str, ...], rows: list[Element]) -> Element:
    head = tag("thead", tag("tr", *(tag("th", title, scope="col") for title in (*titles, "Commonest fault"))))
    return tag(card, *folded(rows, _OPEN_ROWS, lambda part: tag("table", head, tag("tbody", *part))))


def _row(group: Group, outcomes: Outcomes) -> Element:
    counts, model = outcomes.statuses, group.model or NO_MODEL
    server, slash, tool = group.label.rpartition("/")
    names = (
        (tag("b", server, slash, tag("wbr"), tool), " ", tag("span.note", model)) if group.label else (tag("b", model),)
    )
    shares = (
        tag("td", f"{counts[status]:,} ", tag("small", rate(counts[status], outcomes.calls)))
        if counts[status]
        else tag("td.note", "0")
        for status in ("unrepairable", "repaired")
    )
    first = tag("th", *names, _bar(counts), scope="row")
    return tag("tr", first, tag("td", f"{outcomes.calls:,}"), *shares, tag("td.note", outcomes.commonest))


def _tool(label: str, faults: list[Fault], is_open: bool) -> Element:
    items = (tag("li", tag("p", *_said(fault)), _about(fault), tag("p.advice", fault.advice)) for fault in faults)
    summary = tag("summary", tag("b", label), " ", tag("span.note", counted(len(faults), "fault")))
    return tag("details.card", summary, tag("ul.faults", *items), **({"open": ""} if is_open else {}))


def tag(name: str, *inner: Element | str | None, **attributes: str) -> Element:
    """Builds an element, in which a model's text can only ever be text. `name` may end in a class, as in `p.note`."""
    name, _, kind = name.partition(".")
    element = Element(name, {"class": kind, **attributes} if kind else attributes)
    for item in inner:
        if isinstance(item, Element):
            element.append(item)
        elif item and len(element):
            element[-1].tail = (element[-1].tail or "") + printable(item)
        elif item:
            element.text = (element.text or "") + printable(item)
    return element


def folded(items: list[Element], shown: int, joined: Callable[[list[Element]], Element]) -> Iterator[Element]:
    yield joined(items[:shown])
    if rest := items[shown:]:
        yield tag("details.more", tag("summary", f"{len(rest):,} more"), joined(rest))
