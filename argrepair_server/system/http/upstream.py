"""The one server that requests are passed on to."""

import asyncio
import contextlib
import functools
import os
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextvars import ContextVar
from typing import Any
from weakref import WeakSet

import aiohttp
from multidict import CIMultiDict, MultiMapping
from yarl import URL

from .failure import Failure

MAX_HEADER = 64 << 10
"""aiohttp's own limit is less than some tokens take."""
ABOUT_THE_BODY = ("content-length", "content-encoding", "content-md5", "content-digest", "etag")
_HOP_BY_HOP = frozenset(
    ("connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "proxy-connection", "te", "trailer")
) | {"transfer-encoding", "upgrade", "host", "expect"}
_NOT_CONNECTED = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError)
_FITS_THE_SOCKET = 16 << 10
_CONNECT_SECONDS = 30.0
# llama.cpp and vLLM close an idle connection after 5 seconds, and a request that is sent just then is lost.
_IDLE_SECONDS = 4.0


def end_to_end(headers: MultiMapping[str], *also_dropped: str) -> CIMultiDict[str]:
    """Copy the headers, less those that are only about one connection."""
    named = [name.strip().lower() for value in headers.getall("Connection", ()) for name in value.split(",")]
    dropped = _HOP_BY_HOP.union(named, also_dropped)
    return CIMultiDict([(name, value) for name, value in headers.items() if name.lower() not in dropped])


_IS_ON_KEPT_CONNECTION = ContextVar("is_on_kept_connection", default=False)


class _Connector(aiohttp.TCPConnector):
    """Notes when it gives out a connection again. aiohttp's tracing would too, at 0.1 ms a request."""

    def __init__(self) -> None:
        super().__init__(limit=0, keepalive_timeout=_IDLE_SECONDS)
        self._used: WeakSet[Any] = WeakSet()

    async def connect(self, *arguments: Any, **options: Any) -> aiohttp.connector.Connection:
        _IS_ON_KEPT_CONNECTION.set(False)
        connection = await super().connect(*arguments, **options)
        _IS_ON_KEPT_CONNECTION.set(connection.protocol in self._used)
        self._used.add(connection.protocol)
        return connection


class Upstream:
    def __init__(
        self, url: URL, proxy: URL | None, seconds: float | None, on_resend: Callable[[str], None] | None = None
    ) -> None:
        """`seconds` is the longest silence. Without an `on_resend` to tell, no request can reach the server twice."""
        self._origin, self._proxy, self._seconds = str(url.origin()), proxy, seconds
        self._on_resend = on_resend
        self._url = functools.lru_cache(16)(lambda target: URL(self._origin + target, encoded=True))
        self._session = self._open(_Connector())
        self._fresh_session: aiohttp.ClientSession | None = None
        """It keeps no connection, so each that it gives is new."""

    def _open(self, connector: aiohttp.TCPConnector) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=connector,
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("User-Agent", "Accept", "Accept-Encoding", "Content-Type"),
            timeout=aiohttp.ClientTimeout(
                sock_connect=min(self._seconds or _CONNECT_SECONDS, _CONNECT_SECONDS), sock_read=self._seconds
            ),
            max_field_size=MAX_HEADER,
            read_bufsize=64 << 10,
        )

    async def close(self) -> None:
        await self._session.close()
        if self._fresh_session:
            await self._fresh_session.close()

    @contextlib.asynccontextmanager
    async def send(
        self, method: str, target: str, headers: CIMultiDict[str], body: object, *, decodes: bool
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Send a request to `target`, an encoded path and query. Leaving the block closes the request.

        Raises Failure, also for what goes wrong in reading the answer.
        """
        url, answer = self._url(target), None
        try:
            # aiohttp times the silence only once the body is sent, which a stuck upstream never lets a large one be.
            is_large = isinstance(body, bytes) and len(body) > _FITS_THE_SOCKET
            async with asyncio.timeout(self._seconds) if is_large else contextlib.nullcontext():
                answer = await self._request(method, url, headers, body, decodes)
            async with answer:
                yield answer
        except (TimeoutError, aiohttp.ClientError) as error:
            failure = self._failure(error, has_answered=answer is not None)
            failure.was_sent = not isinstance(error, _NOT_CONNECTED)
            raise failure from None

    async def _request(
        self, method: str, url: URL, headers: CIMultiDict[str], body: object, decodes: bool
    ) -> aiohttp.ClientResponse:
        def send(session: aiohttp.ClientSession) -> Awaitable[aiohttp.ClientResponse]:
            return session.request(
                method,
                url,
                headers=headers,
                data=body,
                allow_redirects=False,
                auto_decompress=decodes,
                proxy=self._proxy,
            )

        try:
            return await send(self._session)
        except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError):
            # llama.cpp closes a connection just after a stream, though it said that it would keep it.
            if not (self._on_resend and _IS_ON_KEPT_CONNECTION.get() and isinstance(body, bytes)):
                raise
        self._on_resend(f"sending again: the upstream {self._origin} closed a kept connection without an answer")
        self._fresh_session = self._fresh_session or self._open(aiohttp.TCPConnector(limit=0, force_close=True))
        return await send(self._fresh_session)

    def _failure(self, error: Exception, *, has_answered: bool) -> Failure:
        """Word an error of aiohttp's, whose own messages quote URLs and answers."""
        upstream = f"the upstream {self._origin}"
        dialled = f"the proxy for {upstream}" if self._proxy else upstream
        match error:
            case aiohttp.ConnectionTimeoutError():
                return Failure(504, f"{dialled} cannot be reached: the connection timed out")
            case TimeoutError():
                return Failure(504, f"{upstream} was silent for {self._seconds:g} seconds")
            case aiohttp.ClientConnectorCertificateError():
                why = getattr(error.certificate_error, "verify_message", "").rstrip(".")
                advice = "SSL_CERT_FILE can name an authority to trust"
                return Failure(502, f"the certificate of {upstream} was refused ({why}); {advice}")
            case aiohttp.ClientConnectorError():
                return Failure(502, f"{dialled} cannot be reached: {_cause(error.os_error)}")
            case aiohttp.ClientHttpProxyError():
                return Failure(502, f"{dialled} answered with status {error.status}")
        return Failure(502, f"{upstream} {'broke off its answer' if has_answered else 'gave no HTTP answer'}")


def _cause(error: OSError) -> str:
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({error.reason})"
    # asyncio words every failure as "Connect call failed". The resolver's numbers are below 0.
    return os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror or "no address answers"
