"""The URLs and ports that the HTTP commands are given."""

import contextlib
import resource
import socket

from yarl import URL

from ..system.http.upstream import proxy_for
from . import UsageError


def read_url(flag: str, text: str) -> URL:
    try:
        url = URL(text)
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise UsageError(f"{flag} must be a URL that starts with http:// or https://")
    return url


def read_proxy(upstream: URL) -> URL | None:
    try:
        return proxy_for(upstream)
    except ValueError:
        raise UsageError(
            "the environment's proxy is not an http:// or https:// URL; NO_PROXY can exempt the upstream"
        ) from None


def listen(host: str, port: int, upstream: URL | None) -> socket.socket:
    if not host:  # which would mean every address
        raise UsageError("the host to listen on is empty")
    # Each stream takes two descriptors, and the usual soft limit is 1,024 or less.
    with contextlib.suppress(ValueError, OSError):
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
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
