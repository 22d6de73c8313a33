"""A client's or a server's tools, compiled, and the one cache of them."""

import json
import os
import threading
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ..core.cascade.base.toolbox import Toolbox
from ..core.cascade.order import MAY_BE_DISABLED
from ..core.policy.entry import Entry, of_server, read_entry
from ..core.policy.policy import Configured
from ..core.schema.errors import ToolError
from ..core.schema.formats import name_of, server_of, split_definitions
from ..core.schema.tool import Tool
from ..core.syntax.errors import ReadError
from ..core.syntax.values import Json, dumps, from_python

MAX_TOOLS = 10_000
_MAX_CACHED = 1 << 20
"""In bytes of JSON. Compiled, it takes some 40 times as much."""
_PER_TOOL = 512
"""What even the smallest tool counts for."""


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
        self._under: tuple[Mapping[str, Entry], Toolbox] = {}, Toolbox()
        self.rejected: dict[str, str] = {}
        """Why the last definition of each of these names could not be used."""
        self.others: frozenset[str] = frozenset()
        """The tools without a schema, such as a provider's own, whose calls are left alone."""
        self.definitions = b"[]"
        """Of a cached list: the JSON from which another process can compile the same tools."""

    @property
    def toolbox(self) -> Toolbox:
        return self._under[1]

    def follow(self, entries: Mapping[str, Entry]) -> Toolbox:
        """Apply the settings' entries, to these tools and to later ones. Threads may each bring their own."""
        applied, toolbox = self._under
        if entries is not applied:
            toolbox = Toolbox(tool.under(entries) for tool in toolbox.by_name.values())
            self._under = entries, toolbox
        return toolbox

    def register(self, tools: object) -> Registration:
        """A name registered again is replaced. A bad tool costs the others nothing."""
        registered: dict[str, Configured] = {}
        rejected, server = [], server_of(tools)
        for index, definition in enumerate(split_definitions(tools)):
            name = name_of(definition)
            try:
                if len(self.toolbox.by_name) >= MAX_TOOLS and name not in self.toolbox.by_name:
                    raise ToolError(f"there are already {MAX_TOOLS:,} tools, which is the limit")
                tool = compile_tool(of_server(definition, server) if server else definition).under(self._under[0])
            except ToolError as error:
                rejected.append(Rejection(name or f"tools[{index}]", str(error)))
                if len(self.rejected) < MAX_TOOLS:
                    self.rejected.update(rejected[-1:])
            else:
                self.rejected.pop(tool.name, None)
                self.toolbox.put(tool)
                registered[tool.name] = tool
        return Registration(list(registered.values()), rejected)


ReadTools = Callable[[bytes], tuple[Json, frozenset[str]]]
"""Gives the definitions in some JSON, and the names of its tools that have no schema."""


class ToolCache:
    """Lists of tools by their JSON, each compiled once. The one used longest ago is the first to go."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._lock, self._size = threading.Lock(), 0
        self._lists: dict[tuple[bytes, ReadTools | None], tuple[Registry, int]] = {}

    def find(self, text: bytes, read: ReadTools | None = None) -> Registry | None:
        with self._lock:
            if found := self._lists.pop((text, read), None):
                self._lists[text, read] = found
        return found and found[0]

    def compile(self, text: bytes, read: ReadTools | None = None) -> Registry:
        """Compile the list, unless it is cached. Raises what reading it raises."""
        if registry := self.find(text, read):
            return registry
        registry = Registry()
        definitions, registry.others = read(text) if read else (json.loads(text), frozenset())
        count = len(registry.register(definitions).registered)
        registry.definitions = dumps(definitions, ensure_ascii=True).encode() if read else text
        # However large a list is, it leaves room for others, or they would all be compiled at each call.
        size = min(len(text) + _PER_TOOL * (count + 1), _MAX_CACHED // 3)
        with self._lock:
            self._size += size - self._lists.get((text, read), (None, 0))[1]
            self._lists[text, read] = registry, size
            while self._size > _MAX_CACHED:
                self._size -= self._lists.pop(next(iter(self._lists)))[1]
        return registry


TOOL_CACHE = ToolCache()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=TOOL_CACHE.forget)  # another thread may have held the lock
