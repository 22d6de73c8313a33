"""The tools that a call may name."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal

from ...policy.policy import Configured
from ...syntax.names import fold
from ...syntax.patterns import regex

_Kind = Literal["spelling", "ending", "own"]
_PREFIX_END = regex(r"__|[.\-]")
_MAX_PREFIXES = 8


class Toolbox:
    def __init__(self, tools: Iterable[Configured] = ()) -> None:
        """Of two servers' tools with one name, the first answers to a call that names no server."""
        self.given = tuple(tools)
        self.by_name: dict[str, Configured] = {}
        self._index: dict[tuple[_Kind, str], list[str]] = {}
        for tool in self.given:
            if tool.name not in self.by_name:
                self.put(tool)

    def put(self, tool: Configured) -> None:
        if (old := self.by_name.get(tool.name)) is tool:
            return
        if old:
            self._forget(old)
        for key in _keys(tool):
            self._index.setdefault(key, []).append(tool.name)
        self.by_name[tool.name] = tool

    def remove(self, name: str) -> None:
        if tool := self.by_name.pop(name, None):
            self._forget(tool)

    def _forget(self, tool: Configured) -> None:
        for key in _keys(tool):
            self._index[key].remove(tool.name)
            if not self._index[key]:
                del self._index[key]

    def spelt_like(self, name: str) -> list[str]:
        return self._index.get(("spelling", fold(name)), [])

    def ending_in(self, name: str) -> list[str]:
        """The tools that are `name` after a server's prefix."""
        return self._index.get(("ending", fold(name)), [])

    def also_named(self, name: str) -> list[str]:
        """The tools whose entry has `name` among its `names`."""
        return self._index.get(("own", fold(name)), [])


def _keys(tool: Configured) -> set[tuple[_Kind, str]]:
    names: dict[_Kind, Iterable[str]] = {
        "spelling": [tool.name],
        "ending": _endings(tool),
        "own": tool.entry.names or (),
    }
    return {(kind, folded) for kind, each in names.items() for name in each if (folded := fold(name))}


def _endings(tool: Configured) -> Iterator[str]:
    """The tool's name less each prefix that must be a server's. Any other may be a verb, as in `force_push`."""
    name, server = tool.name, tool.server or ""
    for end in islice(_PREFIX_END.finditer(name), _MAX_PREFIXES):
        if end[0] == "__" or "_" in name[end.end() :]:
            yield name[end.end() :]
    if server and name.lower().startswith(tuple(server.lower() + sign for sign in "_-.:/")):
        yield name[len(server) + 1 :]
