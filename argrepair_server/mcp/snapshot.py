"""Asking an MCP server of either era for its tools."""

import contextlib
import subprocess
from collections.abc import Sequence

from ..rpc.messages import METHOD_NOT_FOUND, error_response, notification, response
from ..syntax.values import Json
from ..version import __version__
from .lines import VERSION_KEY, members_of, string
from .upstream import Upstream, UpstreamError

_LAST_WITH_INITIALIZE = "2025-11-25"
_FIRST_WITHOUT = "2026-07-28"
_CLIENT = {"name": "argrepair", "version": __version__}


def take_snapshot(command: Sequence[str]) -> list[Json]:
    """Raises OSError or UpstreamError."""

    def answer(line: bytes) -> None:
        message = members_of(line)
        if "id" in message and (method := string(message, "method")):
            id = bytes(message["id"])
            reply = response(id, {}) if method == "ping" else error_response(id, METHOD_NOT_FOUND, "Not supported.")
            upstream.send(reply + b"\n")

    upstream = Upstream(command, answer)
    upstream.reader.start()
    try:
        return upstream.list_tools(_open(upstream)).tools
    finally:
        upstream.close_input()
        for end in (upstream.process.terminate, upstream.process.kill):
            with contextlib.suppress(subprocess.TimeoutExpired):
                upstream.process.wait(2)
            end()


def _open(upstream: Upstream) -> dict[str, Json] | None:
    """Returns the `_meta` that requests must carry, if any."""
    try:
        upstream.request(
            "initialize", {"protocolVersion": _LAST_WITH_INITIALIZE, "capabilities": {}, "clientInfo": _CLIENT}
        )
    except UpstreamError as refusal:
        if refusal.error is None:
            raise
        return {
            VERSION_KEY: _FIRST_WITHOUT,
            "io.modelcontextprotocol/clientInfo": _CLIENT,
            "io.modelcontextprotocol/clientCapabilities": {},
        }
    upstream.send(notification("notifications/initialized", {}) + b"\n")
    return None
