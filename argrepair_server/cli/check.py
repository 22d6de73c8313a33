"""`argrepair check`: the editor's marks, for CI."""

import argparse
import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ..syntax.faults import line_and_column
from ..syntax.values import Json
from ..syntax.words import counted
from ..workspace import marks
from ..workspace.environment import SETTINGS_FILE, find_root
from ..workspace.finder import CALLS_SUFFIX, Finder
from ..workspace.marks import Mark
from ..workspace.tool_file import BAD_FILE
from ..workspace.trials import BAD_CALL, of_calls
from ..workspace.view import View
from ..workspace.watched import BadFile, read_text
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


def _marks(paths: list[Path], workspace: Workspace) -> Iterator[Mark]:
    view, calls = View(workspace), {}
    for path in paths:
        if path.name == SETTINGS_FILE and path != view.settings_path:
            raise UsageError(f"{path} is another workspace's settings: check it with --root {path.parent}")
        if path == view.settings_path or path in workspace.files().files:
            continue
        try:
            text = read_text(path, BAD_CALL if path.name.endswith(".jsonl") else BAD_FILE)
        except BadFile as error:
            yield from map(marks.of_problem, error.problems)
            continue
        if path.name.endswith(".jsonl"):
            calls[path] = text
        else:
            view.named_tool_files.add(path)
            view.set_text(path, text)
    picture = view.picture()
    yield from marks.of_settings(picture)
    # Wrong settings change every other finding, so they are reported whatever was asked for.
    yield from (mark for mark in marks.of_tool_files(picture, workspace.root.path) if mark.path in paths)
    for path, text in calls.items():
        found = of_calls(path, text, picture.files.toolbox, picture.settings)
        yield from (mark for mark in found if mark.severity == "error")


def _row(mark: Mark) -> dict[str, Json]:
    (line, column), (end_line, end_column) = (line_and_column(mark.text, offset) for offset in mark.span)
    shown = mark.path.relative_to(Path.cwd()) if mark.path.is_relative_to(Path.cwd()) else mark.path
    return {
        "file": str(shown),
        "line": line,
        "column": column,
        "endLine": end_line,
        "endColumn": end_column,
        "severity": mark.severity,
        "code": mark.code,
        "message": mark.message,
        "fix": mark.fix and mark.fix.title,
    }


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)


def _excerpt(mark: Mark, row: dict[str, Json]) -> str:
    from rich.cells import cell_len

    start = mark.span.start - min(row["column"] - 1, _EXCERPT_WIDTH // 2)
    line = _printable(_LINE.match(mark.text, start)[0][:_EXCERPT_WIDTH])  # type: ignore[index]
    before, marked = line[: mark.span.start - start], line[mark.span.start - start : mark.span.end - start]
    margin = " " * len(str(row["line"]))
    lines = [f" {row['line']} | {line}", f" {margin} | {' ' * cell_len(before)}{'^' * max(cell_len(marked), 1)}"]
    return "\n".join([*(lines if mark.text else []), *([f" {margin} = fix: {row['fix']}"] if row["fix"] else []), ""])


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
    found = sorted(_marks(paths, workspace), key=lambda mark: (mark.path, mark.span))
    found = [mark for mark in found if mark.severity != "hint" or not options.no_hints]
    rows, counts = [_row(mark) for mark in found], Counter(mark.severity for mark in found)
    if options.json or options.format == "json":
        print(json.dumps({"files": len(paths), "findings": rows}))
    else:
        for mark, row in zip(found, rows, strict=True):
            head = "{file}:{line}:{column}: {severity}[{code}]: {message}".format_map(row)
            print(_annotation(row) if options.format == "github" else f"{_printable(head)}\n{_excerpt(mark, row)}")
        totals = [(counts[name], name) for name in ("error", "warning", "hint")] + [(len(paths), "file")]
        errors, warnings, hints, files = (counted(*total) for total in totals)
        print(f"{errors}, {warnings} and {hints} in {files}")
    return 1 if counts["error"] else 0
