"""The routes: requests with tools are repaired, and all others are relayed as bytes."""

import asyncio
import functools
import logging
import signal
import socket
from collections.abc import Callable
from typing import NamedTuple

from aiohttp import web
from yarl import URL

from ..host.environment import is_disabled
from ..host.log import log_bug
from ..reply.events import ReplyError
from ..rpc.calls_file import CallsFile
from ..rpc.messages import encode
from ..version import __version__
from ..workspace.service import ReplyRequest, Service
from ..workspace.workspace import Workspace
from . import inbound
from .apis import Api, api_for, error_api_for
from .asked import Asked
from .exchange import Exchange
from .journal import Journal
from .repairing import AgentGone, Repairing, broken_off, off_the_loop, write
from .tools import Shelf
from .upstream import Failure, Upstream, end_to_end

HEALTH = "/argrepair/health"


class Options(NamedTuple):
    upstream: URL
    retries: int
    timeout: float
    observe: bool
    record: CallsFile | None


class Gateway:
    def __init__(self, workspace: Workspace, options: Options, *, is_local: bool) -> None:
        self._options, self._is_local = options, is_local
        self._upstream = Upstream(options.upstream, options.timeout)
        self._journal, self._shelf = Journal(workspace), Shelf()
        record = options.record
        self._service = Service(
            lambda: workspace.settings,
            lambda request, *_: record.add(request) if record else None,
            disabled=is_disabled(),
        )

    async def close(self) -> None:
        await self._upstream.close()
        self._journal.close()

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        try:
            if self._is_local:
                inbound.check_is_local(request)
            if request.path == HEALTH:
                return web.json_response({"name": "argrepair", "version": __version__})
            if request.headers.get("Expect", "").lower() == "100-continue":
                await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            api = api_for(request.path) if request.method == "POST" else None
            if api is None:
                return await self._relay(request, request.content if request.body_exists else None)
            return await self._repair(request, api)
        except AgentGone:
            return broken_off(request, web.Response())
        except Exception as error:
            if not isinstance(error, Failure):
                log_bug(error)
            if request.writer.output_size > 64:
                return broken_off(request, web.Response())
            failure = error if isinstance(error, Failure) else Failure(500, "it failed on this request; see its log")
            self._journal.say(f"error {failure.status}: {failure.message}")
            body = encode(error_api_for(request.path).error(failure.status, f"argrepair: {failure.message}."))
            return web.Response(status=failure.status, body=body, content_type="application/json")

    async def _repair(self, request: web.BaseRequest, api: Api) -> web.StreamResponse:
        sent, body = await inbound.read_body(request)
        try:
            asked = Asked(body)
            model = name if isinstance(name := asked.value("model"), str) else None
        except (ValueError, RecursionError):
            return await self._relay(request, sent)  # the upstream has its own words for that
        raw = asked.raw("tools")
        if not raw.startswith(b"[") or b"{" not in raw or not self._service.profile(model).posture:
            return await self._relay(request, sent)
        try:
            tools = self._shelf.get(raw) or await off_the_loop(len(raw), lambda: self._shelf.compile(raw))
            may_have_more = functools.cache(lambda: api.may_have_more_tools(asked))

            def is_unchecked(name: str) -> bool:
                toolbox = tools.registry.toolbox
                is_listed = name in toolbox.by_name or bool(toolbox.spelt_like(name))
                return name in tools.rejected or (not is_listed and may_have_more())

            about = ReplyRequest(None, None, asked.value("tool_choice"), model, observe=self._options.observe)
            terms = self._service.terms(about, tools.registry, lambda: asked.value(api.history_key), is_unchecked)
        except (ValueError, RecursionError) as error:
            if self._options.observe:
                return await self._relay(request, sent)
            raise Failure(
                400, str(error) if isinstance(error, ReplyError) else "the request's tools cannot be read"
            ) from None
        exchange = Exchange(api, asked, terms, tools.others, self._options.retries, is_unchecked)
        note = functools.partial(self._journal.note, exchange, tools, model)
        return await Repairing(request, exchange, self._upstream, note).run(sent)

    async def _relay(self, request: web.BaseRequest, body: object) -> web.StreamResponse:
        async with self._upstream.send(request, end_to_end(request.headers), body, decodes=False) as answer:
            response = web.StreamResponse(status=answer.status, headers=end_to_end(answer.headers))
            await response.prepare(request)
            while data := await answer.content.readany():
                await write(response, data)
        return response


async def serve(workspace: Workspace, options: Options, listener: socket.socket, ready: Callable[[], None]) -> None:
    """Until a signal, and then until the open requests have ended or a second signal comes."""
    gateway = Gateway(workspace, options, is_local=inbound.is_loopback(listener.getsockname()[0]))
    # aiohttp's own log quotes the requests that it cannot parse, credentials and all.
    silent = logging.Logger("aiohttp", logging.CRITICAL + 1)
    server = web.Server(
        gateway.handle, handler_cancellation=True, auto_decompress=False, access_log=None, logger=silent
    )
    runner = web.ServerRunner(server, shutdown_timeout=options.timeout)
    await runner.setup()
    await web.SockSite(runner, listener, backlog=1024).start()
    signals: asyncio.Queue[int] = asyncio.Queue()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, signals.put_nowait, number)
    ready()
    await signals.get()
    ends = [asyncio.create_task(runner.cleanup()), asyncio.create_task(signals.get())]
    await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
    await gateway.close()
