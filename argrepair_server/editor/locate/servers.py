"""Which servers offer a definition."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from .found import Definition, Server
from .outline import Outline

_MAX_MOUNT_DEPTH = 4


class Servers:
    def __init__(self, outlines: Mapping[Path, Outline]) -> None:
        self._outlines = {path: item for path, item in outlines.items() if item.servers}
        self._mounts = list(dict.fromkeys(mount for item in outlines.values() for mount in item.mounts))
        self.files = {path for own, item in self._outlines.items() for path in (own, *item.imports)}
        """Those that make a server, and what they import."""
        self._near: dict[Path, list[Server]] = {}

    def inner_names(self, name: str) -> set[str]:
        """The names that a tool offered as `name` may have where it is defined."""
        names = {name}
        for _ in range(_MAX_MOUNT_DEPTH):
            names |= {known.removeprefix(mount.prefix) for known in names for mount in self._mounts}
        return names

    def offering(self, found: Definition, name: str) -> frozenset[str] | None:
        """The names of those that may offer it as `name`: none if they are unknown, and None if it has no such name."""
        own = [found.server] if found.server else self._nearest(found.place.file.path)
        names = {outer.name for server in own for outer, called in self._offers(server, found.name) if called == name}
        if not names and found.name != name:
            return None
        return frozenset(() if "" in names else names)

    def _offers(self, server: Server, name: str, depth: int = 0) -> Iterator[tuple[Server, str]]:
        yield server, name
        for mount in self._mounts if depth < _MAX_MOUNT_DEPTH else ():
            if mount.inner == server:
                yield from self._offers(mount.outer, mount.prefix + name, depth + 1)

    def _nearest(self, path: Path) -> list[Server]:
        """For a tool that is handed its server: those of its file, or that import it, or of the nearest folder."""

        def nearness(other: Path) -> tuple[bool, bool, int]:
            shared = set(path.parents) & set(other.parents)
            return other == path, path in self._outlines[other].imports, len(shared)

        if path not in self._near:
            scores = {other: nearness(other) for other in self._outlines if _is_python(other) == _is_python(path)}
            best = max(scores.values(), default=None)
            nearest = (other for other, score in scores.items() if score == best)
            self._near[path] = [server for other in nearest for server in self._outlines[other].servers]
        return self._near[path]


def _is_python(path: Path) -> bool:
    return path.suffix == ".py"
