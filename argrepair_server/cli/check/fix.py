"""`--fix` and `--diff`. What they have to say goes to standard error, which leaves the output to the chosen format."""

import codecs
import difflib
import itertools
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...authoring.check.fixing import fixed, safe_fixes, save
from ...core.lint.finding import Fix
from ...core.syntax.words import counted, printable
from ...system.log import warn
from ...workspace.files.source import FileFinding
from .inspection import Inspection
from .rows import shown_path

_MAX_ROUNDS = 10
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class _Mended(NamedTuple):
    old: str
    new: str
    changes: int


def _by_file(findings: list[FileFinding]) -> Iterator[tuple[Path, str, list[Fix]]]:
    for (path, text), found in itertools.groupby(findings, lambda finding: (finding.path, finding.text)):
        if fixes := safe_fixes(text, found):
            yield path, text, fixes


def count(findings: list[FileFinding]) -> int:
    return sum(len(fixes) for _, _, fixes in _by_file(findings))


def _mend(inspection: Inspection, findings: list[FileFinding]) -> dict[Path, _Mended]:
    """In memory, and until nothing is left, since one fix can bring another to light."""
    mended: dict[Path, _Mended] = {}
    for _ in range(_MAX_ROUNDS):
        if not (files := list(_by_file(findings))):
            break
        for path, text, fixes in files:
            old, _new, changes = mended.get(path, (text, text, 0))
            mended[path] = _Mended(old, fixed(text, fixes), changes + len(fixes))
            inspection.view.set_text(path, mended[path].new)
        findings = inspection.findings()
    _say_what_is_left(inspection, findings, mended)
    return mended


def _say_what_is_left(inspection: Inspection, findings: list[FileFinding], mended: dict[Path, _Mended]) -> None:
    """Gives the reason for each file whose findings get no fix, or not one that they could have."""
    for path, group in itertools.groupby(findings, lambda finding: finding.path):
        left = list(group)
        if server := inspection.server_of(path):
            why = f"it is a snapshot, and no edit to it reaches {server}. Mend the server, and take it again"
        elif any(finding.fix and finding.fix.is_safe for finding in left):
            why = "a fix that would remove a comment is not made, nor one that may change which calls run"
        elif path in mended:
            continue
        else:
            why = "no fix is sure to keep what the author meant"
        print(printable(f"{shown_path(path)}: {counted(len(left), 'finding')} left: {why}."), file=sys.stderr)


def save_all(inspection: Inspection, findings: list[FileFinding]) -> bool:
    """Whether every file could be saved."""
    is_saved = True
    for path, (old, new, changes) in _mend(inspection, findings).items():
        name = printable(str(shown_path(path)))
        try:
            save(path, old, new)
        except OSError as error:
            warn(f"{name} is left as it was: {error.strerror}")
            inspection.view.set_text(path, old)
            is_saved = False
        else:
            print(f"{name}: made {counted(changes, 'safe change')}", file=sys.stderr)
    return is_saved


def show_diffs(inspection: Inspection, findings: list[FileFinding]) -> bool:
    """Whether there are any. Unless it goes to a terminal, the diff is exact, for `git apply` or `patch -p1`."""
    mended = _mend(inspection, findings)
    for path, (old, new, _) in mended.items():
        name = shown_path(path).as_posix().removeprefix("/")
        mark = "\ufeff" if path.read_bytes().startswith(codecs.BOM_UTF8) else ""
        for line in difflib.unified_diff(
            _LINE.findall(mark + old), _LINE.findall(mark + new), f"a/{name}", f"b/{name}"
        ):
            if sys.stdout.isatty():
                print(printable(line.rstrip("\r\n").expandtabs()))
            else:
                end = "" if line.endswith("\n") else "\n\\ No newline at end of file\n"
                sys.stdout.buffer.write((line + end).encode(errors="surrogateescape"))
    sys.stdout.flush()
    print(f"--fix would make {counted(sum(item.changes for item in mended.values()), 'safe change')}.", file=sys.stderr)
    return bool(mended)
