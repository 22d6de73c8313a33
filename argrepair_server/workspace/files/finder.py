"""Finding tool files or source files. After the first search, a folder is listed again only when it has changed."""

import contextlib
import fnmatch
import functools
import json
import math
import os
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pathspec import PathSpec, Pattern

from .watched import Stamp, Watched, stamp_of

CALLS_SUFFIX = ".calls.jsonl"
VENDORED = frozenset((
    ".git", ".hg", ".svn", ".venv", "venv", ".tox", ".nox", "__pycache__", "site-packages", ".mypy_cache", ".cache",
    "node_modules", "bower_components", ".yarn", ".next", "vendor", "third_party", "Pods",
))  # fmt: skip
# To git, a/** is what a holds. pathspec would match the folder a too.
_INSIDE = re.compile(r"/\*\*(?=/?\s*\Z)")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "CACHEDIR.TAG", "conda-meta")
MAX_SOURCES = 50_000
"""Files and folders together."""


@dataclass(frozen=True, eq=False)
class _Ignores:
    """One .gitignore, and those above it."""

    folder: str
    spec: PathSpec[Pattern]
    outer: "_Ignores | None"

    def match(self, folder: str) -> bool:
        verdict = self.spec.check_file(folder.removeprefix(self.folder)).include
        return bool(self.outer and self.outer.match(folder)) if verdict is None else verdict


@dataclass
class _Listing:
    stamp: Stamp | None
    outer: _Ignores | None
    ignores: _Ignores | None
    ignore_file: Watched | None
    files: list[str]
    folders: list[str]


def _spec(lines: list[str]) -> PathSpec[Pattern]:
    patterns: list[Pattern] = []
    for line in lines:
        with contextlib.suppress(ValueError, re.error):  # git, too, passes over a line that it cannot read
            patterns += PathSpec.from_lines("gitignore", [line]).patterns
    return PathSpec(patterns)


@functools.lru_cache(maxsize=8)
def glob_spec(globs: tuple[str, ...]) -> PathSpec[Pattern]:
    return _spec([f"/{glob.removeprefix('./')}" for glob in globs])


class Finder:
    """Folders are named from the root, with a final slash; the root itself is ""."""

    def __init__(self, root: Path, globs: tuple[str, ...], *, deep: bool, is_for_source: bool = False) -> None:
        """A search for source also passes over ignored files, not only folders, and stops at MAX_SOURCES."""
        self._is_for_source = is_for_source
        self._root = root
        self._deep = deep
        parts = [glob.removeprefix("./").split("/") for glob in globs]
        self._spec = glob_spec(globs)
        self._name = re.compile("|".join(fnmatch.translate(steps[-1]) for steps in parts))
        # A glob that names a folder outright is searched there, ignored or not.
        self._starts = sorted({_fixed_start(steps) for steps in parts})
        self._depth = max((len(steps) if "**" not in steps else 1000 for steps in parts), default=0)
        self._listings: dict[str, _Listing] = {}

    def may_match(self, name: str) -> bool:
        return self._name.match(name) is not None

    def find(self) -> list[Path]:
        seen: dict[str, _Listing] = {}
        room = MAX_SOURCES if self._is_for_source else math.inf
        for start in self._starts:
            waiting = deque([(start, self._ignores_above(start, seen))])
            while waiting and room > 0:
                folder, outer = waiting.popleft()
                if folder not in seen and (listing := self._list(folder, outer)):
                    seen[folder], room = listing, room - len(listing.files) - 1
                    waiting += [(inner, listing.ignores) for inner in listing.folders]
        self._listings = seen
        return [self._root / file for file in sorted(file for listing in seen.values() for file in listing.files)]

    def _ignores_above(self, start: str, seen: dict[str, _Listing]) -> _Ignores | None:
        """The ignore rules in force at `start`, or none if they ignore `start` itself."""
        outer, folder = None, ""
        for step in start.split("/")[:-1]:
            listing = seen.get(folder) or self._list(folder, outer)
            if listing is None:
                return None
            seen[folder], outer, folder = listing, listing.ignores, f"{folder}{step}/"
            if outer and outer.match(folder):
                return None
        return outer

    def _list(self, folder: str, outer: _Ignores | None) -> _Listing | None:
        path, old = f"{self._root}/{folder}", self._listings.get(folder)
        try:
            stamp = stamp_of(os.stat(path))
            is_same = old is not None and old.outer is outer and not (old.ignore_file and old.ignore_file.poll())
            if old and is_same and stamp and old.stamp == stamp:
                return old
            with os.scandir(path) as found:
                entries = {entry.name: entry for entry in found}
        except OSError:
            return None
        if folder not in self._starts and any(mark in entries for mark in _ENVIRONMENT_MARKS):
            return _Listing(stamp, outer, outer, None, [], [])
        if old and is_same and (old.ignore_file is not None) == (".gitignore" in entries):
            ignores, ignore_file = old.ignores, old.ignore_file
        else:
            ignore_file = Watched(Path(path, ".gitignore")) if ".gitignore" in entries else None
            ignores = _read_ignores(ignore_file, folder, outer)
        files = [
            folder + name
            for name, entry in entries.items()
            if self._name.match(name) and self._spec.match_file(folder + name) and os.path.isfile(entry)
        ]
        if self._is_for_source:
            files = [file for file in files[:MAX_SOURCES] if not (ignores and ignores.match(file))]
        return _Listing(stamp, outer, ignores, ignore_file, files, list(self._folders(folder, entries, ignores)))

    def _folders(self, folder: str, entries: dict[str, os.DirEntry[str]], ignores: _Ignores | None) -> Iterator[str]:
        if self._deep and folder.count("/") + 1 < self._depth:
            for name, entry in entries.items():
                inner = f"{folder}{name}/"
                if (
                    name not in VENDORED
                    and entry.is_dir(follow_symlinks=False)
                    and not (ignores and ignores.match(inner))
                ):
                    yield inner


def _fixed_start(steps: list[str]) -> str:
    start = ""
    for step in steps[:-1]:
        if re.search(r"[*?\[]", step):
            break
        start += f"{step}/"
    return start


def _read_ignores(file: Watched | None, folder: str, outer: _Ignores | None) -> _Ignores | None:
    if file is None or not file.poll() or not isinstance(file.content, bytes):
        return outer
    encoding = json.detect_encoding(file.content)
    # A name that is not UTF-8 gets the same surrogates here as in a folder's listing.
    text = file.content.decode(encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace")
    return _Ignores(folder, _spec([_INSIDE.sub("/*", line) for line in text.splitlines()]), outer)
