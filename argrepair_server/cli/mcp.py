"""`argrepair mcp`."""

import argparse
import os
import signal
import sys

from ..host.environment import find_root
from ..host.log import warn_of_first
from ..mcp.calls import Options
from ..mcp.proxy import Proxy
from ..rpc import stdio
from . import UsageError
from .inputs import open_calls_file
from .server import running


def run(options: argparse.Namespace) -> int:
    record = open_calls_file(options.record)
    output = os.fdopen(stdio.take_output(), "wb")
    with running(find_root(options.root), shared=False) as workspace:
        warn_of_first(workspace.settings_findings)
        try:
            proxy = Proxy(options.server, workspace, Options(options.model, options.observe, record), output)
        except OSError as error:
            raise UsageError(f"{options.server[0]} cannot be started: {error.strerror}") from None
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda number, _: proxy.upstream.process.send_signal(number))
        status = proxy.run(os.fdopen(os.dup(stdio.INPUT), "rb"))
    sys.stderr.flush()
    os._exit(status)  # a thread may still be blocked on the client's input
