"""Refusals, lints and the problems of the workspace's files, as diagnostics."""

from collections.abc import Iterator
from typing import NamedTuple

from lsprotocol import types

from ..cascade.strict_keys import PassedKey
from ..policy.entry import Location
from ..schema.formats import where_is_schema
from ..syntax.words import counted
from ..workspace import marks
from ..workspace.feed import Standing, describe
from ..workspace.marks import Mark
from ..workspace.remedies import undeclared_keys
from ..workspace.sources import SourceTool
from ..workspace.trials import of_calls
from ..workspace.view import Picture
from .documents import Editor

_MAX_MARKS_OF_CALLS = 2000
_SEVERITIES = {name.lower(): severity for name, severity in types.DiagnosticSeverity.__members__.items()}


class Shown(NamedTuple):
    uri: str
    diagnostic: types.Diagnostic
    cause: Mark | Standing | None


def collect(editor: Editor) -> Iterator[Shown]:
    picture, workspace = editor.view.picture(), editor.view.workspace
    uris: dict[object, str] = {}
    for mark in _marks(editor, picture):
        # Hints on files that are not open would bury everything else.
        if mark.severity != "hint" or mark.path in picture.texts:
            uri = uris.get(mark.path) or uris.setdefault(mark.path, editor.uri_of(mark.path))
            where = editor.range(mark.text, mark.span)
            yield Shown(uri, _diagnostic(where, mark.message, mark.severity, mark.code), mark)
    for item in sorted(workspace.feed.standing(), key=lambda item: (item.tool, item.notice)):
        yield _refusal(editor, picture, item)
    for tool in workspace.sources.tools.values():
        yield from _lints_in_source(editor, picture, tool)


def _marks(editor: Editor, picture: Picture) -> Iterator[Mark]:
    yield from marks.of_settings(picture)
    yield from marks.of_tool_files(picture, editor.view.workspace.root.path)
    for path, text in picture.texts.items():
        if editor.view.kind_of(path, picture.settings) == "calls":
            found = list(of_calls(path, text, picture.files.toolbox, picture.settings))
            # In a very long log, the errors matter most.
            errors = [mark for mark in found[_MAX_MARKS_OF_CALLS:] if mark.severity == "error"]
            yield from (*found[:_MAX_MARKS_OF_CALLS], *errors[:_MAX_MARKS_OF_CALLS])


def _diagnostic(where: types.Range, message: str, severity: str, code: str) -> types.Diagnostic:
    return types.Diagnostic(where, message, _SEVERITIES[severity], code, source="argrepair")


def _range(location: Location) -> types.Range:
    return types.Range(types.Position(*location.range[:2]), types.Position(*location.range[2:]))


def _lints_in_source(editor: Editor, picture: Picture, tool: SourceTool) -> Iterator[Shown]:
    top = len(where_is_schema(tool.definition))
    for finding in marks.findings_of(tool.definition, tool.spelling, picture.settings):
        # Every finding stands on one line of source, so the message has to say which part it is about.
        inside = ".".join(str(step) for step in finding.where[top:] if step != "properties")
        message = f"{tool.name}{f' ({inside})' if inside else ''}: {finding.message}"
        diagnostic = _diagnostic(_range(tool.location), message, finding.severity, finding.code)
        yield Shown(editor.known_as(tool.location.uri), diagnostic, None)


def _refusal(editor: Editor, picture: Picture, item: Standing) -> Shown:
    if item.location:
        uri, where = editor.known_as(item.location.uri), _range(item.location)
    elif tool := picture.files.by_name.get(item.tool):
        uri, where = editor.uri_of(tool.source.path), editor.range(tool.source.text, tool.span(item.notice.path))
    else:
        uri, where = editor.uri_of(editor.view.settings_path), _range(Location(""))
    is_warning = item.notice.code == PassedKey.name
    is_about_missing = item.notice.code in ("invalid", "ambiguous-donor")
    sent = f" Models sent {', '.join(undeclared_keys(item))} instead." if is_about_missing and item.near else ""
    calls = counted(item.times, "call") + ("" if is_warning else " refused")
    models = f", from {', '.join(item.models)}" if item.models else ""
    message = f"{item.tool}: {describe(item.notice)}{sent} ({calls}{models})"
    diagnostic = _diagnostic(where, message, "warning" if is_warning else "error", item.notice.code)
    diagnostic.data = {"tool": item.tool, "path": item.notice.path, "count": item.times, "models": list(item.models)}
    return Shown(uri, diagnostic, item)
