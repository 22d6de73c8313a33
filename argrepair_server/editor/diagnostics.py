"""Refusals, lints and the problems of the workspace's files, as diagnostics."""

from collections.abc import Iterator
from typing import NamedTuple

from lsprotocol import types

from ..cascade.steps.s6_strict_keys.unknown import PassedKey
from ..check import findings
from ..check.remedies import undeclared_keys
from ..check.trials import of_calls
from ..policy.entry import Location
from ..schema.formats import where_is_schema
from ..syntax.words import counted
from ..telemetry.feed import ProblemTally, describe
from ..workspace.files.source import FileFinding
from ..workspace.sources import SourceTool
from ..workspace.view import Picture
from .documents import Editor

_MAX_FINDINGS_OF_CALLS = 2000
_SEVERITIES = {name.lower(): severity for name, severity in types.DiagnosticSeverity.__members__.items()}


class Shown(NamedTuple):
    uri: str
    diagnostic: types.Diagnostic
    cause: FileFinding | ProblemTally | None


def collect(editor: Editor) -> Iterator[Shown]:
    picture, workspace = editor.view.picture(), editor.view.workspace
    uris: dict[object, str] = {}
    for finding in _file_findings(editor, picture):
        # Hints on files that are not open would bury everything else.
        if finding.severity != "hint" or finding.path in picture.texts:
            uri = uris.get(finding.path) or uris.setdefault(finding.path, editor.uri_of(finding.path))
            where = editor.range(finding.text, finding.span)
            yield Shown(uri, _diagnostic(where, finding.message, finding.severity, finding.code), finding)
    for item in sorted(workspace.feed.tallies(), key=lambda item: (item.tool, item.problem)):
        yield _refusal(editor, picture, item)
    for tool in workspace.sources.tools.values():
        yield from _lints_in_source(editor, picture, tool)


def _file_findings(editor: Editor, picture: Picture) -> Iterator[FileFinding]:
    yield from findings.of_settings(picture)
    yield from findings.of_tool_files(picture, editor.view.workspace.root.path)
    for path, text in picture.texts.items():
        if editor.view.kind_of(path, picture.settings) == "calls":
            found = list(of_calls(path, text, picture.files.toolbox, picture.settings))
            # In a very long log, the errors matter most.
            errors = [finding for finding in found[_MAX_FINDINGS_OF_CALLS:] if finding.severity == "error"]
            yield from (*found[:_MAX_FINDINGS_OF_CALLS], *errors[:_MAX_FINDINGS_OF_CALLS])


def _diagnostic(where: types.Range, message: str, severity: str, code: str) -> types.Diagnostic:
    return types.Diagnostic(where, message, _SEVERITIES[severity], code, source="argrepair")


def _range(location: Location) -> types.Range:
    return types.Range(types.Position(*location.range[:2]), types.Position(*location.range[2:]))


def _lints_in_source(editor: Editor, picture: Picture, tool: SourceTool) -> Iterator[Shown]:
    top = len(where_is_schema(tool.definition))
    for finding in findings.findings_of(tool.definition, tool.spelling, picture.settings):
        # Every finding stands on one line of source, so the message has to say which part it is about.
        inside = ".".join(str(step) for step in finding.where[top:] if step != "properties")
        message = f"{tool.name}{f' ({inside})' if inside else ''}: {finding.message}"
        diagnostic = _diagnostic(_range(tool.location), message, finding.severity, finding.code)
        yield Shown(editor.known_as(tool.location.uri), diagnostic, None)


def _refusal(editor: Editor, picture: Picture, item: ProblemTally) -> Shown:
    if item.location:
        uri, where = editor.known_as(item.location.uri), _range(item.location)
    elif tool := picture.files.by_name.get(item.tool):
        uri, where = editor.uri_of(tool.source.path), editor.range(tool.source.text, tool.span(item.problem.path))
    else:
        uri, where = editor.uri_of(editor.view.settings_path), _range(Location(""))
    is_warning = item.problem.code == PassedKey.name
    is_about_missing = item.problem.code in ("invalid", "ambiguous-donor")
    sent = f" Models sent {', '.join(undeclared_keys(item))} instead." if is_about_missing and item.near else ""
    calls = counted(item.times, "call") + ("" if is_warning else " refused")
    models = f", from {', '.join(item.models)}" if item.models else ""
    message = f"{item.tool}: {describe(item.problem)}{sent} ({calls}{models})"
    diagnostic = _diagnostic(where, message, "warning" if is_warning else "error", item.problem.code)
    diagnostic.data = {"tool": item.tool, "path": item.problem.path, "count": item.times, "models": list(item.models)}
    return Shown(uri, diagnostic, item)
