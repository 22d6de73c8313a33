"""The headers in which a request of the era without `initialize` repeats parts of its body."""

import base64
import contextlib
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal

from multidict import CIMultiDict, MultiMapping

from ...core.syntax.values import Json
from ..message import Message
from ..server import ServerError

SESSION = "Mcp-Session-Id"
VERSION = "MCP-Protocol-Version"
METHOD = "Mcp-Method"
NAME = "Mcp-Name"
HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")

_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_NAMED_BY |= dict.fromkeys(("tasks/get", "tasks/update", "tasks/cancel"), "taskId")
_WRAPPED = re.compile(r"=\?base64\?(.*)\?=")
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_MIRRORED_TYPES = ("string", "integer", "boolean")
_HEADER_MISMATCH = -32020


def add_mirrors(headers: CIMultiDict[str], message: Message, version: str) -> None:
    """Adds these headers. A client's own for arguments stay, for the server to check, unless those were repaired."""
    headers[VERSION] = wrapped(version)
    if message.method:
        headers[METHOD] = wrapped(message.method)
    if (name := _name_in(message)) is not None:
        headers[NAME] = wrapped(name)
    if message.headers is None or message.is_repaired:
        for header, where, _ in _mirrored(message.schema, ("params", "arguments")):
            headers.popall(header, None)
            if (text := _as_text(message.value(*where))) is not None:
                headers[header] = wrapped(text)


def mismatch(headers: Mapping[str, str], message: Message) -> str | None:
    """Names a header that the body contradicts. Whatever routed the request to us may have trusted it."""
    expected = {VERSION: message.version, METHOD: message.method, NAME: _name_in(message)}
    return next(
        (key for key, text in expected.items() if text is not None and text != _unwrapped(headers.get(key))), None
    )


def check_arguments(headers: MultiMapping[str], call: Message, schema: Json, *, may_lack: bool) -> None:
    """Compares each `Mcp-Param-*` header with its argument as written, so that no repair hides a mismatch.

    `may_lack` leaves a missing header to an HTTP server behind us, which may not want it. Raises ServerError.
    """
    for header, where, type in _mirrored(schema, ("params", "arguments")):
        item, sent = call.value(*where), headers.getall(header, [])
        is_needed = not may_lack and type in _MIRRORED_TYPES and _as_text(item) is not None
        if (is_needed and not sent) or not all(_agrees(_unwrapped(text), item) for text in sent):
            raise ServerError(f"{header} does not match the body", answer=mismatch_error(header, call))


def mismatch_error(header: str, message: Message) -> Message:
    return message.error(_HEADER_MISMATCH, f"argrepair: the {header} header does not match the body.")


def _agrees(text: str | None, item: Json) -> bool:
    if text is None:
        return False
    if type(item) in (int, float) and _NUMBER.fullmatch(text):
        return Decimal(text) == Decimal(str(item))
    return text == _as_text(item)


def _as_text(item: Json) -> str | None:
    """Gives an argument as a header has it, or None if it goes into no header."""
    if isinstance(item, bool):
        return str(item).lower()
    return str(item) if isinstance(item, str | int | float) else None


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


def _mirrored(schema: Json, where: tuple[str, ...]) -> Iterator[tuple[str, tuple[str, ...], Json]]:
    """Yields the header, the place and the type of each property that has a header."""
    properties = schema.get("properties") if isinstance(schema, dict) else None
    for key, part in properties.items() if isinstance(properties, dict) else ():
        token = part.get("x-mcp-header") if isinstance(part, dict) else None
        if isinstance(token, str) and HEADER_NAME.fullmatch(token):
            yield f"Mcp-Param-{token}", (*where, key), part.get("type")
        yield from _mirrored(part, (*where, key))
