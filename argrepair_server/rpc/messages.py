"""JSON-RPC envelopes. Params stay as text until a method reads them, so that nothing in them is lost on the way."""

import json
import re

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from ..core.cascade.base.result import Outcome, Result
from ..core.syntax.members import NotAnObject, members
from ..core.syntax.values import Json, dumps

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603

NULL = b"null"
_ID_STARTS = b'"-0123456789n'
_EARLY_ID = re.compile(
    rb'\s*\{(?:\s*"(?:jsonrpc|method)"\s*:\s*"[^"\\]*"\s*,)*\s*"id"\s*:\s*(0|-?[1-9]\d*|"[ !#-\[\]-~]*")\s*,'
)

_encode = msgspec.json.Encoder(decimal_format="number").encode
_split = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_text = msgspec.json.Decoder(str).decode


class RpcError(Exception):
    def __init__(self, code: int, message: str, id: bytes | None = None) -> None:
        """`id` is for a message that cannot be read, which is answered even if it has none."""
        super().__init__(message)
        self.code, self.message, self.id = code, message, id


class Message(msgspec.Struct, frozen=True):
    id: bytes | None
    """As it was written, and None in a notification."""
    method: str | None
    """None in a response."""
    params: Raw | None


def split(body: bytes | Raw) -> dict[str, Raw]:
    """An object's members. Raises NotAnObject, or another ValueError if it is not JSON."""
    try:
        return _split(body)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        # msgspec rejects lone surrogates, NaN and great depth, each of which deserves an answer of its own.
        return {key: Raw(text.encode()) for key, text in members(str(body, "utf-8-sig")).items()}


def text_of(raw: Raw) -> str | None:
    """The string that `raw` spells, or None if it is another type."""
    try:
        return _decode_text(raw)
    except msgspec.ValidationError:
        return None
    except msgspec.DecodeError:
        return value if isinstance(value := json.loads(bytes(raw)), str) else None


def read_message(body: bytes) -> Message:
    """Raises RpcError."""
    try:
        if not body.isascii():
            body.decode()
        found = split(body)
    except NotAnObject:
        raise RpcError(INVALID_REQUEST, "A message must be one JSON object. Batches are not supported.", NULL) from None
    except UnicodeError:
        raise RpcError(PARSE_ERROR, "The message is not valid UTF-8.", early_id(body)) from None
    except ValueError as error:
        raise RpcError(PARSE_ERROR, f"The message is not valid JSON: {error}.", early_id(body)) from None
    id = bytes(found["id"]) if "id" in found else None
    if id is not None and (id[0] not in _ID_STARTS or id.endswith(b"y")):
        raise RpcError(INVALID_REQUEST, "id must be a string or a number.", NULL)
    if "jsonrpc" not in found or text_of(found["jsonrpc"]) != "2.0":
        raise RpcError(INVALID_REQUEST, 'jsonrpc must be "2.0".', id or NULL)
    method = text_of(found["method"]) if "method" in found else None
    if method is None and ("method" in found or id is None or not found.keys() & {"result", "error"}):
        raise RpcError(INVALID_REQUEST, "method must be a string.", id or NULL)
    return Message(id, method, found.get("params"))


def early_id(head: bytes) -> bytes:
    """The id of a message that cannot be read whole, if it comes before the params."""
    match = _EARLY_ID.match(head, 0, 512)
    return match[1] if match else NULL


def encode(value: Json) -> bytes:
    """An Outcome stands for its result."""
    is_outcome = type(value) is Outcome
    try:
        return _encode(_spliced(value) if is_outcome else value)
    except UnicodeEncodeError:
        return dumps(value.result.to_dict() if is_outcome else value, ensure_ascii=True).encode()


def _spliced(outcome: Outcome) -> Result:
    """A long string that no step has touched goes out as the JSON that it came in."""
    result, long = outcome.result, outcome.long_string
    if long is None or result.arguments is None:
        return result
    arguments = {key: Raw(long.json) if item is long.value else item for key, item in result.arguments.items()}
    return replace(result, arguments=arguments)


def response(id: bytes, result: Json) -> bytes:
    return b'{"jsonrpc":"2.0","id":%b,"result":%b}' % (id, encode(result))


def error_response(id: bytes, code: int, message: str) -> bytes:
    return b'{"jsonrpc":"2.0","id":%b,"error":%b}' % (id, encode({"code": code, "message": message}))


def notification(method: str, params: Json) -> bytes:
    return encode({"jsonrpc": "2.0", "method": method, "params": params})
