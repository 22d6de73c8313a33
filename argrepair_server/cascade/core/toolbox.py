"""The tools that a call may name."""

from collections.abc import Iterable

from ...policy.policy import Configured
from ...syntax.names import fold


class Toolbox:
    def __init__(self, tools: Iterable[Configured] = ()) -> None:
        self.by_name: dict[str, Configured] = {}
        self._by_spelling: dict[str, list[str]] = {}
        for tool in tools:
            self.put(tool)

    def put(self, tool: Configured) -> None:
        if tool.name not in self.by_name:
            self._by_spelling.setdefault(fold(tool.name), []).append(tool.name)
        self.by_name[tool.name] = tool

    def remove(self, name: str) -> None:
        if self.by_name.pop(name, None):
            names = self._by_spelling[fold(name)]
            names.remove(name)
            if not names:
                del self._by_spelling[fold(name)]

    def spelt_like(self, name: str) -> list[str]:
        return self._by_spelling.get(folded, []) if (folded := fold(name)) else []
