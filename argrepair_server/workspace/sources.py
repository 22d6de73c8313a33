"""The tools that agents and proxies have sent, kept after they have gone so that editors can lint them."""

import threading

from cachetools import FIFOCache
from msgspec import Struct

from ..core.policy.entry import Location, of_server, read_location
from ..core.schema.errors import ToolError
from ..core.schema.formats import entry_of, name_of, server_of, split_definitions
from ..core.syntax.values import Json, dumps

_MAX_CHARACTERS = 32 << 20
_MAX_TOOLS = 2000


class SourceTool(Struct, frozen=True, eq=False, weakref=True):
    name: str
    server: str | None
    location: Location | None
    definition: Json
    spelling: str


_Key = tuple[str | None, str | None, str]


def _key(tool: SourceTool) -> _Key:
    return tool.location.uri if tool.location else None, tool.server, tool.name


def _size(tool: SourceTool) -> int:
    return min(max(len(tool.spelling), _MAX_CHARACTERS // _MAX_TOOLS), _MAX_CHARACTERS)


class Sources:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tools: FIFOCache[_Key, SourceTool] = FIFOCache(_MAX_CHARACTERS, _size)

    @property
    def tools(self) -> dict[_Key, SourceTool]:
        with self._lock:
            return dict(self._tools)

    def defined(self, tools: Json) -> bool:
        """Whether anything changed. Rejected tools count too: their lints say why."""
        server = server_of(tools)
        definitions = [of_server(item, server) if server else item for item in split_definitions(tools)]
        found = {_key(tool): tool for tool in map(_read, definitions) if tool}
        with self._lock:
            known = self._tools
            new = {key: tool for key, tool in found.items() if key not in known or known[key].spelling != tool.spelling}
            # Another name at the same place is the same tool, renamed.
            if places := {tool.location for tool in new.values() if tool.location}:
                for key in [key for key, tool in known.items() if tool.location in places and key not in found]:
                    del known[key]
            known.update(new)
        return bool(new)


def _read(definition: Json) -> SourceTool | None:
    name, entry = name_of(definition), entry_of(definition)
    entry = entry if isinstance(entry, dict) else {}
    server = entry["server"] or None if isinstance(entry.get("server"), str) else None
    try:
        location = read_location(entry.get("location"))
        return SourceTool(name, server, location, definition, dumps(definition)) if name else None
    except (ToolError, RecursionError):
        return None
