"""The tools that one client registered."""

from collections.abc import Mapping
from typing import NamedTuple

from ..cascade.core.toolbox import Toolbox
from ..cascade.order import MAY_BE_DISABLED
from ..policy.entry import Entry, read_entry
from ..policy.policy import Configured
from ..schema.errors import ToolError
from ..schema.formats import name_of, split_definitions
from ..schema.tool import Tool
from ..syntax.errors import ReadError
from ..syntax.values import from_python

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
        self._entries: Mapping[str, Entry] = {}

    def follow(self, entries: Mapping[str, Entry]) -> Toolbox:
        """Apply the settings' entries, to these tools and to later ones."""
        if entries is not self._entries:
            for name in (entries.keys() | self._entries.keys()) & self.toolbox.by_name.keys():
                self.toolbox.put(self.toolbox.by_name[name].under(entries.get(name)))
            self._entries = entries
        return self.toolbox

    def register(self, tools: object) -> Registration:
        """A name registered again is replaced. A bad tool costs the others nothing."""
        registered: dict[str, Configured] = {}
        rejected = []
        for index, definition in enumerate(split_definitions(tools)):
            name = name_of(definition)
            try:
                if len(self.toolbox.by_name) >= MAX_TOOLS and name not in self.toolbox.by_name:
                    raise ToolError(f"there are already {MAX_TOOLS:,} tools, which is the limit")
                tool = compile_tool(definition).under(self._entries.get(name or ""))
            except ToolError as error:
                rejected.append(Rejection(name or f"tools[{index}]", str(error)))
            else:
                self.toolbox.put(tool)
                registered[tool.name] = tool
        return Registration(list(registered.values()), rejected)
