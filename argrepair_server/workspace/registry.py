"""The tools that one client registered."""

from collections.abc import Mapping
from typing import NamedTuple

from ..core.cascade.base.toolbox import Toolbox
from ..core.cascade.order import MAY_BE_DISABLED
from ..core.policy.entry import Entry, of_server, read_entry
from ..core.policy.policy import Configured
from ..core.schema.errors import ToolError
from ..core.schema.formats import name_of, server_of, split_definitions
from ..core.schema.tool import Tool
from ..core.syntax.errors import ReadError
from ..core.syntax.values import from_python

MAX_TOOLS = 10_000


class Rejection(NamedTuple):
    name: str
    message: str


class Registration(NamedTuple):
    registered: list[Configured]
    rejected: list[Rejection]


def compile_tool(definition: object) -> Configured:
    """Raises ToolError."""
    try:
        tool = Tool(from_python(definition))
    except ReadError as error:
        raise ToolError(f"the definition cannot be used: {error.reason}") from None
    return Configured(tool, read_entry(tool.entry, MAY_BE_DISABLED))


class Registry:
    def __init__(self) -> None:
        self.toolbox = Toolbox()
        self.rejected: set[str] = set()
        """The names whose last definition could not be used."""
        self._entries: Mapping[str, Entry] = {}

    def follow(self, entries: Mapping[str, Entry]) -> Toolbox:
        """Apply the settings' entries, to these tools and to later ones."""
        if entries is not self._entries:
            for tool in tuple(self.toolbox.by_name.values()):
                self.toolbox.put(tool.under(entries))
            self._entries = entries
        return self.toolbox

    def register(self, tools: object) -> Registration:
        """A name registered again is replaced. A bad tool costs the others nothing."""
        registered: dict[str, Configured] = {}
        rejected, server = [], server_of(tools)
        for index, definition in enumerate(split_definitions(tools)):
            name = name_of(definition)
            try:
                if len(self.toolbox.by_name) >= MAX_TOOLS and name not in self.toolbox.by_name:
                    raise ToolError(f"there are already {MAX_TOOLS:,} tools, which is the limit")
                tool = compile_tool(of_server(definition, server) if server else definition).under(self._entries)
            except ToolError as error:
                rejected.append(Rejection(name or f"tools[{index}]", str(error)))
                self.rejected.update([name] if name and len(self.rejected) < MAX_TOOLS else ())
            else:
                self.rejected.discard(tool.name)
                self.toolbox.put(tool)
                registered[tool.name] = tool
        return Registration(list(registered.values()), rejected)
