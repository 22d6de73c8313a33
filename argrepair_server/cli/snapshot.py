"""`argrepair snapshot`."""

import argparse
import json
import sys

from ..host.log import warn
from ..mcp.snapshot import take_snapshot
from ..mcp.upstream import UpstreamError
from . import UsageError


def run(options: argparse.Namespace) -> int:
    try:
        tools = take_snapshot(options.server)
    except OSError as error:
        raise UsageError(f"{options.server[0]} cannot be started: {error.strerror}") from None
    except UpstreamError as error:
        warn(error)
        return 1
    # A tool file is UTF-8 whatever the terminal is.
    text = json.dumps({"tools": tools}, indent=2, ensure_ascii=False)
    sys.stdout.buffer.write(text.encode(errors="backslashreplace") + b"\n")
    return 0
