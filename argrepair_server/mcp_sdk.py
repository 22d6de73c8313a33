"""One line inside a server that is built on the official MCP SDK."""

import functools
import os
from typing import Any, Literal, TypeVar

from .mcp.inside.judges import read_setup
from .mcp.inside.versions import importing, require

with importing("mcp"):
    from mcp.server import MCPServer, Server

    from .mcp.inside.sdk_tools import SdkToolLookup
    from .mcp.inside.wire import RequestMiddleware

__all__ = ["repair_tool_calls"]

_Server = TypeVar("_Server", bound=MCPServer[Any] | Server[Any])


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
    if not isinstance(server, MCPServer | Server):
        raise TypeError(
            f"server must be an MCPServer or a Server, not {type(server).__name__}; "
            "FastMCP has argrepair_server.fastmcp"
        )
    setup = read_setup(observe, model, posture, root)
    if not setup.is_off:
        if isinstance(server, MCPServer):
            # The SDK has no public way to one tool, nor to a tool's function.
            require("mcp", server, "_tool_manager")
        RequestMiddleware(server, setup, functools.partial(SdkToolLookup, server)).install()
    return server
