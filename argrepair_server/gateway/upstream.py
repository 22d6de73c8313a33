"""The one server that the gateway talks to."""

import contextlib
import urllib.request
from collections.abc import AsyncIterator, Mapping

import aiohttp
from aiohttp import web
from multidict import CIMultiDict
from yarl import URL

MAX_BODY = 64 << 20
_CONNECT_SECONDS = 30.0
_HOP_BY_HOP = frozenset(
    ("connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "proxy-connection", "te", "trailer")
) | {"transfer-encoding", "upgrade", "host", "expect"}
ABOUT_THE_BODY = ("content-length", "content-encoding", "content-md5", "content-digest", "etag")


class Failure(Exception):
    """The agent gets this as its API's own error. The message holds nothing of the request or the reply."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status, self.message = status, message


def end_to_end(headers: Mapping[str, str], *also_dropped: str) -> CIMultiDict[str]:
    named = {name.strip().lower() for name in headers.get("Connection", "").split(",")}
    dropped = _HOP_BY_HOP.union(named, also_dropped)
    return CIMultiDict([(name, value) for name, value in headers.items() if name.lower() not in dropped])


class Upstream:
    def __init__(self, url: URL, seconds: float) -> None:
        """`seconds` is the longest silence."""
        self._origin, self._seconds = str(url.origin()), seconds
        # Asked once. aiohttp's own `trust_env` asks for each request, and would add credentials from .netrc.
        proxies = {} if urllib.request.proxy_bypass(f"{url.host}:{url.port}") else urllib.request.getproxies()
        proxy = proxies.get(url.scheme) or proxies.get("all")
        self._proxy = proxy and (proxy if "://" in proxy else f"http://{proxy}")
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("User-Agent", "Accept", "Accept-Encoding", "Content-Type"),
            timeout=aiohttp.ClientTimeout(sock_connect=min(seconds, _CONNECT_SECONDS), sock_read=seconds),
        )

    async def close(self) -> None:
        await self._session.close()

    @contextlib.asynccontextmanager
    async def send(
        self, request: web.BaseRequest, headers: CIMultiDict[str], body: object, *, decodes: bool
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Leaving the block closes the request. Raises Failure, also for what goes wrong in reading the answer."""
        url, answer = URL(self._origin + request.rel_url.raw_path_qs, encoded=True), None
        try:
            async with self._session.request(
                request.method,
                url,
                headers=headers,
                data=body,
                allow_redirects=False,
                auto_decompress=decodes,
                proxy=self._proxy,
            ) as answer:
                yield answer
        except TimeoutError:
            raise Failure(504, f"the upstream {self._origin} was silent for {self._seconds:g} seconds") from None
        except aiohttp.ClientConnectorCertificateError:
            raise Failure(
                502, f"the certificate of {self._origin} is not trusted; SSL_CERT_FILE can name its authority"
            ) from None
        except aiohttp.ClientConnectorError as error:
            whom = "the proxy for the upstream" if self._proxy else "the upstream"
            raise Failure(502, f"{whom} {self._origin} cannot be reached: {error.os_error.strerror}") from None
        except aiohttp.ClientError as error:
            what = "broke off its answer" if answer else "gave no HTTP answer"
            raise Failure(502, f"the upstream {self._origin} {what} ({type(error).__name__})") from None


async def read_all(body: aiohttp.StreamReader, too_large: Failure) -> bytes:
    pieces, size = [], 0
    while piece := await body.readany():
        pieces.append(piece)
        if (size := size + len(piece)) > MAX_BODY:
            raise too_large
    return b"".join(pieces)
