"""The tools of the official SDK's `MCPServer`, or of its low-level `Server`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from mcp.server import MCPServer, Server
from mcp.server.context import CallNext

from .tools import Tool
from .wire import Context, as_json

_LIST = "tools/list"
_MAX_PAGES = 1000


def low_level(server: MCPServer[Any] | Server[Any]) -> Server[Any]:
    return server._lowlevel_server if isinstance(server, MCPServer) else server


class SdkTools:
    def __init__(self, server: MCPServer[Any] | Server[Any], ctx: Context, call_next: CallNext) -> None:
        self.server = server.name or "server"
        self._low_level, self._ctx, self._call_next = low_level(server), ctx, call_next
        self._manager = server._tool_manager if isinstance(server, MCPServer) else None

    async def own(self, name: str) -> Tool | None:
        tool = self._manager.get_tool(name) if self._manager else None
        return Tool(name, tool.description, tool.parameters, tool.fn) if tool else None

    def may_have(self, name: str) -> bool:
        find = self._low_level.get_tool_input_schema
        return find is not None and find(name) is not None

    async def listed(self, *, as_caller: bool) -> list[Tool]:
        entry = self._low_level.get_request_handler(_LIST)
        if entry is None:
            return []
        ctx = replace(self._ctx, method=_LIST, params={"_meta": (self._ctx.params or {}).get("_meta") or {}})
        ctx = ctx.with_meta({"progressToken": None})
        tools: list[Tool] = []
        cursors = set()
        for _ in range(_MAX_PAGES):
            typed = entry.params_type.model_validate(ctx.params)
            page = as_json(await (self._call_next(ctx) if as_caller else entry.handler(ctx, typed)))
            tools += [await self._tool(item, entry.handler) for item in page["tools"]]
            cursor = page.get("nextCursor")
            # An empty cursor is a valid one, but one seen before leads only to the same page.
            if cursor is None or cursor in cursors:
                return tools
            cursors.add(cursor)
            ctx = replace(ctx, params={**(ctx.params or {}), "cursor": cursor})
        raise OverflowError(f"the tools are listed on more than {_MAX_PAGES:,} pages")

    async def _tool(self, listed: Mapping[str, Any], lister: object) -> Tool:
        """A low-level server's tools have no function of their own, so the one that lists them stands in."""
        own = await self.own(listed["name"])
        source = own.source if own else None if self._manager else lister
        return Tool(listed["name"], listed.get("description"), listed["inputSchema"], source)
