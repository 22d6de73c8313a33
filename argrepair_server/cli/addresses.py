"""The URLs, ports and limits that the HTTP commands are given."""

import argparse
import math
import socket
import urllib.request

from yarl import URL

from . import UsageError


def read_url(flag: str, text: str) -> URL:
    try:
        url = URL(text)
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise UsageError(f"{flag} must be a URL that starts with http:// or https://")
    return url


def read_upstream(text: str) -> URL:
    upstream = read_url("--upstream", text)
    if upstream.user or upstream.password or upstream.query_string:
        raise UsageError("--upstream takes no credentials and no query: the agent sends its own")
    return upstream


def check_limits(options: argparse.Namespace) -> None:
    if options.retries < 0:
        raise UsageError("--retries must be 0 or more")
    if not 0 < options.timeout < math.inf:
        raise UsageError("--timeout must be a number of seconds above 0")


def read_proxy(url: URL) -> URL | None:
    """The environment's proxy for a URL.

    aiohttp's own `trust_env` would look again for each request, and add credentials from .netrc.
    """
    proxies = {} if urllib.request.proxy_bypass(f"{url.host}:{url.port}") else urllib.request.getproxies()
    if not (text := proxies.get(url.scheme) or proxies.get("all")):
        return None
    try:
        return read_url("the proxy", text if "://" in text else f"http://{text}")
    except UsageError:
        raise UsageError(
            "the environment's proxy is not an http:// or https:// URL; NO_PROXY can exempt the upstream"
        ) from None


def listen(host: str, port: int, upstream: URL | None) -> socket.socket:
    if not host:  # which would mean every address
        raise UsageError("the host to listen on is empty")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        raise UsageError(f"cannot listen on {host} port {port}: {getattr(error, 'strerror', None) or error}") from None
    bound, port = listener.getsockname()[:2]
    own_names = (bound, "localhost", "127.0.0.1") if bound in ("127.0.0.1", "0.0.0.0") else (bound, host)
    if upstream and upstream.port == port and upstream.host in own_names:
        listener.close()
        raise UsageError("the upstream is argrepair's own address")
    return listener
