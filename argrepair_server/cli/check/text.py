"""Findings for a terminal, and for GitHub's log."""

import re
from collections import Counter

from ...authoring.check.hints import is_summary, tools_in
from ...core.syntax.values import Json
from ...core.syntax.words import counted
from ...workspace.files.source import FileFinding
from .rows import SERVER, about, row

_EXCERPT_WIDTH = 100
_LINE = re.compile(r"[^\r\n]*")
_ANNOTATIONS = {"error": "error", "warning": "warning", "hint": "notice"}


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)


def entry(alike: list[FileFinding]) -> str:
    """Shows the first of these findings, and says how many are like it."""
    finding, fields = alike[0], row(alike[0])
    more = [f"  = {len(alike):,} like this in {tools_in(alike)}; --all lists them."] if alike[1:] else []
    what = "{severity}[{code}]: {message}".format_map(fields)
    if is_summary(finding):
        return _printable(f"{what} --all lists them.")
    if finding.path == SERVER:
        return "\n".join(map(_printable, (f"{about(finding)}: {what}" if finding.tool else what, *more)))
    head = "{file}:{line}:{column}: ".format_map(fields) + what
    return "\n".join([*map(_printable, (head, *_excerpt(finding, fields), *more)), ""])


def _excerpt(finding: FileFinding, fields: dict[str, Json]) -> list[str]:
    from rich.cells import cell_len

    start = finding.span.start - min(fields["column"] - 1, _EXCERPT_WIDTH // 2)
    line = _printable(_LINE.match(finding.text, start, start + _EXCERPT_WIDTH)[0])  # type: ignore[index]
    before, marked = line[: finding.span.start - start], line[finding.span.start - start : finding.span.end - start]
    margin = " " * len(str(fields["line"]))
    lines = [f" {fields['line']} | {line}", f" {margin} | {' ' * cell_len(before)}{'^' * max(cell_len(marked), 1)}"]
    notes = {"in": about(finding), "safe fix" if fields["safeFix"] else "fix": fields["fix"]}
    return [*(lines if finding.text else []), *(f" {margin} = {name}: {note}" for name, note in notes.items() if note)]


def annotation(finding: FileFinding) -> str:
    def escaped(value: object, also: str = "") -> str:
        return _printable(re.sub(f"[%\r\n{also}]", lambda match: f"%{ord(match[0]):02X}", str(value)))

    fields, message = row(finding), finding.message
    places = {"file": fields["file"], "line": fields["line"], "endLine": fields["endLine"], "title": finding.code}
    if finding.path == SERVER:
        places, message = {"title": finding.code}, f"{about(finding)}: {message}" if finding.tool else message
    elif fields["line"] == fields["endLine"]:  # GitHub takes columns only within one line
        places |= {"col": fields["column"], "endColumn": fields["endColumn"]}
    listed = ",".join(f"{key}={escaped(value, ':,')}" for key, value in places.items())
    return f"::{_ANNOTATIONS[finding.severity]} {listed}::{escaped(message)}"


def totals(findings: list[FileFinding]) -> str:
    counts: Counter[str] = Counter(finding.severity for finding in findings)
    errors, warnings, hints = (counted(counts[name], name) for name in _ANNOTATIONS)
    return f"{errors}, {warnings} and {hints}"


def last_line(findings: list[FileFinding], subject: str, fixes: int) -> str:
    return f"{totals(findings)} in {subject}" + (f"; --fix would make {counted(fixes, 'safe change')}" if fixes else "")
