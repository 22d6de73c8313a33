"""`argrepair snapshot`."""

import argparse
import asyncio
import functools
import json
import sys

from ..core.syntax.values import Json
from ..mcp.server import ServerError
from ..mcp.snapshot import take_snapshot
from ..mcp.transports.child import CannotStart
from ..mcp.transports.reopening import ReopeningServer
from ..system.log import warn
from . import UsageError
from .mcp_target import Target, read_target


class _NoSnapshot(UsageError):
    """The fault is the server's."""


def read_server(options: argparse.Namespace) -> dict[str, Json]:
    """The tool file of the server that `server`, `url`, `header` and `name` give. Raises UsageError."""
    target = read_target(options)
    try:
        return asyncio.run(_ask(target))
    except CannotStart as error:
        raise UsageError(str(error)) from None
    except ServerError as error:
        raise _NoSnapshot(target.without_secrets(str(error))[:500]) from None


async def _ask(target: Target) -> dict[str, Json]:
    try:
        return await take_snapshot(functools.partial(ReopeningServer, target.open({}, True)), target.naming)
    finally:
        await target.close()


def run(options: argparse.Namespace) -> int:
    try:
        snapshot = read_server(options)
    except _NoSnapshot as error:
        warn(error)
        return 1
    # A tool file is UTF-8 whatever the terminal is.
    text = json.dumps(snapshot, indent=2, ensure_ascii=False)
    sys.stdout.buffer.write(text.encode(errors="backslashreplace") + b"\n")
    return 0
