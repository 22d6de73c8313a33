"""Standing refusals as diagnostics."""

from lsprotocol import types

from ..cascade.strict_keys import PassedKey
from ..policy.entry import Location
from ..workspace.feed import Standing, describe
from ..workspace.root import SETTINGS_FILE
from ..workspace.workspace import Workspace


def collect(workspace: Workspace) -> dict[str, list[types.Diagnostic]]:
    """Every diagnostic of the workspace, by URI."""
    fallback = Location((workspace.root / SETTINGS_FILE).as_uri())
    found: dict[str, list[types.Diagnostic]] = {}
    for item in sorted(workspace.feed.standing(), key=lambda item: (item.tool, item.notice)):
        location = item.location or fallback
        found.setdefault(location.uri, []).append(_refusal(item, location))
    return found


def _range(location: Location) -> types.Range:
    return types.Range(types.Position(*location.range[:2]), types.Position(*location.range[2:]))


def _refusal(item: Standing, location: Location) -> types.Diagnostic:
    is_warning = item.notice.code == PassedKey.name
    calls = f"{item.times:,} call{'' if item.times == 1 else 's'}{'' if is_warning else ' refused'}"
    models = f", from {', '.join(item.models)}" if item.models else ""
    return types.Diagnostic(
        range=_range(location),
        message=f"{item.tool}: {describe(item.notice)} ({calls}{models})",
        severity=types.DiagnosticSeverity.Warning if is_warning else types.DiagnosticSeverity.Error,
        code=item.notice.code,
        source="argrepair",
        data={"tool": item.tool, "path": item.notice.path, "count": item.times, "models": list(item.models)},
    )
