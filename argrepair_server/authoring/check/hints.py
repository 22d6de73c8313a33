"""Saying once what would otherwise be said of tool after tool."""

from ...core.lint.finding import Fix
from ...core.lint.run import LINTS
from ...core.syntax.words import clip
from ...workspace.files.source import FileFinding

_SUMMARIES = {lint.name: lint.summed_up for lint in LINTS if lint.summed_up}
_MAX_NAMED = 2


def summed_up(findings: list[FileFinding]) -> list[FileFinding]:
    """A common hint that several tools get becomes one finding, at the first of them and about no one tool."""
    for code, summary in _SUMMARIES.items():
        same = [finding for finding in findings if finding.code == code]
        tools = list(dict.fromkeys(finding.tool for finding in same))
        if len(tools) > 1:
            names = ", ".join(clip(name, 60) for name in tools[:_MAX_NAMED]) + ", …" * (len(tools) > _MAX_NAMED)
            message = f"{len(tools):,} tools ({names}) {summary}"
            one = same[0]._replace(message=message, fix=_all_fixes(same), tool="", part="")
            findings = [one if finding is same[0] else finding for finding in findings]
            findings = [finding for finding in findings if finding is one or finding.code != code]
    return findings


def is_summary(finding: FileFinding) -> bool:
    return finding.code in _SUMMARIES and not finding.tool


def _all_fixes(findings: list[FileFinding]) -> Fix | None:
    """For those in the first one's file."""
    fixes = {finding.tool: finding.fix for finding in findings if finding.fix and finding.path == findings[0].path}
    if len(fixes) < 2:
        return findings[0].fix
    edits = tuple(edit for fix in fixes.values() for edit in fix.edits)
    return Fix(f"Fix {findings[0].code} in {len(fixes):,} tools", edits, all(fix.is_safe for fix in fixes.values()))
