"""The HTTP server's life: it serves until a signal, and then lets the open requests finish."""

import asyncio
import contextlib
import logging
import resource
import signal
import socket
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

from aiohttp import web

from ..log import log_bug
from .failure import Failure
from .upstream import MAX_HEADER

_MAX_THREADS = 1024
_LAST_WRITES_SECONDS = 5.0


class Service(Protocol):
    async def handle(self, request: web.BaseRequest) -> web.StreamResponse: ...

    def error_response(self, request: web.BaseRequest, failure: Failure) -> web.Response: ...

    def stopping(self, open_requests: int) -> None:
        """Told of the first signal, so that it can end the requests that would never end by themselves."""

    async def close(self) -> None: ...


async def serve(
    make: Callable[[], Service], listeners: Sequence[socket.socket], ready: Callable[[], None], seconds: float
) -> None:
    """Serve until a signal, and then wait `seconds` for the open requests. A second signal ends it at once."""
    # Each stream takes two descriptors, and the usual soft limit is 1,024 or less.
    with contextlib.suppress(ValueError, OSError):
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    loop, service = asyncio.get_running_loop(), make()
    # Threads start only when needed. With the usual few, a few slow calls would hold up all the others.
    loop.set_default_executor(ThreadPoolExecutor(_MAX_THREADS))
    open_requests: set[asyncio.Task[Any]] = set()
    is_stopping = False

    async def handle(request: web.BaseRequest) -> web.StreamResponse:
        if is_stopping:
            # It came on a connection that was already open. The client will try again, and find another copy.
            response = service.error_response(request, Failure(503, "it is stopping"))
            response.force_close()
            return response
        if task := asyncio.current_task():
            open_requests.add(task)
            task.add_done_callback(open_requests.discard)
        return await service.handle(request)

    async def finish() -> None:
        # aiohttp's own wait stops reading, so a request whose body is still arriving would never end.
        for site in runner.sites:
            await site.stop()
        service.stopping(len(open_requests))
        if open_requests:
            await asyncio.wait(open_requests, timeout=seconds)
        await runner.cleanup()

    # The logs of aiohttp and asyncio quote requests and arguments, credentials and all.
    loop.set_exception_handler(lambda _, context: log_bug(context.get("exception") or RuntimeError()))
    server = web.Server(
        handle,
        handler_cancellation=True,
        auto_decompress=False,
        max_field_size=MAX_HEADER,
        access_log=None,
        logger=logging.Logger("aiohttp", logging.CRITICAL + 1),
    )
    runner = web.ServerRunner(server, shutdown_timeout=_LAST_WRITES_SECONDS)
    await runner.setup()
    for listener in listeners:
        await web.SockSite(runner, listener, backlog=1024).start()
    signals: asyncio.Queue[int] = asyncio.Queue()
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, signals.put_nowait, number)
    ready()
    await signals.get()
    is_stopping = True
    ends = [asyncio.create_task(finish()), asyncio.create_task(signals.get())]
    await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
    await service.close()
