"""One line inside a FastMCP server."""

import os
from typing import Any, Literal, TypeVar

from .mcp.inside.judges import read_setup
from .mcp.inside.versions import importing, require

with importing("fastmcp"):
    from fastmcp import FastMCP
    from fastmcp.server.dependencies import FastMCPRequestContext
    from fastmcp.server.providers.fastmcp_provider import FastMCPProviderTool

    from .mcp.inside.delegated import DelegatedCallMiddleware
    from .mcp.inside.fastmcp_tools import FastMcpToolLookup
    from .mcp.inside.wire import RequestMiddleware

__all__ = ["repair_tool_calls"]

_Server = TypeVar("_Server", bound=FastMCP[Any])


def repair_tool_calls(
    server: _Server,
    *,
    observe: bool = False,
    model: str | None = None,
    posture: Literal["off", "minimal", "standard", "lenient"] | None = None,
    root: str | os.PathLike[str] | None = None,
) -> _Server:
    """Repair or refuse each tool call, before the server's middleware and validation. Returns the server.

    `observe` counts and reports, but changes nothing. `model` is for the settings and the counters, and `root` is the
    workspace, which by default is looked for from the current folder upward.
    """
    if not isinstance(server, FastMCP):
        raise TypeError(
            f"server must be a FastMCP, not {type(server).__name__}; the official SDK has argrepair_server.mcp_sdk"
        )
    setup = read_setup(observe, model, posture, root)
    if not setup.is_off:
        # FastMCP has no public way to a request as it came, nor to the function behind a mounted tool.
        require("fastmcp", server, "_mcp_server")
        require("fastmcp", FastMCPRequestContext, "_srctx")
        require("fastmcp", FastMCPProviderTool, "_server", "_original_name")
        RequestMiddleware(
            server._mcp_server, setup, lambda ctx, _: FastMcpToolLookup(server, ctx.params or {})
        ).install()
        server.middleware.insert(0, DelegatedCallMiddleware(server, setup))
    return server
