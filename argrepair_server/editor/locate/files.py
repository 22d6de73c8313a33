"""The texts and trees of source files. An editor's unsaved text stands in for its file."""

import json
import os
import stat
from collections.abc import Callable, Hashable, Mapping
from pathlib import Path

from cachetools import LRUCache

from .found import PYTHON_SUFFIXES, File
from .reading.python import PythonReader
from .reading.script import ScriptReader
from .reading.tree import Module

MAX_FILE = 1 << 20
_MAX_PARSED = 2 << 20
"""Characters. A tree takes some 50 bytes for each."""


class Files:
    def __init__(self, stamp_of: Callable[[os.stat_result], Hashable | None]) -> None:
        """A file is read again unless it has a stamp, and the same one as before."""
        self._stamp_of = stamp_of
        self.unsaved: Mapping[Path, str] = {}
        self._modules: LRUCache[Path, Module] = LRUCache(_MAX_PARSED, lambda module: len(module.file.text) + 1)

    def version(self, path: Path) -> Hashable:
        """Differs whenever the text does."""
        if path in self.unsaved:
            return hash(self.unsaved[path])
        try:
            return self._stamp_of(os.stat(path)) or hash(self.text(path))
        except OSError:
            return None

    def text(self, path: Path) -> str:
        """Empty for a file that is too large, or cannot be read."""
        if path in self.unsaved:
            return self.unsaved[path] if len(self.unsaved[path]) <= MAX_FILE else ""
        try:
            status = os.stat(path)
            data = path.read_bytes() if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE else b""
        except OSError:
            return ""
        return data.decode(json.detect_encoding(data), "replace")

    def module(self, path: Path) -> Module:
        file, module = File(path, self.text(path)), self._modules.get(path)
        if module is None or module.file != file:
            try:
                module = _parse(file)
            except RecursionError:
                module = _parse(File(path, ""))
                module.file = file
            self._modules[path] = module
        return module


def _parse(file: File) -> Module:
    if file.path.suffix in PYTHON_SUFFIXES:
        return PythonReader(file).module("python")
    # Only these may have `<T>x`, and only the others may have JSX.
    return ScriptReader(file).module("typescript" if file.path.suffix in (".ts", ".mts", ".cts") else "tsx")
