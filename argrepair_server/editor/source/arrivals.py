"""The tools that have arrived from agents and proxies, in the terms that the search takes."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from weakref import WeakKeyDictionary

from cachetools import TTLCache, cached

from ...core.policy.entry import Location
from ...core.schema.errors import ToolError
from ...core.schema.formats import where_is_name, where_is_schema
from ...core.schema.parts import IN_PLACE, Part, Parts, reached_from
from ...core.schema.tool import Tool
from ...core.syntax.values import Json, Where, value_at
from ...telemetry.feed import ProblemTally
from ...workspace.files.tool_file import FileTool
from ...workspace.sources import SourceTool
from ...workspace.view import Picture
from ...workspace.workspace import Workspace
from ..documents import Editor, path_of
from ..locate.found import SUFFIXES, Wanted

_MAX_COUNTED = 2000
_DESCRIPTION = 200


class Arrival:
    def __init__(self, definition: Json) -> None:
        self._top: list[Part] = []
        with suppress(ToolError, RecursionError, LookupError):  # a rejected tool has lints too
            where = where_is_schema(definition)
            self._top = Parts(value_at(definition, where) or {}, where, None).all[:1]
        names = frozenset(name for part in reached_from(self._top, IN_PLACE) for name in part.properties)
        self.parameters = names if self._top else None
        description = value_at(definition, (*where_is_name(definition)[:-1], "description"))
        self.description = description[:_DESCRIPTION] if isinstance(description, str) else ""
        self._properties: dict[Where, tuple[str, ...]] = {}

    def properties_at(self, where: Where) -> tuple[str, ...]:
        """The nested properties that lead to a place in the definition, through any `$ref`."""
        if not self._properties:
            found: dict[Where, tuple[str, ...]] = {part.where: () for part in self._top}
            for part in reached_from(self._top):
                for keyword, held in part.links:
                    step = (str(held.where[-1]),) if keyword == "properties" else ()
                    found.setdefault(held.where, (*found[part.where], *step))
            self._properties = found
        starts = (where[:length] for length in range(len(where), 0, -1))
        return next((self._properties[start] for start in starts if start in self._properties), ())


_arrivals: WeakKeyDictionary[Tool | SourceTool, Arrival] = WeakKeyDictionary()


def arrival_of(tool: Tool | SourceTool) -> Arrival:
    return _arrivals.get(tool) or _arrivals.setdefault(tool, Arrival(tool.definition))


def in_tool_file(picture: Picture, name: str, server: str | None) -> FileTool | None:
    return (None if server else picture.files.by_name.get(name)) or picture.files.find(name, server)


def _is_authored(picture: Picture, name: str, server: str | None) -> bool:
    """A tool file that someone wrote is where its tools are defined. A snapshot is only a copy."""
    tool = in_tool_file(picture, name, server)
    return tool is not None and tool.source.server is None


def _wanted(picture: Picture, tool: Tool | SourceTool, server: str | None, location: Location | None) -> Wanted | None:
    path = path_of(location.uri) if location else None
    if (path is None or path.suffix not in SUFFIXES) if location else _is_authored(picture, tool.name, server):
        return None
    arrival, line = arrival_of(tool), location.range[0] if location else 0
    return Wanted(tool.name, server, arrival.parameters, arrival.description, path, line)


def wanted_for_lints(picture: Picture, tool: SourceTool) -> Wanted | None:
    return _wanted(picture, tool, tool.server, tool.location)


def wanted_for_refusal(picture: Picture, item: ProblemTally) -> Wanted | None:
    return _wanted(picture, item.configured.tool, item.server, item.location) if item.configured else None


@cached(TTLCache(1, 5), lock=threading.Lock())
def with_counts(workspace: Workspace) -> frozenset[Wanted]:
    """The tools that have faults in the counters, which outlive whoever sent them."""
    faults = workspace.counters.read()[0].faults
    tools = dict.fromkeys(Wanted(key.tool, key.server or None) for key in faults if key.code != "unknown-tool")
    return frozenset(list(tools)[:_MAX_COUNTED])


def all_wanted(editor: Editor) -> Iterator[Wanted]:
    picture, workspace = editor.view.picture(), editor.view.workspace
    live = [wanted_for_lints(picture, tool) for tool in workspace.sources.tools.values()]
    live += [wanted_for_refusal(picture, item) for item in workspace.feed.tallies()]
    yield from filter(None, live)
    known = {(tool.name, tool.server) for tool in live if tool}
    for tool in editor.counted:
        if (tool.name, tool.server) not in known and not _is_authored(picture, tool.name, tool.server):
            yield tool
