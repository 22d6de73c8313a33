"""Refusals, lints and the problems of the workspace's files, as diagnostics."""

from collections.abc import Iterator
from typing import NamedTuple

from lsprotocol import types

from ..authoring.check import findings
from ..authoring.check.trials import of_calls
from ..authoring.report.advice import STRICTER
from ..authoring.report.fault import of_which
from ..core.cascade.order import CODES
from ..core.policy.aliases import group_of
from ..core.policy.entry import Location, label
from ..core.schema.formats import where_is_schema
from ..core.schema.places import where_is_property
from ..core.schema.references import escape
from ..core.syntax.words import counted
from ..telemetry.feed import ProblemTally, describe
from ..telemetry.relevance import AGAINST_THE_SCHEMA
from ..telemetry.remedies import undeclared_keys
from ..workspace.files.source import FileFinding
from ..workspace.sources import SourceTool
from ..workspace.view import Picture
from .documents import Editor
from .locate.found import Definition, Place, Wanted
from .source.arrivals import arrival_of, in_tool_file, wanted_for_lints, wanted_for_refusal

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
    for item in sorted(workspace.feed.tallies(), key=lambda item: (item.tool, item.server or "", item.problem)):
        yield _refusal(editor, picture, item)
    for tool in workspace.sources.tools.values():
        yield from _lints_in_source(editor, picture, tool)


def _file_findings(editor: Editor, picture: Picture) -> Iterator[FileFinding]:
    yield from findings.of_settings(picture, editor.view.workspace)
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


def _found(editor: Editor, tool: Wanted | None) -> Definition | None:
    return editor.search.found.get(tool) if tool else None


def _lints_in_source(editor: Editor, picture: Picture, tool: SourceTool) -> Iterator[Shown]:
    found = _found(editor, wanted_for_lints(picture, tool))
    if found is None and tool.location is None:
        return
    top = len(where_is_schema(tool.definition))
    for finding in findings.findings_of(tool.definition, tool.spelling, picture.settings):
        if found:
            uri, where = editor.location(found.place_of(arrival_of(tool).properties_at(finding.where)))
        elif tool.location:
            uri, where = editor.known_as(tool.location.uri), _range(tool.location)
        if finding.severity != "hint" or tool.location or uri in editor.versions:
            # The source may not show the part that it is about.
            inside = ".".join(str(step) for step in finding.where[top:] if step != "properties")
            message = f"{label(tool.name, tool.server)}{f' ({inside})' if inside else ''}: {finding.message}"
            yield Shown(uri, _diagnostic(where, message, finding.severity, finding.code), None)


def _path_shown(item: ProblemTally) -> str:
    """A key that is close to one property shows at that property."""
    path, meant = item.problem.path, item.problem.meant
    return f"{path.rpartition('/')[0]}/{escape(meant)}" if meant and " or " not in meant else path


def _in_source(found: Definition, item: ProblemTally) -> Place:
    tool = item.configured.tool if item.configured else None
    where = where_is_property(tool, _path_shown(item), group_of) if tool else ()
    *outer, last = _path_shown(item).split("/")
    # The last step may be another spelling of the property.
    is_respelt = where and last != "*" and str(where[-1]) not in outer
    return found.place_of_path("/".join((*outer, escape(str(where[-1])) if is_respelt else last)))


def _place(editor: Editor, picture: Picture, item: ProblemTally) -> tuple[str, types.Range]:
    if found := _found(editor, wanted_for_refusal(picture, item)):
        return editor.location(_in_source(found, item))
    if item.location:
        return editor.known_as(item.location.uri), _range(item.location)
    if tool := in_tool_file(picture, item.tool, item.server):
        return editor.uri_of(tool.source.path), editor.range(tool.source.text, tool.span(_path_shown(item)))
    return editor.uri_of(editor.view.settings_path), _range(Location(""))


def _refusal(editor: Editor, picture: Picture, item: ProblemTally) -> Shown:
    uri, where = _place(editor, picture, item)
    is_warning = CODES[item.problem.code].is_warning
    is_about_missing = item.problem.code in ("invalid", "ambiguous-donor", "renamed")
    sent = f" Models sent {', '.join(undeclared_keys(item))} instead." if is_about_missing and item.near else ""
    # A call that the tool took is no error of the model's.
    is_harmless = is_warning or item.fates["worked"] >= item.times
    stricter = f" {STRICTER}" if item.fates["worked"] and item.problem.code in AGAINST_THE_SCHEMA else ""
    models = f", from {', '.join(item.models)}" if item.models else ""
    calls = f"{counted(item.times, 'call') if is_warning else _fates(item)}{models}"
    message = f"{label(item.tool, item.server)}: {describe(item.problem)}{sent}{stricter} ({calls})"
    diagnostic = _diagnostic(where, message, "warning" if is_harmless else "error", item.problem.code)
    diagnostic.data = {"tool": item.tool, "path": item.problem.path, "count": item.times, "models": list(item.models)}
    diagnostic.data |= {key: value for key, value in (("server", item.server), ("observed", item.is_observed)) if value}
    diagnostic.data |= item.fates
    return Shown(uri, diagnostic, item)


def _fates(item: ProblemTally) -> str:
    """Such as `1 call held for a question, 3 calls passed on, of which 2 worked`."""
    asked, passed = item.fates["asked"], item.fates["passed"]
    counts = {"refused": item.times - asked - passed, "held for a question": asked, "passed on": passed}
    would = "would have been " if item.is_observed else ""
    parts = [f"{counted(count, 'call')} {would}{fate}" for fate, count in counts.items() if count]
    return ", ".join(filter(None, (*parts, of_which(item.fates["worked"], item.fates["failed"]))))
