"""`argrepair gateway`, and the gateway that `argrepair run` forks."""

import argparse
import asyncio
import contextlib
import functools
import re
import signal
import socket
from collections.abc import Sequence

import uvloop
from yarl import URL

from ..core.reply.finder import compile_patterns
from ..gateway.journal import Journal
from ..gateway.ports import Ports
from ..gateway.routes import Gateway, Options
from ..system.environment import find_root
from ..system.http.inbound import is_loopback
from ..system.http.server import serve
from ..system.log import warn_of_first
from . import UsageError
from .addresses import check_limits, listen, read_proxy, read_upstream
from .base_urls import PROVIDERS
from .inputs import open_calls_file
from .reply import dialects_of
from .server import running


def _allowed_host(text: str) -> str:
    if not re.fullmatch(r"[\w.+-]+:?", text, re.ASCII) or text.lower() in ("http:", "https:"):
        raise UsageError("--allow-host takes a name with no port, such as llm.lan, or an app's scheme, such as app:")
    return text.lower()


def read_options(options: argparse.Namespace, upstream: URL, proxy: URL | None) -> Options:
    hosts = frozenset(map(_allowed_host, options.allow_host))
    dialects, record = dialects_of(options), open_calls_file(options.record)
    return Options(upstream, proxy, options.retries, options.timeout, options.observe, record, dialects, hosts)


def run(options: argparse.Namespace) -> int:
    upstream = read_upstream(options.upstream)
    check_limits(options)
    proxy, listener = read_proxy(upstream), listen(options.host, options.port, upstream)
    host, port = listener.getsockname()[:2]
    chosen = read_options(options, upstream, proxy)
    base = URL.build(scheme="http", host=host, port=port).with_path(upstream.raw_path, encoded=True)
    compile_patterns()
    with (
        running(find_root(options.root), shared=False) as workspace,
        contextlib.closing(Journal(workspace.record_retry)) as journal,
    ):

        def ready() -> None:
            print(f"Give the agent this base URL: {str(base).rstrip('/')}", flush=True)
            warn_of_first(workspace.settings_findings)

        gateway = functools.partial(Gateway, workspace, chosen, journal, is_local=is_loopback(host))
        uvloop.run(serve(gateway, [listener], ready, options.timeout))
    return 0


def serve_beside_agent(
    options: argparse.Namespace, routes: Sequence[tuple[URL, URL | None, socket.socket]], parent: socket.socket
) -> list[str]:
    """Serves each upstream on its listener until `parent` can be read. Returns the lines that sum up the run."""

    def stop() -> None:
        asyncio.get_running_loop().remove_reader(parent)
        signal.raise_signal(signal.SIGTERM)

    def ready() -> None:
        asyncio.get_running_loop().add_reader(parent, stop)
        compile_patterns()

    async def serve_all() -> int:
        gateways, anthropic_port = {}, None
        for upstream, proxy, listener in routes:
            port, own = listener.getsockname()[1], chosen._replace(upstream=upstream, proxy=proxy, starts_daemon=False)
            gateways[port] = Gateway(workspace, own, journal, is_local=True)
            if upstream == URL(PROVIDERS["anthropic"].default):
                anthropic_port = port
        ports = Ports(gateways, anthropic_port)
        await serve(lambda: ports, [listener for *_, listener in routes], ready, 0)
        return ports.requests

    chosen = read_options(options, URL(), None)
    with (
        running(find_root(options.root), shared=False) as workspace,
        contextlib.closing(Journal(workspace.record_retry)) as journal,
    ):
        requests = uvloop.run(serve_all())
    warnings = [*map(str, workspace.settings_findings[:5]), *filter(None, [workspace.counters.warning])]
    return journal.summary(requests) + warnings if requests else []
