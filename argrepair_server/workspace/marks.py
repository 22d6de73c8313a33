"""What there is to say about the workspace's files, with its place. The editor and `check` show the same marks."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

from ..lint.duplicate_tool import duplicate_tool
from ..lint.finding import Finding, Fix
from ..lint.providers import too_many
from ..lint.run import lint_entry, lint_tool
from ..schema.formats import name_of
from ..syntax.faults import line_and_column
from ..syntax.outline import Span
from ..syntax.values import Json, Where
from .settings import Settings
from .tool_file import BAD_TOOL, ToolFile
from .view import Picture
from .watched import FileProblem, Source

Severity = Literal["error", "warning", "information", "hint"]

_MAX_REMEMBERED = 20_000
_linted: "WeakKeyDictionary[Source, tuple[Settings, list[Mark]]]" = WeakKeyDictionary()
_findings: dict[tuple[int, tuple[str, ...], str], list[Finding]] = {}


class Mark(NamedTuple):
    path: Path
    text: str
    span: Span
    code: str
    severity: Severity
    message: str
    fix: Fix | None = None
    """Its places count from the top of the file."""


def of_problem(problem: FileProblem) -> Mark:
    return Mark(problem.path, problem.text, problem.span, problem.code, "error", problem.message)


def findings_of(definition: Json, spelling: str, settings: Settings) -> list[Finding]:
    """`spelling` is any text that changes when the definition does, so that an edit lints only its own tool."""
    entry = settings.tools.get(name_of(definition) or "")
    key = (hash(spelling), settings.providers, repr(entry))
    if (found := _findings.get(key)) is None:
        if len(_findings) >= _MAX_REMEMBERED:
            _findings.clear()
        found = _findings[key] = lint_tool(definition, settings.providers, entry)
    return found


def _placed(source: Source, top: Where, finding: Finding) -> Mark:
    fix = finding.fix
    if fix:
        fix = fix._replace(edits=tuple(edit._replace(where=(*top, *edit.where)) for edit in fix.edits))
    span = source.spots.find((*top, *finding.where)).underline(on_key=finding.on_key)
    return Mark(source.path, source.text, span, finding.code, finding.severity, finding.message, fix)


def _lints(source: Source, settings: Settings) -> list[Mark]:
    if source not in _linted or _linted[source][0] is not settings:
        found = [
            _placed(source, where, finding)
            for where, definition in source.definitions
            for finding in findings_of(definition, source.text[slice(*source.spots.find(where).value)], settings)
        ]
        _linted[source] = (settings, found)
    return _linted[source][1]


def _of_tool_file(file: ToolFile, picture: Picture, root: Path) -> Iterator[Mark]:
    source = file.source
    # The lints say why a tool is rejected, and more exactly.
    yield from (of_problem(problem) for problem in file.problems if problem.code != BAD_TOOL)
    if source is None:
        return
    yield from _lints(source, picture.settings)
    for where, definition in source.definitions:
        first = picture.files.by_name.get(name := name_of(definition) or "")
        is_rejected = name in file.rejected and first is not None and first.source.path == source.path
        if first and not is_rejected and (first.source.path, first.where) != (source.path, where):
            path = first.source.path
            line = line_and_column(first.source.text, first.span().start)[0]
            place = f"{path.relative_to(root) if path.is_relative_to(root) else path}, line {line}"
            yield _placed(source, where, duplicate_tool(definition, place))


def of_tool_files(picture: Picture, root: Path) -> Iterator[Mark]:
    for file in picture.files.files.values():
        yield from _of_tool_file(file, picture, root)
        if source := file.source:
            for message in too_many(len(source.definitions), picture.settings.providers):
                yield Mark(source.path, source.text, source.spots.head, "provider-rule", "warning", message)


def of_settings(picture: Picture) -> Iterator[Mark]:
    yield from map(of_problem, picture.settings_problems)
    source = picture.settings.source
    if source is None or picture.settings_problems:
        return
    # An entry for a tool that is in no file may be for one that an agent registers.
    for name, entry in source.value.get("tools", {}).items():
        if tool := picture.files.by_name.get(name):
            for finding in lint_entry(tool.configured.tool.definition, entry):
                yield _placed(source, ("tools", name), finding)
