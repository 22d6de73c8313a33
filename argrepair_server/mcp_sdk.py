"""One line inside a server that is built on the official MCP SDK."""

import functools
import os
from typing import Any, Literal, TypeVar

from mcp.server import MCPServer, Server

from .mcp.inside.judges import read_setup
from .mcp.inside.sdk_tools import SdkTools, low_level
from .mcp.inside.wire import Repairing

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
        Repairing(low_level(server), setup, functools.partial(SdkTools, server)).install()
    return server
