"""`argrepair mcp`."""

import argparse
import asyncio
import contextlib
import functools
import os
import shutil
import sys
from collections.abc import Iterator

from ..core.policy.posture import POSTURES
from ..mcp.calls import ProxySetup
from ..mcp.judge import Judge, Options
from ..mcp.transports.child import CannotStart
from ..mcp.transports.stdio import serve_child, serve_remote
from ..rpc import stdio
from ..rpc.outbox import Outbox
from ..system.environment import find_root
from ..system.log import warn, warn_of_first
from . import UsageError
from .inputs import open_calls_file
from .mcp_target import Target, read_target
from .server import running

_STOPPING_SECONDS = 30.0


def run(options: argparse.Namespace) -> int:
    target = read_target(options)
    status = _on_stdio(options, target) if options.listen is None else _on_http(options, target)
    sys.stderr.flush()
    os._exit(status)  # a thread may still be blocked on the client's input, or busy with a call


@contextlib.contextmanager
def _setup(options: argparse.Namespace, target: Target) -> Iterator[ProxySetup]:
    chosen = Options(options.model, POSTURES.get(options.posture), options.observe, open_calls_file(options.record))
    with running(find_root(options.root), shared=False) as workspace:
        warn_of_first(workspace.settings_findings)
        with contextlib.closing(Judge(workspace, chosen)) as judge:
            yield ProxySetup(judge, target.naming, is_remote=options.url is not None)


def _on_stdio(options: argparse.Namespace, target: Target) -> int:
    outbox = Outbox(stdio.take_output())
    with _setup(options, target) as setup:
        if setup.is_remote:
            import uvloop

            status = uvloop.run(serve_remote(target.open({}, True), setup, outbox, target.close))
        else:
            try:
                status = asyncio.run(serve_child(options.server, setup, outbox))
            except CannotStart as error:
                raise UsageError(str(error)) from None
    outbox.close()
    return status


def _on_http(options: argparse.Namespace, target: Target) -> int:
    import uvloop
    from yarl import URL

    from ..mcp.transports.listen import PATH, HttpListener
    from ..system.http.inbound import is_loopback
    from ..system.http.server import serve
    from .addresses import listen

    host, colon, port = options.listen.rpartition(":")
    if not (port.isascii() and port.isdecimal() and len(port) <= 5):
        raise UsageError("--listen takes a port, or a host and a port, as in 8485 or 0.0.0.0:8485")
    # No server is started until a client comes.
    if options.server and not shutil.which(options.server[0]):
        raise UsageError(f"{options.server[0]} cannot be started: there is no such program")
    listener = listen(host.strip("[]") if colon else "127.0.0.1", int(port), options.url and URL(options.url))
    host, port = listener.getsockname()[:2]

    def ready() -> None:
        print(f"Give the MCP host this URL: {URL.build(scheme='http', host=host, port=port, path=PATH)}", flush=True)
        if not is_loopback(host):
            warn("whoever can reach this port can use the server: argrepair asks for no credentials")

    with _setup(options, target) as setup:
        service = functools.partial(HttpListener, target.open, setup, target.close, is_local=is_loopback(host))
        uvloop.run(serve(service, [listener], ready, _STOPPING_SECONDS))
    return 0
