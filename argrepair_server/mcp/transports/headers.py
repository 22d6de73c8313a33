"""The headers in which a request of the era without `initialize` repeats parts of its body."""

import base64
import contextlib
import re
from collections.abc import Iterator, Mapping

from multidict import CIMultiDict

from ...core.syntax.values import Json
from ..message import Message

SESSION = "Mcp-Session-Id"
VERSION = "MCP-Protocol-Version"
METHOD = "Mcp-Method"
NAME = "Mcp-Name"
HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")

_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_NAMED_BY |= dict.fromkeys(("tasks/get", "tasks/update", "tasks/cancel"), "taskId")
_WRAPPED = re.compile(r"=\?base64\?(.*)\?=")


def add_mirrors(headers: CIMultiDict[str], message: Message, version: str) -> None:
    """Adds these headers. A client's own for arguments stay, for the server to check, unless those were repaired."""
    headers[VERSION] = wrapped(version)
    if message.method:
        headers[METHOD] = wrapped(message.method)
    if (name := _name_in(message)) is not None:
        headers[NAME] = wrapped(name)
    if message.headers is None or message.is_repaired:
        for header, where in _mirrored(message.schema, ("params", "arguments")):
            headers.popall(header, None)
            item = message.value(*where)
            if isinstance(item, str | int | float):
                headers[header] = wrapped(str(item).lower() if isinstance(item, bool) else str(item))


def mismatch(headers: Mapping[str, str], message: Message) -> str | None:
    """Names a header that the body contradicts. Whatever routed the request to us may have trusted it."""
    expected = {VERSION: message.version, METHOD: message.method, NAME: _name_in(message)}
    return next(
        (key for key, text in expected.items() if text is not None and text != _unwrapped(headers.get(key))), None
    )


def wrapped(text: str) -> str:
    if text.isascii() and text.isprintable() and text == text.strip() and not _WRAPPED.fullmatch(text):
        return text
    return f"=?base64?{base64.b64encode(text.encode(errors='surrogatepass')).decode()}?="


def _unwrapped(text: str | None) -> str | None:
    if text and (found := _WRAPPED.fullmatch(text)):
        with contextlib.suppress(ValueError):
            return base64.b64decode(found[1], validate=True).decode()
        return None
    return text


def _name_in(message: Message) -> str | None:
    key = _NAMED_BY.get(message.method or "")
    return message.string("params", key) if key else None


def _mirrored(schema: Json, where: tuple[str, ...]) -> Iterator[tuple[str, tuple[str, ...]]]:
    properties = schema.get("properties") if isinstance(schema, dict) else None
    for key, part in properties.items() if isinstance(properties, dict) else ():
        token = part.get("x-mcp-header") if isinstance(part, dict) else None
        if isinstance(token, str) and HEADER_NAME.fullmatch(token):
            yield f"Mcp-Param-{token}", (*where, key)
        yield from _mirrored(part, (*where, key))
