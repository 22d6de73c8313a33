"""A finding as plain data, which every format is made from."""

import bisect
import functools
import re
from pathlib import Path

from ...core.syntax.values import Json
from ...workspace.files.source import FileFinding

SERVER = Path("<server>")
"""Stands for the file, where the tools came from a running server."""


@functools.lru_cache(maxsize=1)
def _line_starts(text: str) -> list[int]:
    return [0, *(match.end() for match in re.finditer(r"\r\n?|\n", text))]


def _line_and_column(text: str, offset: int) -> tuple[int, int]:
    """By an index, since one long file may have thousands of findings."""
    starts = _line_starts(text)
    line = bisect.bisect_right(starts, offset)
    return line, offset - starts[line - 1] + 1


def shown_path(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def about(finding: FileFinding) -> str:
    """The tool, and the place in its schema."""
    return f"{finding.tool} ({finding.part})" if finding.tool and finding.part else finding.tool


def row(finding: FileFinding) -> dict[str, Json]:
    (line, column), (end_line, end_column) = (_line_and_column(finding.text, offset) for offset in finding.span)
    return {
        "file": str(shown_path(finding.path)),
        "line": line,
        "column": column,
        "endLine": end_line,
        "endColumn": end_column,
        "severity": finding.severity,
        "code": finding.code,
        "message": finding.message,
        "fix": finding.fix and finding.fix.title,
        "safeFix": bool(finding.fix and finding.fix.is_safe),
        "tool": finding.tool or None,
        "part": finding.part or None,
    }
