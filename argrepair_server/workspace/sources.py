"""Tools that agents define in source code, kept after the agent has gone so that editors can lint them."""

import threading
from typing import NamedTuple

from ..policy.entry import Location, read_location
from ..schema.errors import ToolError
from ..schema.formats import entry_of, name_of, split_definitions
from ..syntax.values import Json, dumps

_MAX_TOOLS = 2000
_MAX_CHARACTERS = 32 << 20


class SourceTool(NamedTuple):
    name: str
    location: Location
    definition: Json
    spelling: str


class Sources:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.tools: dict[tuple[str, str], SourceTool] = {}
        """Replaced whole, never changed."""

    def defined(self, tools: Json) -> bool:
        """Whether anything changed. Rejected tools count too: their lints say why."""
        found = {(tool.location.uri, tool.name): tool for item in split_definitions(tools) if (tool := _read(item))}
        with self._lock:
            if all(key in self.tools and self.tools[key].spelling == tool.spelling for key, tool in found.items()):
                return False
            # Another name at the same place is the same tool, renamed.
            places = {tool.location for tool in found.values()}
            kept = {key: tool for key, tool in self.tools.items() if key not in found and tool.location not in places}
            room, newest = _MAX_CHARACTERS, {}
            for key, tool in list({**kept, **found}.items())[: -_MAX_TOOLS - 1 : -1]:
                if (room := room - len(tool.spelling)) >= 0:
                    newest[key] = tool
            self.tools = dict(reversed(newest.items()))
        return True


def _read(definition: Json) -> SourceTool | None:
    name, entry = name_of(definition), entry_of(definition)
    try:
        location = read_location(entry.get("location")) if isinstance(entry, dict) else None
        return SourceTool(name, location, definition, dumps(definition)) if name and location else None
    except (ToolError, RecursionError):
        return None
