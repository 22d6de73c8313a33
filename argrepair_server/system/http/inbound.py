"""What a request must pass before anything is sent upstream."""

import asyncio
import functools
import ipaddress
import sys
import zlib

from aiohttp import web
from yarl import URL

from .failure import Failure, too_large
from .limits import MAX_BODY, read_all

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


@functools.lru_cache(16)
def _is_local(text: str, also: frozenset[str]) -> bool:
    try:
        url = URL(text)
    except ValueError:
        return False
    return is_loopback(url.host) or url.host in also or f"{url.scheme}:" in also


def check_is_local(request: web.BaseRequest, also: frozenset[str] = frozenset(), advice: str = "") -> None:
    """Refuse what may come from a web page, which can reach loopback by its address or by rebinding its own name.

    `also` has further names of hosts to take, and schemes of origins with their colon.
    """
    for header, scheme in (("Host", "//"), ("Origin", "")):
        if header in request.headers and not _is_local(scheme + request.headers[header], also):
            raise Failure(403, f"it is on loopback, and takes no request with another {header}{advice}")


def invite_body(request: web.BaseRequest) -> None:
    """Answer `Expect: 100-continue`, for which a client may wait before it sends its body."""
    if request.transport and request.headers.get("Expect", "").lower() == "100-continue":
        request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")


async def read_body(request: web.BaseRequest) -> bytes:
    """Read the body without decoding it."""
    if (request.content_length or 0) <= MAX_BODY:
        invite_body(request)
        if (sent := await read_all(request.content)) is not None:
            return sent
    raise too_large(413, "the request", MAX_BODY)


async def decoded(request: web.BaseRequest, sent: bytes) -> bytes:
    encoding = request.headers.get("Content-Encoding", "").strip().lower()
    # A small body may unpack to a large one, so none is unpacked on the loop.
    return sent if encoding in ("", "identity") else await asyncio.to_thread(_decompress, sent, encoding)


def _decompress(sent: bytes, encoding: str) -> bytes:
    if encoding not in ("gzip", "deflate", "zstd"):
        raise Failure(415, "the request's Content-Encoding must be gzip, deflate or zstd")
    decoder = zstd.ZstdDecompressor() if encoding == "zstd" else zlib.decompressobj(zlib.MAX_WBITS | 32)
    try:
        body = decoder.decompress(sent, MAX_BODY + 1)
    except (zlib.error, zstd.ZstdError):
        raise Failure(400, f"the request is not valid {encoding}") from None
    if len(body) > MAX_BODY:
        raise too_large(413, "the request", MAX_BODY)
    if not decoder.eof or decoder.unused_data:
        raise Failure(400, f"the request is not one whole {encoding} stream")
    return body
