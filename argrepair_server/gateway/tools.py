"""The tools of requests, compiled once for each distinct list."""

import threading
from typing import NamedTuple

from cachetools import LRUCache

from ..core.policy.entry import with_defaults
from ..core.providers.request import sort_tools
from ..core.schema.formats import name_of
from ..core.syntax.values import loads_exactly
from ..rpc.messages import encode
from ..workspace.registry import Registry

_MAX_BYTES = 2 << 20
"""Of JSON. Compiled, it takes some 40 times as much."""
_OVERHEAD = 16 << 10
"""Each list counts for at least this much, which bounds their number."""


class Tools(NamedTuple):
    registry: Registry
    others: frozenset[str]
    """Without a schema, so that calls to them are left alone."""
    rejected: dict[str, str]
    usable: bytes
    """The JSON of the definitions that were taken, with commas between."""
    size: int
    quick_bytes: int
    """A reply this small is judged quickly, whichever tool it calls."""


class Shelf:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._known: LRUCache[bytes, Tools] = LRUCache(_MAX_BYTES, lambda tools: min(tools.size, _MAX_BYTES))

    def get(self, raw: bytes) -> Tools | None:
        with self._lock:
            return self._known.get(raw)

    def compile(self, raw: bytes) -> Tools:
        functions, others = sort_tools(loads_exactly(raw))
        # The agent validates the call after us, and knows its own patterns best.
        functions, registry = [with_defaults(tool, textLimits="pass") for tool in functions], Registry()
        rejected = dict(registry.register(functions).rejected)
        usable = encode([tool for tool in functions if name_of(tool) in registry.toolbox.by_name])[1:-1]
        quick = min((tool.tool.quick_bytes for tool in registry.toolbox.by_name.values()), default=0)
        with self._lock:
            tools = self._known[raw] = Tools(registry, others, rejected, usable, len(raw) + _OVERHEAD, quick)
        return tools
