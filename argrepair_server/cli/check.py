"""`argrepair check`: the editor's findings, for CI."""

import argparse
import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ..check import findings
from ..check.trials import BAD_CALL, of_calls
from ..host.environment import SETTINGS_FILE, find_root
from ..syntax.errors import line_and_column
from ..syntax.values import Json
from ..syntax.words import counted
from ..workspace.files.finder import CALLS_SUFFIX, Finder
from ..workspace.files.source import FileError, FileFinding, read_text
from ..workspace.files.tool_file import BAD_FILE
from ..workspace.view import View
from ..workspace.workspace import Workspace
from . import UsageError

_EXCERPT_WIDTH = 100
_LINE = re.compile(r"[^\r\n]*")
_ANNOTATIONS = {"error": "error", "warning": "warning", "hint": "notice"}


def _files(given: list[str], workspace: Workspace) -> list[Path]:
    root, calls = workspace.root, f"**/*{CALLS_SUFFIX}"
    if not given:
        found = Finder(root.path, (calls,), deep=root.deep).find()
        return [*filter(os.path.lexists, [root.path / SETTINGS_FILE]), *workspace.files().files, *found]
    paths = []
    for name in given:
        path = Path(os.path.abspath(name))
        if path.is_dir():
            known = [file for file in _files([], workspace) if file.is_relative_to(path.resolve())]
            paths += known + Finder(path.resolve(), (*workspace.settings.tool_files, calls), deep=True).find()
        elif path.exists():
            paths.append(path.parent.resolve() / path.name)
        else:
            raise UsageError(f"{name}: no such file or folder")
    return list(dict.fromkeys(paths))


def _findings(paths: list[Path], workspace: Workspace) -> Iterator[FileFinding]:
    view, calls = View(workspace), {}
    for path in paths:
        if path.name == SETTINGS_FILE and path != view.settings_path:
            raise UsageError(f"{path} is another workspace's settings: check it with --root {path.parent}")
        if path == view.settings_path or path in workspace.files().files:
            continue
        try:
            text = read_text(path, BAD_CALL if path.name.endswith(".jsonl") else BAD_FILE)
        except FileError as error:
            yield from error.findings
            continue
        if path.name.endswith(".jsonl"):
            calls[path] = text
        else:
            view.named_tool_files.add(path)
            view.set_text(path, text)
    picture = view.picture()
    yield from findings.of_settings(picture)
    # Wrong settings change every other finding, so they are reported whatever was asked for.
    yield from (finding for finding in findings.of_tool_files(picture, workspace.root.path) if finding.path in paths)
    for path, text in calls.items():
        found = of_calls(path, text, picture.files.toolbox, picture.settings)
        yield from (finding for finding in found if finding.severity == "error")


def _row(finding: FileFinding) -> dict[str, Json]:
    (line, column), (end_line, end_column) = (line_and_column(finding.text, offset) for offset in finding.span)
    shown = finding.path.relative_to(Path.cwd()) if finding.path.is_relative_to(Path.cwd()) else finding.path
    return {
        "file": str(shown),
        "line": line,
        "column": column,
        "endLine": end_line,
        "endColumn": end_column,
        "severity": finding.severity,
        "code": finding.code,
        "message": finding.message,
        "fix": finding.fix and finding.fix.title,
    }


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)


def _excerpt(finding: FileFinding, row: dict[str, Json]) -> str:
    from rich.cells import cell_len

    start = finding.span.start - min(row["column"] - 1, _EXCERPT_WIDTH // 2)
    line = _printable(_LINE.match(finding.text, start)[0][:_EXCERPT_WIDTH])  # type: ignore[index]
    before, marked = line[: finding.span.start - start], line[finding.span.start - start : finding.span.end - start]
    margin = " " * len(str(row["line"]))
    lines = [f" {row['line']} | {line}", f" {margin} | {' ' * cell_len(before)}{'^' * max(cell_len(marked), 1)}"]
    return "\n".join(
        [*(lines if finding.text else []), *([f" {margin} = fix: {row['fix']}"] if row["fix"] else []), ""]
    )


def _annotation(row: dict[str, Json]) -> str:
    def escaped(value: object, also: str = "") -> str:
        return re.sub(f"[%\r\n{also}]", lambda match: f"%{ord(match[0]):02X}", str(value))

    places = {"file": row["file"], "line": row["line"], "endLine": row["endLine"], "title": row["code"]}
    if row["line"] == row["endLine"]:  # GitHub takes columns only within one line
        places |= {"col": row["column"], "endColumn": row["endColumn"]}
    listed = ",".join(f"{key}={escaped(value, ':,')}" for key, value in places.items())
    return f"::{_ANNOTATIONS[row['severity']]} {listed}::{escaped(row['message'])}"


def run(options: argparse.Namespace) -> int:
    workspace = Workspace(find_root(options.root))
    paths = _files(options.paths, workspace)
    found = sorted(_findings(paths, workspace), key=lambda finding: (finding.path, finding.span))
    found = [finding for finding in found if finding.severity != "hint" or not options.no_hints]
    rows, counts = [_row(finding) for finding in found], Counter(finding.severity for finding in found)
    if options.json or options.format == "json":
        print(json.dumps({"files": len(paths), "findings": rows}))
    else:
        for finding, row in zip(found, rows, strict=True):
            head = "{file}:{line}:{column}: {severity}[{code}]: {message}".format_map(row)
            print(_annotation(row) if options.format == "github" else f"{_printable(head)}\n{_excerpt(finding, row)}")
        totals = [(counts[name], name) for name in ("error", "warning", "hint")] + [(len(paths), "file")]
        errors, warnings, hints, files = (counted(*total) for total in totals)
        print(f"{errors}, {warnings} and {hints} in {files}")
    return 1 if counts["error"] else 0
