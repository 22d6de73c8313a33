"""The tools that a log says a model was given, under the names that the model knew them by."""

import copy
import re
from collections.abc import Iterable

from cachetools import LRUCache

from ...core.cascade.base.toolbox import Toolbox
from ...core.policy.entry import of_server, with_defaults
from ...core.policy.policy import Configured
from ...core.providers.request import sort_tools
from ...core.schema.cached import cached
from ...core.schema.errors import ToolError
from ...core.schema.formats import name_of, out_of_namespaces
from ...core.syntax.values import Json, dumps, loads_exactly
from ...workspace.files.settings import Settings
from ...workspace.registry import MAX_TOOLS, compile_tool

MCP_NAME = re.compile(r"mcp__([\w\-]{1,64}?)__([\w.\-]{1,128})", re.ASCII)
_MAX_TEXT = 2 << 20
"""Of the lists that stay compiled, which then take some 40 times as much."""
_OVERHEAD = 16 << 10


def under_names(tools: Iterable[tuple[str, Configured]]) -> Toolbox:
    """For reading names as a host wrote them."""
    toolbox = Toolbox()
    for name, tool in tools:
        renamed = copy.copy(tool)
        renamed.name = name
        toolbox.put(renamed)
    return toolbox


class Offered:
    """Compiled only if a call needs it."""

    def __init__(self, text: str, settings: Settings) -> None:
        self.text, self._settings = text, settings
        self.definitions: list[Json] = loads_exactly(text)
        self.may_be_more = any(
            tool.get("defer_loading") or str(tool.get("type")).startswith("tool_search") for tool in self.definitions
        )

    @cached
    def by_name(self) -> dict[str, Configured | None]:
        """None for a tool without a usable schema."""
        functions, others = sort_tools(self.definitions)
        named = {name: tool for tool in functions[:MAX_TOOLS] if (name := name_of(tool))}
        return {**dict.fromkeys(others), **{name: self._compile(name, tool) for name, tool in named.items()}}

    @cached
    def toolbox(self) -> Toolbox:
        return under_names((name, tool) for name, tool in self.by_name.items() if tool)

    def _compile(self, name: str, definition: Json) -> Configured | None:
        """As the proxy would if it is an MCP server's, and otherwise as the gateway would."""
        if mcp := MCP_NAME.fullmatch(name):
            body = definition["function"] if isinstance(definition.get("function"), dict) else definition
            definition = of_server({**body, "name": mcp[2]}, mcp[1])
        try:
            return compile_tool(with_defaults(definition, textLimits="pass")).under(self._settings.tools)
        except ToolError:
            return None


class Offers:
    """Most requests of a log repeat one list."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._known: LRUCache[str, Offered] = LRUCache(
            _MAX_TEXT, lambda offered: min(len(offered.text) + _OVERHEAD, _MAX_TEXT)
        )

    def of_text(self, text: str) -> Offered:
        if text not in self._known:
            self._known[text] = Offered(text, self._settings)
        return self._known[text]

    def of(self, tools: Json, beside: Offered | None = None) -> Offered | None:
        """`beside` is a list that these are added to."""
        definitions = [tool for tool in out_of_namespaces(tools) if isinstance(tool, dict)]
        if beside:
            names = set(map(name_of, definitions))
            definitions = [tool for tool in beside.definitions if name_of(tool) not in names] + definitions
        return self.of_text(dumps(definitions[-MAX_TOOLS:])) if definitions else None
