"""Which of the workspace's files an import means."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from .found import PYTHON_SUFFIXES, SCRIPT_SUFFIXES

_ALIAS = re.compile(r"^(?:[@~#]/|[@#])")
"""What a project's settings usually map to its sources."""
_BUILT_SUFFIX = re.compile(r"\.[cm]?[jt]sx?$")


def imported_file(importer: Path, module: str, known: Collection[Path]) -> Path | None:
    tried = _python(importer, module) if importer.suffix in PYTHON_SUFFIXES else _script(importer, module)
    return next((path for text in tried if (path := Path(os.path.normpath(text))) in known), None)


def _tops(importer: Path) -> Iterator[Path]:
    """Where a name that is not relative may start, nearest first."""
    for folder in importer.parents:
        yield from (folder, folder / "src")


def _python(importer: Path, module: str) -> Iterator[str]:
    name = module.lstrip(".")
    dots = len(module) - len(name)
    for top in importer.parents[dots - 1 : dots] if dots else _tops(importer):
        stem = top.joinpath(*name.split("."))
        yield from (f"{stem}/__init__.py", f"{stem}.py")


def _script(importer: Path, module: str) -> Iterator[str]:
    # TypeScript imports a file by the name that it has once built.
    name = _BUILT_SUFFIX.sub("", _ALIAS.sub("", module))
    for top in [importer.parent] if module.startswith(".") else _tops(importer):
        yield from (f"{top}/{name}{index}{suffix}" for index in ("", "/index") for suffix in SCRIPT_SUFFIXES)
