"""Saying once what would otherwise be said of tool after tool."""

import re

from ...core.lint.finding import Fix
from ...core.lint.run import LINTS
from ...core.syntax.words import clip
from ...workspace.files.source import FileFinding

_SUMMARIES = {lint.name: lint.summed_up for lint in LINTS if lint.summed_up}
_MAX_NAMED = 2
_MAX_ALIKE = 3
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*+"(?:(?:, | and | or )"(?:[^"\\]|\\.)*+")*+(?: (?:and|or) [\d,]+ more)?')


def summed_up(findings: list[FileFinding]) -> list[FileFinding]:
    """A common hint that several tools get becomes one finding, at the first of them and about no one tool."""
    for code, summary in _SUMMARIES.items():
        same = [finding for finding in findings if finding.code == code]
        if len({finding.tool for finding in same}) > 1:
            one = same[0]._replace(message=f"{tools_in(same)} {summary}", fix=_all_fixes(same), tool="", part="")
            findings = [one if finding is same[0] else finding for finding in findings]
            findings = [finding for finding in findings if finding is one or finding.code != code]
    return findings


def alike(findings: list[FileFinding]) -> list[list[FileFinding]]:
    """Groups the warnings and hints that many tools get and that differ only in what they quote. Others stand alone."""
    groups: dict[object, list[FileFinding]] = {}
    for index, finding in enumerate(findings):
        may_join = finding.tool and finding.severity != "error"
        groups.setdefault((finding.code, _QUOTED.sub("", finding.message)) if may_join else index, []).append(finding)
    common = [group for group in groups.values() if len({finding.tool for finding in group}) > _MAX_ALIKE]
    group_of = {id(finding): group for group in common for finding in group}
    found = ((finding, group_of.get(id(finding), [finding])) for finding in findings)
    return [group for finding, group in found if group[0] is finding]


def tools_in(findings: list[FileFinding]) -> str:
    """Says which tools these are about, such as `12 tools (read, write, …)`."""
    tools = list(dict.fromkeys(finding.tool for finding in findings))
    names = ", ".join(clip(name, 60) for name in tools[:_MAX_NAMED]) + ", …" * (len(tools) > _MAX_NAMED)
    return f"{len(tools):,} tools ({names})"


def is_summary(finding: FileFinding) -> bool:
    return finding.code in _SUMMARIES and not finding.tool


def _all_fixes(findings: list[FileFinding]) -> Fix | None:
    """For those in the first one's file."""
    fixes = {finding.tool: finding.fix for finding in findings if finding.fix and finding.path == findings[0].path}
    if len(fixes) < 2:
        return findings[0].fix
    edits = tuple(edit for fix in fixes.values() for edit in fix.edits)
    return Fix(f"Fix {findings[0].code} in {len(fixes):,} tools", edits, all(fix.is_safe for fix in fixes.values()))
