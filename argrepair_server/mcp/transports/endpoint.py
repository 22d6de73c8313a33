"""The URL of a remote server, and what its HTTP errors mean."""

import contextlib
import functools
import re
from collections.abc import Mapping

from aiohttp import ClientResponse
from multidict import CIMultiDict
from yarl import URL

from ...rpc.messages import METHOD_NOT_FOUND
from ...system.http.upstream import Upstream
from ...version import __version__
from ..message import Message
from ..server import ServerError, TurnedAway

_FOR_THE_CLIENT = ("WWW-Authenticate", "Retry-After")
_ABOUT_THE_SESSION = re.compile(rb"session|not initiali[sz]ed", re.IGNORECASE)
_ADVICE = "as in --header 'Authorization: Bearer ${TOKEN}'. argrepair cannot sign in with OAuth"


class Endpoint:
    """A remote server's URL and connections, which all its sessions share."""

    def __init__(self, url: URL, headers: Mapping[str, str], proxy: URL | None) -> None:
        self._url, self._headers, self._target = url, headers, url.raw_path_qs
        self._proxy = proxy
        self.name = f"the server {url.origin()}"

    @functools.cached_property
    def _upstream(self) -> Upstream:
        """The connections, made on first use since they need a running event loop."""
        return Upstream(self._url, self._proxy, None)

    async def close(self) -> None:
        await self._upstream.close()

    def send(
        self, method: str, headers: CIMultiDict[str], body: bytes | None = None
    ) -> contextlib.AbstractAsyncContextManager[ClientResponse]:
        """Sends a request, after adding our own headers to `headers`. Raises Failure."""
        headers["Accept"] = "text/event-stream" if method == "GET" else "application/json, text/event-stream"
        if body is not None:
            headers["Content-Type"] = "application/json"
        headers.setdefault("User-Agent", f"argrepair/{__version__}")
        headers.update(self._headers)
        return self._upstream.send(method, self._target, headers, body, decodes=True)

    def error(self, response: ClientResponse) -> ServerError:
        """Explains a status that comes without a JSON-RPC error. The body is not quoted: it may echo a header."""
        status = response.status
        if status in (307, 308) and self._follow(response.headers.get("Location", "")):
            return TurnedAway(f"{self.name} has moved the endpoint")
        if status in (401, 403) and (self._headers or "Authorization" in response.request_info.headers):
            text = f"refused the credentials (HTTP {status}). Check that they are current, and given {_ADVICE}"
        elif status in (401, 403):
            text = f"wants credentials (HTTP {status}). Give them {_ADVICE}"
        elif status in (404, 405):
            text = f"has no Streamable HTTP endpoint at that path (HTTP {status}). Check --url: it often ends in /mcp"
        elif 300 <= status < 400:
            text = f"redirects elsewhere (HTTP {status}). Give --url the final address"
        else:
            text = f"answered with HTTP {status} and no MCP answer"
        status = status if status >= 400 else 200
        return ServerError(f"{self.name} {text}", status=status, headers=for_the_client(response))

    def _follow(self, location: str) -> bool:
        """Follows a redirect within the origin alone, such as from /mcp to /mcp/, since the credentials go along."""
        with contextlib.suppress(ValueError):
            url = self._url.join(URL(location))
            if location and url.origin() == self._url.origin():
                self._target = url.raw_path_qs
                return True
        return False


def for_the_client(response: ClientResponse) -> dict[str, str]:
    return {name: ", ".join(response.headers.getall(name)) for name in _FOR_THE_CLIENT if name in response.headers}


def is_forgotten(status: int, body: Message) -> bool:
    """Whether this answer to a session's request says that the session is unknown."""
    if status == 400:  # the protocol asks for 404, but the reference server and those copied from it say this
        is_from_the_transport = body.value("error", "code") in (None, -32000, -32001) or body.id in (None, b"null")
        return is_from_the_transport and bool(_ABOUT_THE_SESSION.search(body.line))
    return status == 404 and body.value("error", "code") != METHOD_NOT_FOUND
