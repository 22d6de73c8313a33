"""The proxy as a Streamable HTTP server, in both eras."""

import asyncio
import functools
from collections.abc import Awaitable, Callable, Mapping

from aiohttp import web

from ...rpc.messages import INTERNAL_ERROR, INVALID_REQUEST, NULL, PARSE_ERROR, error_response
from ...system.http import inbound
from ...system.http.failure import Failure
from ...system.http.limits import off_the_loop
from ...system.http.upstream import ABOUT_THE_BODY, end_to_end
from ...system.log import log_bug
from ..calls import ProxySetup
from ..message import CLIENT_KEY, LISTEN, Message
from ..server import OpenConnection
from .headers import METHOD, NAME, SESSION, VERSION, check_arguments, mismatch, mismatch_error
from .sessions import MAX_OPEN_REQUESTS, ClientSession, SessionTable

PATH = "/mcp"
_ONLY_FOR_US = {*ABOUT_THE_BODY, "accept", "accept-encoding", "content-type", "cookie", "origin", "last-event-id"}
_ONLY_FOR_US |= {SESSION.lower(), VERSION.lower(), METHOD.lower()}
_OF_ONE_REQUEST = (NAME.lower(), "mcp-param-", "traceparent", "tracestate", "baggage", "x-request-id")

OpenFor = Callable[[Mapping[str, str], bool], OpenConnection]
"""From a client's headers, and whether it has a session."""


class HttpListener:
    def __init__(
        self, open_for: OpenFor, setup: ProxySetup, at_end: Callable[[], Awaitable[None]], *, is_local: bool
    ) -> None:
        self._open_for, self._at_end, self._is_local, self._is_remote = open_for, at_end, is_local, setup.is_remote
        self._sessions = SessionTable(setup)

    def stopping(self, open_requests: int) -> None:
        for session in self._sessions.all.values():
            for outlet, request in session.outlets.items():
                if request is None or request.method == LISTEN:
                    outlet.end()

    async def close(self) -> None:
        await self._sessions.close()
        await self._at_end()

    def error_response(self, request: web.BaseRequest, failure: Failure) -> web.Response:
        return _error(failure.status, INTERNAL_ERROR if failure.status >= 500 else INVALID_REQUEST, failure.message)

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        try:
            if self._is_local:
                inbound.check_is_local(request)
            elif "Origin" in request.headers:
                raise Failure(403, "it takes no request from a web page")
            if request.path.rstrip("/") not in (PATH, ""):
                raise Failure(404, f"the MCP endpoint is {PATH}")
            if request.method == "POST":
                return await self._post(request)
            if request.method not in ("GET", "DELETE") or SESSION not in request.headers:
                return web.Response(status=405, headers={"Allow": "POST"})
            if request.method == "GET":
                return await self._get(request, self._session_of(request))
            self._sessions.end(self._session_of(request))
            return web.Response()
        except Failure as failure:
            return self.error_response(request, failure)
        except Exception as error:
            log_bug(error)
            return self.error_response(request, Failure(500, "it failed on this request; see its log"))

    def _session_of(self, request: web.BaseRequest) -> ClientSession:
        if SESSION not in request.headers:
            raise Failure(
                400, f"the request has neither an {SESSION} nor a protocol version in _meta; send initialize first"
            )
        session = self._sessions.all.get(request.headers[SESSION])
        if session is None or session.credential != request.headers.get("Authorization"):
            raise Failure(404, "there is no such session; send initialize again")
        return session

    async def _get(self, request: web.BaseRequest, session: ClientSession) -> web.StreamResponse:
        for earlier in [outlet for outlet, asked in session.outlets.items() if asked is None]:
            earlier.end()
        outlet = session.open_outlet(None)
        try:
            return await outlet.stream(request, {})
        finally:
            session.close_outlet(outlet)

    async def _post(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.content_type != "application/json":
            raise Failure(415, "the Content-Type must be application/json")
        body = await inbound.decoded(request, await inbound.read_body(request))
        message = await off_the_loop(len(body), lambda: Message.of(body).read_ahead())
        if not (message.is_utf8 and (message.method or message.is_answer)):
            return _error(400, PARSE_ERROR, "the body must be one JSON-RPC message, in UTF-8")
        message.headers = end_to_end(request.headers, *_ONLY_FOR_US) if self._is_remote else {}
        if message.method == "initialize" and message.is_request:
            session = self._add(request, message, has_id=True)
        elif SESSION in request.headers and not message.version:
            session = self._session_of(request)
        elif not message.is_request and VERSION in request.headers:
            return web.Response(status=202)  # it can be about nothing, and must not cancel another client's request
        elif not message.version:
            session = self._session_of(request)
        elif header := mismatch(request.headers, message):
            return web.Response(status=400, body=mismatch_error(header, message).line, content_type="application/json")
        else:
            message.header_check = functools.partial(check_arguments, request.headers, may_lack=self._is_remote)
            session = self._add(request, message, has_id=False)
        if not message.is_request:
            await asyncio.wait([session.take(message, None)])
            return web.Response(status=202)
        if len(session.proxy.open) >= MAX_OPEN_REQUESTS:
            raise Failure(429, f"this client already has {MAX_OPEN_REQUESTS:,} open requests, which is the limit")
        return await self._ask(request, session, message)

    def _add(self, request: web.BaseRequest, message: Message, *, has_id: bool) -> ClientSession:
        """Opens a session. Without an id, requests that agree in all that they say of their client share one."""
        credential, headers = request.headers.get("Authorization"), message.headers or {}
        passed = {name: text for name, text in headers.items() if not name.lower().startswith(_OF_ONE_REQUEST)}
        client = bytes(message.raw("params", "_meta", CLIENT_KEY) or b"")
        identity = None if has_id else (credential, message.version, client, frozenset(passed.items()))
        return self._sessions.all.get(identity) or self._sessions.add(
            self._open_for(passed, has_id), credential, identity
        )

    async def _ask(self, request: web.BaseRequest, session: ClientSession, message: Message) -> web.StreamResponse:
        outlet = session.open_outlet(message)
        task = session.take(message, outlet)
        task.add_done_callback(lambda _: outlet.end())
        try:
            headers = {SESSION: session.id} if session.id else {}
            return await outlet.reply(request, headers, has_session=session.id is not None)
        finally:
            session.close_outlet(outlet)
            if not (session.id or outlet.answer):
                task.cancel()  # only without a session does hanging up cancel
            if not (session.has_worked or session.outlets):
                self._sessions.end(session)  # as after a refused `initialize`, or a client's probe for the era


def _error(status: int, code: int, text: str) -> web.Response:
    body = error_response(NULL, code, f"argrepair: {text}.")
    return web.Response(status=status, body=body, content_type="application/json")
