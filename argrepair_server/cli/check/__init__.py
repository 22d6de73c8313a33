"""`argrepair check`: the editor's findings, for CI."""

import argparse
import difflib
import json
import sys

from ...authoring.check.hints import alike, is_summary, summed_up
from ...core.lint.targets.provider_rule import ProviderRule
from ...core.lint.targets.providers import TARGETS
from ...system.environment import find_root
from ...workspace.files.source import FileFinding
from ...workspace.workspace import Workspace
from .. import UsageError
from . import fix, sarif, text
from .inspection import Inspection
from .rows import row

_FAILING = {"error": ("error",), "warning": ("error", "warning"), "hint": ("error", "warning", "hint")}


def _refuse_bad_usage(options: argparse.Namespace, form: str) -> None:
    for target in options.target or ():
        if target not in TARGETS:
            near = "".join(f" did you mean {name}?" for name in difflib.get_close_matches(target, TARGETS, 1))
            raise UsageError(f"--target {target}:{near} The targets are {', '.join(TARGETS)}")
    if options.server or options.url is not None:
        if options.paths:
            raise UsageError("give files or a server, not both")
        if options.fix or options.diff:
            raise UsageError("--fix and --diff work on tool files; a server's tools are mended in its source")
    elif options.header or options.name is not None:
        raise UsageError("--header and --name are for a server: give --url, or -- and its command")
    if options.diff and form != "text":
        raise UsageError(f"--diff prints a diff, so it cannot print {form} too")
    if options.no_hints and options.fail_on == "hint":
        raise UsageError("--no-hints contradicts --fail-on hint")


def run(options: argparse.Namespace) -> int:
    form = "json" if options.json else options.format or "text"
    _refuse_bad_usage(options, form)
    inspection = Inspection(Workspace(find_root(options.root)), tuple(options.target or ()), hints=not options.no_hints)
    if options.server or options.url is not None:
        inspection.add_server(options)
    else:
        inspection.add_files(options.paths)
    found = inspection.findings()
    if options.diff:
        is_changed = fix.show_diffs(inspection, found)
        if failing := [finding for finding in inspection.findings() if finding.severity in _FAILING[options.fail_on]]:
            print(f"That leaves {text.totals(failing)}; `argrepair check` shows them.", file=sys.stderr)
        return int(is_changed or bool(failing))
    is_saved = True
    if options.fix:
        is_saved = fix.save_all(inspection, found)
        found = inspection.findings()
    _print(found, form, inspection, all_hints=options.all_hints)
    is_failing = any(finding.severity in _FAILING[options.fail_on] for finding in found)
    if options.target and form == "text" and not is_failing and any(item.code == ProviderRule.name for item in found):
        print("A provider's rule is a warning, so the status is 0. With --fail-on warning it is 1.")
    return int(is_failing) if is_saved else 2


def _print(found: list[FileFinding], form: str, inspection: Inspection, *, all_hints: bool) -> None:
    shown = found if all_hints else summed_up(found)
    if form == "json":
        # A program can sum them up by itself.
        print(json.dumps({"files": len(inspection.paths), "findings": [*map(row, found)]}))
    elif form == "sarif":
        print(json.dumps(sarif.log(shown), indent=2))
    else:
        shown = sorted(shown, key=is_summary)
        for group in alike(shown) if form == "text" and not all_hints else ([finding] for finding in shown):
            print(text.annotation(group[0]) if form == "github" else text.entry(group))
        print(text.last_line(found, inspection.subject, fix.count(found)))
