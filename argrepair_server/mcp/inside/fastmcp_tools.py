"""The tools of a FastMCP server, with those that it mounts, transforms or keeps behind a search."""

import re
from collections.abc import Mapping
from typing import Any

from fastmcp import Context, FastMCP
from fastmcp.server.dependencies import extract_version_spec
from fastmcp.server.providers.addressing import parse_hashed_backend_name
from fastmcp.server.providers.fastmcp_provider import FastMCPProviderTool
from fastmcp.server.transforms.catalog import CatalogTransform
from fastmcp.tools import Tool
from fastmcp.tools.tool_transform import TransformedTool
from fastmcp.utilities.versions import VersionSpec, dedupe_with_versions

from .tools import ServedTool


class FastMcpToolLookup:
    def __init__(self, server: FastMCP, params: Mapping[str, Any]) -> None:
        """`params` are the call's."""
        # A server without a name gets a new one at each start, which would scatter its counts.
        kind = type(server).__name__
        self.server = kind if re.fullmatch(rf"{kind}-[0-9a-f]{{4}}", server.name) else server.name
        self._server, self._name = server, params["name"]
        meta = params.get("_meta")
        self._version = extract_version_spec(meta if isinstance(meta, dict) else None)
        self._exists = False

    async def own(self, name: str) -> ServedTool | None:
        async with Context(fastmcp=self._server):
            tool = await self._server.get_tool(name, _exactly(self._version))
            self._exists = tool is not None
            return await _described(tool) if tool else None

    def may_have(self, name: str) -> bool:
        return parse_hashed_backend_name(name) is not None

    async def listed(self, *, as_caller: bool) -> list[ServedTool]:
        async with Context(fastmcp=self._server) as context:
            tools = list(await self._server.list_tools(run_middleware=as_caller))
            if self._exists and all(tool.name != self._name for tool in tools):
                for transform in self._server.transforms:
                    if isinstance(transform, CatalogTransform):
                        catalog = await transform.get_tool_catalog(context, run_middleware=as_caller)
                        tools += [tool for tool in catalog if tool.name == self._name]
            tools = [tool for tool in tools if not self._version or tool.version in (None, self._version)]
            return [await _described(tool) for tool in dedupe_with_versions(tools, lambda tool: tool.name)]


def _exactly(version: str | None) -> VersionSpec | None:
    return VersionSpec(eq=version) if version else None


async def _described(tool: Tool) -> ServedTool:
    return ServedTool(tool.name, tool.description, tool.parameters, await _function(tool))


async def _function(tool: Tool | None) -> object:
    """The author's function, behind any mounts and transforms."""
    if isinstance(tool, FastMCPProviderTool):
        return await _function(await tool._server.get_tool(tool._original_name, _exactly(tool.version)))
    if isinstance(tool, TransformedTool) and tool.fn is tool.forwarding_fn:
        return await _function(tool.parent_tool)
    return getattr(tool, "fn", None)
