"""What becomes of a request: one with tools is repaired, and all others are relayed as bytes."""

import asyncio
import functools
import re
from collections.abc import AsyncIterator
from typing import NamedTuple

from aiohttp import web
from msgspec.structs import replace
from yarl import URL

from ..core.cascade.base.place import public_name
from ..core.cascade.base.result import Outcome
from ..core.policy.entry import with_defaults
from ..core.providers.anthropic.request import AnthropicApi
from ..core.providers.api import Api
from ..core.providers.chat.request import ChatApi
from ..core.providers.gemini.request import GeminiApi
from ..core.providers.ollama.request import OllamaApi
from ..core.providers.request import RawRequest, sort_tools
from ..core.providers.responses.request import ResponsesApi
from ..core.providers.stream import Object
from ..core.reply.events import ReplyError
from ..core.reply.machine import ReplyContext
from ..core.schema.formats import out_of_namespaces
from ..core.syntax.values import Json, loads_exactly
from ..rpc.calls_file import CallsFile
from ..rpc.messages import encode, split
from ..rpc.reporter import Reporter
from ..service.memory import Session
from ..service.service import ReplyRequest, Request, Service, ToolSource
from ..system.environment import is_disabled
from ..system.http import inbound
from ..system.http.failure import Failure
from ..system.http.limits import off_the_loop
from ..system.http.upstream import Upstream, end_to_end
from ..system.log import log_bug
from ..version import __version__
from ..workspace.registry import TOOL_CACHE, Registry
from ..workspace.workspace import Workspace
from .exchange import Exchange
from .journal import Journal
from .outbound import AgentGone, Outbound
from .repairing import Job, serve_with_repairs
from .results import look_back

HEALTH = "/argrepair/health"
_APIS = (ChatApi(), ResponsesApi(), AnthropicApi(), OllamaApi(), GeminiApi())
# A container's names for this machine, and VS Code's own pages. No web page can have any of them.
_ALSO_LOCAL = frozenset(("host.docker.internal", "host.containers.internal", "vscode-webview:", "vscode-file:"))
_HAS_TOOLS = re.compile(rb'"(?:tools|functions)"\s{0,40}:\s{0,40}\[\s{0,40}\{')
_ONLY_COUNTS = ("count_tokens", "input_tokens", "countTokens")


class Options(NamedTuple):
    upstream: URL
    proxy: URL | None
    retries: int
    timeout: float
    observe: bool
    record: CallsFile | None
    dialects: frozenset[str]
    allowed_hosts: frozenset[str]
    starts_daemon: bool = True


def _read_tools(text: bytes) -> tuple[Json, frozenset[str]]:
    functions, others = sort_tools(out_of_namespaces(loads_exactly(text)))
    # The agent validates the call after us, and knows its own patterns best.
    return [with_defaults(tool, textLimits="pass") for tool in functions], others


class Gateway:
    def __init__(self, workspace: Workspace, options: Options, journal: Journal, *, is_local: bool) -> None:
        self._options, self._is_local, self._is_disabled = options, is_local, is_disabled()
        self._service = Service(lambda: workspace.settings, self._record)
        self.journal, self._reporter = journal, Reporter(workspace, starts_daemon=options.starts_daemon)
        self._upstream = Upstream(options.upstream, options.proxy, options.timeout, self.journal.say)
        self._also_local = _ALSO_LOCAL | options.allowed_hosts

    async def close(self) -> None:
        await self._upstream.close()
        self._reporter.close()

    def _record(self, call: Request, tools: ToolSource, outcome: Outcome) -> None:
        self._reporter.record(call, tools, outcome)
        if self._options.record and outcome.fate not in ("worked", "failed"):
            self._options.record.add(call, outcome, host=True)

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        outbound = Outbound(request)
        try:
            return await self._route(outbound)
        except AgentGone:
            return outbound.break_off()
        except Failure as failure:
            return await self._fail(outbound, failure)
        except Exception as error:
            log_bug(error)
            return await self._fail(outbound, Failure(500, "the gateway failed on this request; see its log"))
        finally:
            outbound.stop_keep_alives()

    async def _fail(self, outbound: Outbound, failure: Failure) -> web.StreamResponse:
        self.journal.say(f"error {failure.status}: {failure.message}")
        if outbound.has_begun:
            return await outbound.fail(_error_body(outbound.request, failure))
        return self.error_response(outbound.request, failure)

    async def _route(self, outbound: Outbound) -> web.StreamResponse:
        request = outbound.request
        if self._is_local:
            inbound.check_is_local(request, self._also_local, ", unless --allow-host names it")
        if request.path == HEALTH:
            return web.json_response({"name": "argrepair", "version": __version__})
        if not request.rel_url.raw_path.startswith("/"):
            raise Failure(400, "the request's target must be a path")
        api = next((api for api in _APIS if request.path.rstrip("/").endswith(api.endings)), None)
        if api is None or request.method != "POST" or self._is_disabled:
            inbound.invite_body(request)
            return await self._relay(outbound, self._watched_body(request) if request.body_exists else None)
        sent = await inbound.read_body(request)
        try:
            job = await self._prepare(outbound, api, await inbound.decoded(request, sent))
        except Failure as failure:
            if not self._options.observe:
                raise
            self.journal.say(f"not observed: {failure.message}")
            job = None
        return await (serve_with_repairs(job, self._upstream, sent) if job else self._relay(outbound, sent))

    async def _watched_body(self, request: web.BaseRequest) -> AsyncIterator[bytes]:
        """Pass on the body of a route that is not repaired, and tell the terminal if it has tools."""
        is_watched, tail = not (self._is_disabled or request.path.endswith(_ONLY_COUNTS)), b""
        while data := await request.content.readany():
            if is_watched and _HAS_TOOLS.search(tail := tail[-140:] + data):
                # The rest of a path may hold a key.
                ending = public_name(re.split("[/:]", request.path.rstrip("/"))[-1])
                self.journal.say(f"not repaired: a request with tools to .../{ending}, which is no API that it knows")
                is_watched = False
            yield data

    async def _prepare(self, outbound: Outbound, api: Api, body: bytes) -> Job | None:
        """Read the request and its tools. None means that it is only to be relayed."""
        try:
            # Finding the members takes a small part of the time that reading them would.
            members = await off_the_loop(len(body) // 32, split, body)
            asked = RawRequest(outbound.request.path, members, outbound.request.query)
            model = api.model(asked)
        except (ValueError, RecursionError):
            return None  # the upstream has its own words for that
        raw = api.tools(asked)
        if why := api.why_unrepaired(asked):
            self.journal.say(f"not repaired: {why}")
        if not api.lists_tools(asked):
            return None
        try:
            tools = TOOL_CACHE.find(raw, _read_tools) or await asyncio.to_thread(TOOL_CACHE.compile, raw, _read_tools)
            exchange = self._exchange(api, asked, tools, model)
            exchange.noted = await self._look_back(api, asked, tools, model)
            self.journal.note_request(model, tools)
            note = functools.partial(self.journal.note, exchange, tools, model)
            quick = min((tool.tool.quick_bytes for tool in tools.toolbox.by_name.values()), default=0)
            return Job(outbound, exchange, note, quick)
        except (ValueError, RecursionError) as error:
            why = str(error) if isinstance(error, ReplyError) else "the request's tools cannot be read"
            if not self._only_looks(model):
                raise Failure(400, why) from None
            self.journal.say(f"not observed: {why}")
            return None

    def _only_looks(self, model: str | None) -> bool:
        return self._service.only_looks(model, observe=self._options.observe)

    async def _look_back(self, api: Api, asked: RawRequest, tools: Registry, model: str | None) -> RawRequest | None:
        if not api.result_key or api.result_key not in (history := asked.raw(api.history_key)):
            return None
        about = ReplyRequest(None, model=model, observe=self._only_looks(model), role="host")
        looking = asyncio.get_running_loop().run_in_executor(None, look_back, self._service, about, tools, api, asked)
        # Where there can be no note, the request need not wait for the counting.
        return await looking if not about.observe and api.has_failures(history) else None

    def _exchange(self, api: Api, asked: RawRequest, tools: Registry, model: str | None) -> Exchange:
        def is_unchecked(name: str) -> bool:
            toolbox = tools.toolbox
            is_listed = name in toolbox.by_name or bool(toolbox.spelt_like(name))
            return name in tools.rejected or (not is_listed and api.may_have_more_tools(asked))

        about = ReplyRequest(
            None,
            tool_choice=api.tool_choice(asked),
            model=model,
            observe=self._only_looks(model),
            max_tokens=api.max_tokens(asked),
            response_format=api.has_output_format(asked),
            dialects=self._options.dialects,
            role="host",
            session=Session(),
        )

        def make_context(may_ask: bool) -> ReplyContext:
            terms = replace(about, may_ask=may_ask)
            return self._service.context(terms, tools, lambda: api.messages(asked), is_unchecked)

        return Exchange(api, asked, make_context, tools.others, self._options.retries, is_unchecked)

    async def _relay(self, outbound: Outbound, body: object) -> web.StreamResponse:
        request = outbound.request
        target, headers = request.rel_url.raw_path_qs, end_to_end(request.headers)
        async with self._upstream.send(request.method, target, headers, body, decodes=False) as answer:
            await outbound.begin(answer.status, end_to_end(answer.headers))
            return await outbound.relay(answer.content)

    def error_response(self, request: web.BaseRequest, failure: Failure) -> web.Response:
        body = encode(_error_body(request, failure))
        return web.Response(status=failure.status, body=body, content_type="application/json")

    def stopping(self, open_requests: int) -> None:
        if open_requests:
            self.journal.say(f"stopping after the open requests ({open_requests}); signal again to stop now")


def _error_body(request: web.BaseRequest, failure: Failure) -> Object:
    """Word a failure in the form that a client of the request's path expects."""
    api = next((api for api in _APIS if any(ending in request.path for ending in api.endings)), _APIS[0])
    return api.error(failure.status, failure.for_the_agent)
