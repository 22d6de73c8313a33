"""Standing refusals, and the problems of the workspace's files, as diagnostics."""

from lsprotocol import types

from ..cascade.strict_keys import PassedKey
from ..policy.entry import Location
from ..syntax.outline import Span
from ..workspace.environment import SETTINGS_FILE
from ..workspace.feed import Standing, describe
from ..workspace.workspace import Workspace
from .positions import Lines


def collect(workspace: Workspace, encoding: str = "utf-16") -> dict[str, list[types.Diagnostic]]:
    """Every diagnostic of the workspace, by URI."""
    in_files = workspace.files().by_name
    indexes: dict[str, Lines] = {}
    found: dict[str, list[types.Diagnostic]] = {}

    def range_in(text: str, span: Span) -> types.Range:
        if text not in indexes:
            indexes[text] = Lines(text, encoding)
        return indexes[text].range(span)

    for problem in workspace.problems:
        where = range_in(problem.text, problem.span)
        found.setdefault(problem.path.as_uri(), []).append(
            types.Diagnostic(where, problem.message, types.DiagnosticSeverity.Error, problem.code, source="argrepair")
        )
    for item in sorted(workspace.feed.standing(), key=lambda item: (item.tool, item.notice)):
        if item.location is None and (tool := in_files.get(item.tool)):
            uri, where = tool.source.path.as_uri(), range_in(tool.source.text, tool.span(item.notice.path))
        else:
            location = item.location or Location((workspace.root.path / SETTINGS_FILE).as_uri())
            uri, numbers = location.uri, location.range
            where = types.Range(types.Position(*numbers[:2]), types.Position(*numbers[2:]))
        found.setdefault(uri, []).append(_refusal(item, where))
    return found


def _refusal(item: Standing, where: types.Range) -> types.Diagnostic:
    is_warning = item.notice.code == PassedKey.name
    calls = f"{item.times:,} call{'' if item.times == 1 else 's'}{'' if is_warning else ' refused'}"
    models = f", from {', '.join(item.models)}" if item.models else ""
    return types.Diagnostic(
        range=where,
        message=f"{item.tool}: {describe(item.notice)} ({calls}{models})",
        severity=types.DiagnosticSeverity.Warning if is_warning else types.DiagnosticSeverity.Error,
        code=item.notice.code,
        source="argrepair",
        data={"tool": item.tool, "path": item.notice.path, "count": item.times, "models": list(item.models)},
    )
