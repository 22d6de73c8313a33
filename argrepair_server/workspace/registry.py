"""The tools that one client registered."""

from typing import NamedTuple

from ..cascade.steps import MAY_BE_DISABLED
from ..cascade.toolbox import Toolbox
from ..policy.entry import read_entry
from ..policy.policy import Configured
from ..schema.errors import ToolError
from ..schema.formats import name_of, split_definitions
from ..schema.tool import Tool
from ..syntax.faults import Fault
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
    except Fault as fault:
        raise ToolError(f"the definition cannot be used: {fault.reason}") from None
    return Configured(tool, read_entry(tool.entry, MAY_BE_DISABLED))


class Registry:
    def __init__(self) -> None:
        self.toolbox = Toolbox()

    def register(self, tools: object) -> Registration:
        """A name registered again is replaced. A bad tool costs the others nothing."""
        registered: dict[str, Configured] = {}
        rejected = []
        for index, definition in enumerate(split_definitions(tools)):
            name = name_of(definition)
            try:
                if len(self.toolbox.by_name) >= MAX_TOOLS and name not in self.toolbox.by_name:
                    raise ToolError(f"there are already {MAX_TOOLS:,} tools, which is the limit")
                tool = compile_tool(definition)
            except ToolError as error:
                rejected.append(Rejection(name or f"tools[{index}]", str(error)))
            else:
                self.toolbox.put(tool)
                registered[tool.name] = tool
        return Registration(list(registered.values()), rejected)
