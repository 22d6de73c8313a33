"""The report as one HTML page, with no script and nothing to fetch.

It is built as a tree, so that a name from a model can only ever be text.
"""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from ..cascade.core.result import STATUSES
from ..syntax.words import counted, printable
from .fault import NO_MODEL, Fault
from .outcomes import Outcomes
from .summary import Group, Report
from .tables import rate

_MAX_FIXES = 10
_MAX_ROWS = 15
"""Before the rest are folded away."""
_OPEN_TOOLS = 5
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_ACTED = {"clean": "clean", "repaired": "repaired", "unrepairable": "refused"}
_OBSERVED = {"clean": "clean", "repaired": "would be repaired", "unrepairable": "would be refused"}


def _tag(name: str, *inner: Element | str | None, **attributes: str) -> Element:
    """`name` may end in a class, as in `p.note`."""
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


def render(report: Report, title: str, notes: Sequence[str] = ()) -> str:
    style = Element("style")
    style.text = files(__package__).joinpath("page.css").read_text("utf-8")
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", content=_POLICY, **{"http-equiv": "Content-Security-Policy"}),
        Element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("title", f"{title} · argrepair"),
        style,
    )
    header = _tag("header", _tag("p.brand", "argrepair"), _tag("h1", title), *(_tag("p.note", note) for note in notes))
    page = _tag("html", head, _tag("body", _tag("main", header, *_sections(report))), lang="en")
    return f"<!doctype html>\n{tostring(page, 'unicode', method='html')}\n"


def _sections(report: Report) -> Iterator[Element]:
    total = report.total
    if not total.calls:
        yield _tag("p.card", "There are no calls to show.")
        return
    if total.acted:
        yield _totals(total.acted, counted(total.acted.total(), "call"), _ACTED)
    if total.watched:
        yield _totals(total.watched, f"{counted(total.observed, 'call')} only observed, which ran untouched", _OBSERVED)
    if fixes := report.fixes():
        items = map(_fix, fixes[:_MAX_FIXES])
        yield _tag("section", _tag("h2", "Fixes that would remove the most refusals"), _tag("ol.fixes", *items))
    if len(models := report.by_model()) > 1:
        yield _tag("section", _tag("h2", "Outcomes by model"), *_tables("Model", models))
    yield _tag("section", _tag("h2", "Outcomes by tool and model"), *_tables("Tool and model", report.groups))
    if by_tool := report.faults_by_tool():
        tools = (_tool(label, faults, rank < _OPEN_TOOLS) for rank, (label, faults) in enumerate(by_tool.items()))
        yield _tag("section", _tag("h2", "Properties and keys, by tool"), *tools)


def _bar(counts: Counter[str]) -> Element:
    parts = (_tag(f"i.{status}", style=f"flex:{counts[status]}") for status in STATUSES[::-1] if counts[status])
    return _tag("div.bar", *parts, **{"aria-hidden": "true"})


def _totals(counts: Counter[str], heading: str, words: dict[str, str]) -> Element:
    figures = (
        _tag(
            f"li.{status}",
            _tag("b", f"{counts[status]:,}"),
            f" {words[status]} · {rate(counts[status], counts.total())}",
        )
        for status in STATUSES[::-1]
    )
    kind = "card observed" if words is _OBSERVED else "card"
    return _tag(f"section.{kind}", _tag("h2", heading), _bar(counts), _tag("ul.figures", *figures))


def _said(fault: Fault) -> tuple[Element | str, ...]:
    return _tag("code", fault.place) if fault.path else fault.place, f" {fault.what}"


def _about(fault: Fault) -> Element:
    senders = f", from {fault.senders}" if fault.senders else ""
    seen = time.strftime(" · last on %Y-%m-%d", time.localtime(fault.seen)) if fault.seen else ""
    return _tag("p.note", _tag(f"span.{fault.fate}", fault.tally), senders, seen)


def _fix(fault: Fault) -> Element:
    shared = fault.count - fault.alone
    body = _tag(
        "div",
        _tag("h3", _tag("span.tool", fault.label), " ", *_said(fault)),
        _tag("p", fault.advice),
        _tag("p.note", "In argrepair.json5: ", _tag("code.setting", fault.setting)) if fault.setting else None,
        _about(fault),
        _tag("p.note", f"{shared:,} of these had another fault too.") if shared else None,
    )
    return _tag("li.card", _tag("div.gain", _tag("b", f"{fault.count:,}"), " call" + "s" * (fault.count > 1)), body)


def _tables(heading: str, groups: dict[Group, Outcomes]) -> Iterator[Element]:
    for is_observed, titles in ((False, ("Refused", "Repaired")), (True, ("Would refuse", "Would repair"))):
        rows = [_row(group, outcomes) for group, outcomes in groups.items() if group.is_observed == is_observed]
        names = (f"{heading}, only observed" if is_observed else heading, "Calls", *titles, "Commonest fault")
        head = _tag("thead", _tag("tr", *(_tag("th", name, scope="col") for name in names)))
        first, rest = (_tag("table", head, _tag("tbody", *part)) for part in (rows[:_MAX_ROWS], rows[_MAX_ROWS:]))
        more = _tag("details", _tag("summary", f"{len(rows) - _MAX_ROWS:,} more"), rest) if rows[_MAX_ROWS:] else None
        if rows:
            yield _tag("div.card observed" if is_observed else "div.card", first, more)


def _row(group: Group, outcomes: Outcomes) -> Element:
    counts, model = outcomes.statuses, group.model or NO_MODEL
    names = (_tag("b", group.label), " ", _tag("span.note", model)) if group.label else (_tag("b", model),)
    shares = (
        _tag("td", f"{counts[status]:,} ", _tag("small", rate(counts[status], outcomes.calls)))
        if counts[status]
        else _tag("td.note", "0")
        for status in ("unrepairable", "repaired")
    )
    first = _tag("th", *names, _bar(counts), scope="row")
    return _tag("tr", first, _tag("td", f"{outcomes.calls:,}"), *shares, _tag("td.note", outcomes.commonest))


def _tool(label: str, faults: list[Fault], is_open: bool) -> Element:
    items = (_tag("li", _tag("p", *_said(fault)), _about(fault), _tag("p.advice", fault.advice)) for fault in faults)
    summary = _tag("summary", _tag("b", label), " ", _tag("span.note", counted(len(faults), "fault")))
    return _tag("details.card", summary, _tag("ul.faults", *items), **({"open": ""} if is_open else {}))
