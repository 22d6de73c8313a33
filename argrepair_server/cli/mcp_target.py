"""The MCP server that a command is given: by its own command, or by `--url` and `--header`."""

import argparse
import base64
import functools
import os
import re
from collections.abc import Mapping
from typing import Protocol

from ..mcp.names import MAX_NAME, ServerNaming, name_of_command, tidy
from ..mcp.server import OpenConnection
from ..mcp.transports.child import ChildServer, SharedChildServer
from . import UsageError

_VARIABLE = re.compile(r"\$\{([^}]*)\}")
_SET_BY_US = ("content-length", "content-type", "transfer-encoding", "accept", "mcp-session-id", "mcp-protocol-version")


class Target(Protocol):
    naming: ServerNaming

    def open(self, passed: Mapping[str, str], has_session: bool) -> OpenConnection:
        """For one client, who sent these headers."""

    def without_secrets(self, text: str) -> str: ...

    async def close(self) -> None: ...


def read_target(options: argparse.Namespace) -> Target:
    if options.name is not None and not (options.name and options.name == tidy(options.name)):
        raise UsageError(f"--name must be 1 to {MAX_NAME} printable characters, with no space at either end")
    if options.url is None and options.header:
        raise UsageError("--header goes with --url; a server's command gets its credentials from the environment")
    return _Command(options) if options.url is None else _Url(options)


class _Command:
    def __init__(self, options: argparse.Namespace) -> None:
        self._command = options.server
        self.naming = ServerNaming(options.name, name_of_command(options.server))

    def open(self, passed: Mapping[str, str], has_session: bool) -> OpenConnection:
        return functools.partial(ChildServer if has_session else SharedChildServer, self._command)

    def without_secrets(self, text: str) -> str:
        return text

    async def close(self) -> None:
        pass


class _Url:
    """It imports aiohttp, which a proxy on stdio alone never needs."""

    def __init__(self, options: argparse.Namespace) -> None:
        from yarl import URL

        from ..mcp.transports.endpoint import Endpoint
        from .addresses import read_proxy, read_url

        url, headers = read_url("--url", options.url), dict(map(_read_header, options.header))
        if re.fullmatch("[!-~]+", options.url):  # a signed URL must go out as it was written
            url = URL(options.url, encoded=True)
        if url.user or url.password:
            if "authorization" in headers:
                raise UsageError("give credentials in --url or in an Authorization header, not both")
            pair = f"{url.user or ''}:{url.password or ''}".encode()
            headers["authorization"] = f"Basic {base64.b64encode(pair).decode()}"
        secrets = {*url.query.values(), url.raw_query_string, url.password or "", *" ".join(headers.values()).split()}
        self._secrets = sorted((secret for secret in secrets if len(secret) > 3), key=len, reverse=True)
        self.naming = ServerNaming(options.name, tidy(url.host or ""))
        self._endpoint = Endpoint(url.with_user(None), headers, read_proxy(url))

    def open(self, passed: Mapping[str, str], has_session: bool) -> OpenConnection:
        from ..mcp.transports.remote import RemoteServer

        return functools.partial(RemoteServer, self._endpoint, passed)

    def without_secrets(self, text: str) -> str:
        """A server's error may quote what it was sent."""
        return functools.reduce(lambda text, secret: text.replace(secret, "…"), self._secrets, text)

    async def close(self) -> None:
        await self._endpoint.close()


def _read_header(text: str) -> tuple[str, str]:
    """No error quotes `text`, since even what stands for its name may be a secret."""
    from ..mcp.transports.headers import HEADER_NAME

    def variable(found: re.Match[str]) -> str:
        if not re.fullmatch(r"[A-Za-z_]\w*", found[1]):
            raise UsageError("--header: only the name of a variable may stand in ${...}")
        if not os.environ.get(found[1], "").strip():
            raise UsageError(f"--header: the environment variable {found[1]} is not set, or is empty")
        return os.environ[found[1]].strip()

    name, colon, value = text.partition(":")
    if not (colon and HEADER_NAME.fullmatch(name := name.strip().lower())):
        raise UsageError("--header must be a name, a colon and a value, as in 'Authorization: Bearer ${TOKEN}'")
    if name in _SET_BY_US:
        raise UsageError(f"--header cannot set {name}, which belongs to the protocol")
    if not (value := _VARIABLE.sub(variable, value).strip()).isprintable():
        raise UsageError("--header: a value holds a line break or another control character")
    return name, value
