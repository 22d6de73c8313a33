"""`argrepair gateway`."""

import argparse
import asyncio
import contextlib
import resource
import socket

from yarl import URL

from ..gateway.server import Options, serve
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


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise UsageError(f"cannot listen on {host} port {port}: {getattr(error, 'strerror', None) or error}") from None


def run(options: argparse.Namespace) -> int:
    upstream = _upstream(options.upstream)
    if options.retries < 0 or not options.timeout > 0:
        raise UsageError("--retries must be 0 or more, and --timeout above 0")
    # Each stream takes two descriptors, and the usual soft limit is 1,024 or less.
    with contextlib.suppress(ValueError, OSError):
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    listener, record = _listen(options.host, options.port), open_calls_file(options.record)
    host, port = listener.getsockname()[:2]
    base = URL.build(scheme="http", host=host, port=port).with_path(upstream.raw_path, encoded=True)
    with running(find_root(options.root), shared=False) as workspace:
        compile_patterns()

        def ready() -> None:
            print(f"Give the agent this base URL: {str(base).rstrip('/')}", flush=True)
            warn_of_first(workspace.settings_findings)

        asyncio.run(
            serve(
                workspace, Options(upstream, options.retries, options.timeout, options.observe, record), listener, ready
            )
        )
    return 0
