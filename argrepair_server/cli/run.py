"""`argrepair run`: starts the agent, forks a gateway for it, and sums up when it ends.

The agent starts first. The gateway's ports are already open, so its imports delay only a request that comes at once.
"""

import argparse
import contextlib
import os
import signal
import socket
from pathlib import Path
from typing import NamedTuple, NoReturn

from yarl import URL

from ..system.job import Job, die_of
from ..system.log import log_bug, warn
from . import UsageError, without_collecting
from .addresses import check_limits, listen, read_proxy, read_upstream
from .base_urls import LOOPBACK, PROVIDERS, past_the_proxy, stand_in, upstream_of

_SECONDS_TO_SUM_UP = 15.0


class _Route(NamedTuple):
    """Each upstream has a port of its own, so no request can reach another."""

    upstream: URL
    proxy: URL | None
    listener: socket.socket


def _open_routes(options: argparse.Namespace) -> tuple[dict[str, _Route], list[str]]:
    """The route for each variable, and why any variable has none."""
    routes, left_alone = {}, []
    for api, provider in sorted(PROVIDERS.items(), key=lambda each: each[0] != options.api):
        is_chosen = api == options.api
        try:
            is_given = is_chosen and options.upstream is not None
            upstream = read_upstream(options.upstream) if is_given else upstream_of(api, os.environ, Path.cwd())
            proxy = read_proxy(upstream)
        except UsageError as error:
            if is_chosen and options.upstream is not None:
                raise
            if is_chosen and options.port:
                raise UsageError(f"--port needs --upstream, since {error}") from None
            left_alone.append(f"{provider.variable} was left as it was, since {error}.")
            continue
        routes[provider.variable] = _Route(upstream, proxy, listen(LOOPBACK, options.port * is_chosen, upstream))
    return routes, left_alone


def _be_the_gateway(options: argparse.Namespace, routes: list[_Route], job: Job, parent: socket.socket) -> NoReturn:
    """Serves until the parent asks for the summary, or dies."""
    try:
        job.detach()
        with without_collecting():
            from .gateway import serve_beside_agent

        summary = serve_beside_agent(options, routes, parent)
        if parent.recv(1):
            parent.sendall("\n".join(summary).encode(errors="backslashreplace"))
        else:
            job.end()
    except BaseException as error:
        log_bug(error)
    finally:
        os._exit(0)


def _summary(gateway: socket.socket) -> list[str]:
    gateway.settimeout(_SECONDS_TO_SUM_UP)
    try:
        gateway.sendall(b".")
        with gateway.makefile(encoding="utf-8") as lines:
            return lines.read().splitlines()
    except OSError:
        return ["The gateway gave no summary."]


def _how_to_point(options: argparse.Namespace, urls: dict[str, str]) -> list[str]:
    nothing = f"No request came through. The agent was pointed at the gateway by {', '.join(urls) or 'no variable'}."
    if not options.port:
        return [nothing, "If its base URL is in a file, give --upstream URL --port N, and put that port in the file."]
    url = URL(urls[PROVIDERS[options.api].variable]).with_user(None).with_query(None)
    return [nothing, f"If its base URL is in a file, put {url} there."]


def run(options: argparse.Namespace) -> int:
    if not (command := options.agent[options.agent[:1] == ["--"] :]) or not command[0]:
        raise UsageError("give the agent's command, as in: argrepair run -- AGENT")
    check_limits(options)
    # If a standard stream is closed, a socket would take its number, and the gateway points those at nothing.
    while (spare := os.open(os.devnull, os.O_RDWR)) < 3:
        pass
    os.close(spare)
    if options.dialect or options.record or options.allow_host:  # only the gateway's own code can check these
        from .gateway import read_options

        read_options(options, URL(), None)
    routes, left_alone = _open_routes(options)
    urls = {name: stand_in(route.upstream, route.listener.getsockname()[1]) for name, route in routes.items()}
    try:
        job = Job(command, {**os.environ, **urls, **past_the_proxy(os.environ)})
    except OSError as error:
        is_missing = isinstance(error, FileNotFoundError)
        warn(f"cannot run {command[0]}: {'no such program' if is_missing else error.strerror}")
        return 127 if is_missing else 126
    ours, theirs = socket.socketpair()
    if not (gateway := os.fork()):
        ours.close()
        _be_the_gateway(options, list(routes.values()), job, theirs)
    for unused in (theirs, *(route.listener for route in routes.values())):
        unused.close()
    status = job.wait(gateway)
    if job.has_lost_helper:
        lines = ["The gateway died, so the agent was ended."]
    else:
        lines = _summary(ours) or _how_to_point(options, urls) + left_alone
        os.kill(gateway, signal.SIGKILL)
        os.waitpid(gateway, 0)
    with contextlib.suppress(OSError):  # the terminal may be gone
        for line in lines:
            warn(line)
    return status if status >= 0 else die_of(-status)
