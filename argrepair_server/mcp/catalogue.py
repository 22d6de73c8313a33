"""The server's tools, listed by the proxy itself, since a client may call before it lists."""

import math
import time

from ..host.log import warn
from ..policy.entry import with_defaults
from ..syntax.values import Json, same
from ..workspace.registry import Registry
from .upstream import Upstream, UpstreamError


class Catalogue:
    def __init__(self, upstream: Upstream) -> None:
        self._upstream = upstream
        self._fresh_until = 0.0
        self.definitions: list[Json] | None = None
        self.registry = Registry()
        self.rejected: frozenset[str] = frozenset()

    def expire(self) -> None:
        self._fresh_until = 0.0

    def refresh(self, name: str, meta: dict[str, Json]) -> None:
        """List the tools again if they may have changed. Raises UpstreamError only if there is no earlier list."""
        # A server may add a tool and not say so.
        is_known = name in self.registry.toolbox.by_name or name in self.rejected
        if is_known and time.monotonic() < self._fresh_until:
            return
        self._fresh_until = math.inf  # before the listing, so that a change announced during it is not lost
        try:
            listing = self._upstream.list_tools({key: item for key, item in meta.items() if key != "progressToken"})
        except UpstreamError:
            self.expire()
            if self.definitions is None:
                raise
            return
        if listing.seconds is not None:
            self._fresh_until = min(self._fresh_until, time.monotonic() + listing.seconds)
        # Nearly every MCP server has its schemas from zod or pydantic. The settings may say otherwise.
        definitions = [with_defaults(tool, origin="generated", textLimits="pass") for tool in listing.tools]
        if not same(definitions, self.definitions):
            self.definitions, self.registry = definitions, Registry()
            rejected = self.registry.register(definitions).rejected
            self.rejected = frozenset(tool.name for tool in rejected)
            for tool in rejected:
                warn(f"calls to {tool.name} are forwarded unchecked: {tool.message}")
