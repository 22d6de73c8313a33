"""The tools that a call may name."""

from collections.abc import Iterable, Iterator

from ...policy.policy import Configured
from ...syntax.names import fold


class Toolbox:
    def __init__(self, tools: Iterable[Configured] = ()) -> None:
        """Of two servers' tools with one name, the first answers to a call that names no server."""
        self.given = tuple(tools)
        self.by_name: dict[str, Configured] = {}
        self._by_spelling: dict[str, list[str]] = {}
        self._by_ending: dict[str, list[str]] = {}
        for tool in self.given:
            if tool.name not in self.by_name:
                self.put(tool)

    def put(self, tool: Configured) -> None:
        if tool.name not in self.by_name:
            for index, key in self._entries(tool.name):
                index.setdefault(key, []).append(tool.name)
        self.by_name[tool.name] = tool

    def remove(self, name: str) -> None:
        if self.by_name.pop(name, None):
            for index, key in self._entries(name):
                index[key].remove(name)
                if not index[key]:
                    del index[key]

    def _entries(self, name: str) -> Iterator[tuple[dict[str, list[str]], str]]:
        yield self._by_spelling, fold(name)
        # Hosts name an MCP tool mcp__server__tool or server__tool.
        for _ in range(2):
            if name := name.partition("__")[2]:
                yield self._by_ending, fold(name)

    def spelt_like(self, name: str) -> list[str]:
        return self._by_spelling.get(folded, []) if (folded := fold(name)) else []

    def ending_in(self, name: str) -> list[str]:
        """The tools that are `name` after an MCP prefix."""
        return self._by_ending.get(folded, []) if (folded := fold(name)) else []
