"""What a request must pass before anything is sent upstream."""

import ipaddress
import sys
import zlib

from aiohttp import web
from yarl import URL

from .upstream import MAX_BODY, Failure, read_all

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def check_is_local(request: web.BaseRequest) -> None:
    """A web page can reach a port on loopback, by its address or by rebinding its own name to it."""
    host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
    for header, url in (("Host", f"http://{host}"), ("Origin", origin)):
        try:
            is_local = url is None or is_loopback(URL(url).host)
        except ValueError:
            is_local = False
        if not is_local:
            raise Failure(403, f"this gateway is on loopback, and takes no request with another {header}")


async def read_body(request: web.BaseRequest) -> tuple[bytes, bytes]:
    """As it came, and decompressed."""
    too_large = Failure(413, f"the request is over the limit of {MAX_BODY >> 20} MiB")
    if (request.content_length or 0) > MAX_BODY:
        raise too_large
    sent = await read_all(request.content, too_large)
    encoding = request.headers.get("Content-Encoding", "identity").strip().lower()
    if encoding == "identity":
        return sent, sent
    if encoding not in ("gzip", "deflate", "zstd"):
        raise Failure(415, "the request's Content-Encoding must be gzip, deflate or zstd")
    decoder = zstd.ZstdDecompressor() if encoding == "zstd" else zlib.decompressobj(zlib.MAX_WBITS | 32)
    try:
        body = decoder.decompress(sent, MAX_BODY + 1)
    except (zlib.error, zstd.ZstdError):
        raise Failure(400, f"the request is not valid {encoding}") from None
    if len(body) > MAX_BODY:
        raise too_large
    if not decoder.eof or decoder.unused_data:
        raise Failure(400, f"the request is not one whole {encoding} stream")
    return sent, body
