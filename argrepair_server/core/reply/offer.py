"""The tools of a request, as the dialects need to know them."""

import bisect

from ..cascade.base.toolbox import Toolbox
from ..cascade.queries import tool_for
from ..policy.policy import Configured
from ..schema.cached import cached
from ..schema.formats import namespace_of


class Offer:
    def __init__(self, toolbox: Toolbox) -> None:
        self.toolbox = toolbox

    def tool(self, name: str) -> Configured | None:
        """The tool that the cascade would take `name` for."""
        return tool_for(name, self.toolbox)

    def has(self, name: str) -> bool:
        """Whether a tool has exactly this name."""
        return name in self.toolbox.by_name

    def has_namespace(self, namespace: str) -> bool:
        return any(namespace_of(tool.tool.definition) == namespace for tool in self.toolbox.by_name.values())

    def has_one_starting(self, start: str) -> bool:
        at = bisect.bisect_left(self._names, start)
        return at < len(self._names) and self._names[at].startswith(start)

    @cached
    def _names(self) -> list[str]:
        return sorted(self.toolbox.by_name)
