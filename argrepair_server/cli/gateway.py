"""`argrepair gateway`."""

import argparse
import asyncio
import contextlib
import math
import resource
import socket

from yarl import URL

from ..gateway.routes import Options
from ..gateway.server import serve
from ..gateway.upstream import proxy_for
from ..host.environment import find_root
from ..host.log import warn_of_first
from ..reply.finder import compile_patterns
from . import UsageError
from .inputs import open_calls_file
from .server import running


def _upstream(text: str) -> URL:
    try:
        url = URL(text)
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise UsageError("--upstream must be a URL that starts with http:// or https://")
    if url.user or url.password or url.query_string:
        raise UsageError("--upstream takes no credentials and no query: the agent sends its own")
    return url


def _proxy(upstream: URL) -> URL | None:
    try:
        return proxy_for(upstream)
    except ValueError:
        raise UsageError(
            "the environment's proxy is not an http:// or https:// URL; NO_PROXY can exempt the upstream"
        ) from None


def _listen(host: str, port: int) -> socket.socket:
    if not host:  # which would mean every address
        raise UsageError("--host is empty")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        raise UsageError(f"cannot listen on {host} port {port}: {getattr(error, 'strerror', None) or error}") from None


def run(options: argparse.Namespace) -> int:
    upstream = _upstream(options.upstream)
    if options.retries < 0:
        raise UsageError("--retries must be 0 or more")
    if not 0 < options.timeout < math.inf:
        raise UsageError("--timeout must be a number of seconds above 0")
    # Each stream takes two descriptors, and the usual soft limit is 1,024 or less.
    with contextlib.suppress(ValueError, OSError):
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    proxy, listener = _proxy(upstream), _listen(options.host, options.port)
    host, port = listener.getsockname()[:2]
    own_names = (host, "localhost", "127.0.0.1") if host in ("127.0.0.1", "0.0.0.0") else (host, options.host)
    if upstream.port == port and upstream.host in own_names:
        raise UsageError("--upstream is the gateway's own address")
    chosen = Options(
        upstream, proxy, options.retries, options.timeout, options.observe, open_calls_file(options.record)
    )
    base = URL.build(scheme="http", host=host, port=port).with_path(upstream.raw_path, encoded=True)
    compile_patterns()
    with running(find_root(options.root), shared=False) as workspace:

        def ready() -> None:
            print(f"Give the agent this base URL: {str(base).rstrip('/')}", flush=True)
            warn_of_first(workspace.settings_findings)

        asyncio.run(serve(workspace, chosen, listener, ready))
    return 0
