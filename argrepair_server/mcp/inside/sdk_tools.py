"""The tools of the official SDK's `MCPServer`, or of its low-level `Server`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from mcp.server import MCPServer, Server
from mcp.server.context import CallNext, HandlerResult
from mcp_types import ListToolsResult

from .tools import ServedTool
from .wire import AnyServer, RequestContext, as_json

_LIST = "tools/list"
_MAX_PAGES = 1000


class SdkToolLookup:
    def __init__(self, server: AnyServer, ctx: RequestContext, call_next: CallNext) -> None:
        self.server = server.name or "server"
        self._server, self._ctx, self._call_next = server, ctx, call_next
        self._manager = server._tool_manager if isinstance(server, MCPServer) else None
        self._lister = server.get_request_handler(_LIST) if isinstance(server, Server) else None

    async def own(self, name: str) -> ServedTool | None:
        tool = self._manager.get_tool(name) if self._manager else None
        return ServedTool(name, tool.description, tool.parameters, tool.fn) if tool else None

    def may_have(self, name: str) -> bool:
        find = self._server.get_tool_input_schema if isinstance(self._server, Server) else None
        return find is not None and find(name) is not None

    async def listed(self, *, as_caller: bool) -> list[ServedTool]:
        if self._manager is None and self._lister is None:
            return []
        ctx = replace(self._ctx, method=_LIST, params={"_meta": (self._ctx.params or {}).get("_meta") or {}})
        ctx = ctx.with_meta({"progressToken": None})
        tools: list[ServedTool] = []
        cursors = set()
        for _ in range(_MAX_PAGES):
            page = as_json(await (self._call_next(ctx) if as_caller else self._page_without_middleware(ctx)))
            tools += [await self._tool(item) for item in page["tools"]]
            cursor = page.get("nextCursor")
            # An empty cursor is a valid one, but one seen before leads only to the same page.
            if cursor is None or cursor in cursors:
                return tools
            cursors.add(cursor)
            ctx = replace(ctx, params={**(ctx.params or {}), "cursor": cursor})
        raise OverflowError(f"the tools are listed on more than {_MAX_PAGES:,} pages")

    async def _page_without_middleware(self, ctx: RequestContext) -> HandlerResult:
        if isinstance(self._server, MCPServer):
            return ListToolsResult(tools=await self._server.list_tools())
        assert self._lister
        return await self._lister.handler(ctx, self._lister.params_type.model_validate(ctx.params))

    async def _tool(self, listed: Mapping[str, Any]) -> ServedTool:
        own = await self.own(listed["name"])
        # A low-level server's tools have no function of their own, so the one that lists them stands in.
        source = own.source if own else self._lister and self._lister.handler
        return ServedTool(listed["name"], listed.get("description"), listed["inputSchema"], source)
