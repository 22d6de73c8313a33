"""`argrepair gateway`."""

import argparse
import functools
import math

import uvloop
from yarl import URL

from ..core.reply.finder import compile_patterns
from ..gateway.routes import Gateway, Options
from ..system.environment import find_root
from ..system.http.inbound import is_loopback
from ..system.http.server import serve
from ..system.log import warn_of_first
from . import UsageError
from .addresses import listen, read_proxy, read_url
from .inputs import open_calls_file
from .reply import dialects_of
from .server import running


def run(options: argparse.Namespace) -> int:
    dialects, upstream = dialects_of(options), read_url("--upstream", options.upstream)
    if upstream.user or upstream.password or upstream.query_string:
        raise UsageError("--upstream takes no credentials and no query: the agent sends its own")
    if options.retries < 0:
        raise UsageError("--retries must be 0 or more")
    if not 0 < options.timeout < math.inf:
        raise UsageError("--timeout must be a number of seconds above 0")
    proxy, listener = read_proxy(upstream), listen(options.host, options.port, upstream)
    host, port = listener.getsockname()[:2]
    chosen = Options(
        upstream, proxy, options.retries, options.timeout, options.observe, open_calls_file(options.record), dialects
    )
    base = URL.build(scheme="http", host=host, port=port).with_path(upstream.raw_path, encoded=True)
    compile_patterns()
    with running(find_root(options.root), shared=False) as workspace:

        def ready() -> None:
            print(f"Give the agent this base URL: {str(base).rstrip('/')}", flush=True)
            warn_of_first(workspace.settings_findings)

        gateway = functools.partial(Gateway, workspace, chosen, is_local=is_loopback(host))
        uvloop.run(serve(gateway, listener, ready, options.timeout))
    return 0
