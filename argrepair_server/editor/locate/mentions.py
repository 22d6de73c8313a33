"""Which files have which words, so that only a few need be parsed."""

import re
import string
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from .files import Files
from .outline import MOUNTS, SERVER_MAKERS

MAX_TEXT = 256 << 20
_MAX_WORDS = 20_000
_WORD_BYTES = (string.ascii_letters + string.digits + "_").encode()
_TO_SPACES = bytes(byte if byte in _WORD_BYTES or byte > 127 else 32 for byte in range(256))
_OF_SERVERS = re.compile(rf"\b(?:{'|'.join((*SERVER_MAKERS, *MOUNTS))})[(<\[)]")
_ASSIGNED = re.compile(r"""[=:]\s*["'`]([\w./-]+)["'`]""")
_CONSTANT = re.compile(r"""\b([A-Z][A-Z0-9_]*|\w+(?:_name|Name))["']?(?:: ?[\w.]+)? *\Z""")
_OF_TOOLS = re.compile(r"tool(?!tip|bar|chain)|input_?schema|parameters[\"']?\s*[:=]|_function\b")
_BUILT = "\n//# sourceMappingURL="


class _Note(NamedTuple):
    version: Hashable
    size: int = 0
    words: frozenset[bytes] = frozenset()
    is_about_tools: bool = False
    has_servers: bool = False
    constants: tuple[tuple[str, str], ...] = ()
    """Each with its string."""


def _words(text: str) -> list[bytes]:
    return text.encode(errors="replace").translate(_TO_SPACES).split()


def _key(name: str) -> bytes:
    """A name such as `get-weather` is several words, and the longest is the rarest."""
    return max(_words(name), key=len, default=b"")


def _constants(text: str, words: frozenset[bytes]) -> Iterator[tuple[str, str]]:
    for assigned in _ASSIGNED.finditer(text):
        at = assigned.start()
        if _key(assigned[1]) in words and (constant := _CONSTANT.search(text, max(at - 100, 0), at)):
            yield constant[1], assigned[1]


class Mentions:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._notes: dict[Path, _Note] = {}
        self._watched: frozenset[bytes] = frozenset()
        self._holders: defaultdict[bytes, set[Path]] = defaultdict(set)
        self._size = 0

    def keep(self, paths: Collection[Path]) -> None:
        for path in [path for path in self._notes if path not in paths]:
            self._forget(path)

    def update(self, paths: Iterable[Path]) -> bool:
        """Read those that are new or have changed. Returns whether any were."""
        stale = [path for path in paths if path not in self._notes or self._is_stale(path)]
        for path in stale:
            self._read(path)
        return bool(stale)

    def watch(self, names: Iterable[str]) -> None:
        """Any name that is new costs a reading of every file."""
        keys = frozenset(map(_key, names))
        if not keys <= self._watched:
            self._watched = keys | self._watched if len(self._watched) < _MAX_WORDS else keys
            for path in list(self._notes):
                self._read(path)

    def constants_for(self, name: str) -> set[str]:
        notes = (self._notes[path] for path in self._holders.get(_key(name), ()))
        return {constant for note in notes for constant, value in note.constants if value == name}

    def of(self, word: str) -> set[Path]:
        """Of the files that speak of tools."""
        return {path for path in self._holders.get(_key(word), ()) if self._notes[path].is_about_tools}

    def of_servers(self) -> list[Path]:
        return [path for path, note in self._notes.items() if note.has_servers]

    def _is_stale(self, path: Path) -> bool:
        return self._notes[path].version != self._files.version(path)

    def _forget(self, path: Path) -> None:
        if old := self._notes.pop(path, None):
            self._size -= old.size
            for word in old.words:
                self._holders[word].discard(path)

    def _read(self, path: Path) -> None:
        self._forget(path)
        version = self._files.version(path)
        text = self._files.text(path) if self._size < MAX_TEXT else ""
        lower, words = text.lower(), self._watched.intersection(_words(text) if self._watched else ())
        note = _Note(version, len(text))
        if _BUILT not in text:
            constants = tuple(_constants(text, words)) if words else ()
            has_servers = "mcp" in lower and _OF_SERVERS.search(text) is not None
            note = _Note(version, len(text), words, bool(words and _OF_TOOLS.search(lower)), has_servers, constants)
        self._notes[path] = note
        self._size += note.size
        for word in note.words:
            self._holders[word].add(path)
