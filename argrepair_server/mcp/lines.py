"""MCP's messages, one a line. A changed one is rebuilt from its members' own text, so the rest stays as it came."""

import json
from collections.abc import Mapping

from msgspec import Raw

from ..rpc.messages import encode, split, text_of
from ..syntax.values import Json

Members = dict[str, Raw]

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
"""In the `_meta` of every request of the era without `initialize`."""


def members_of(raw: bytes | Raw | None) -> Members:
    """Empty for anything but a JSON object."""
    try:
        return {} if raw is None else split(raw)
    except ValueError:
        return {}


def string(members: Members, key: str) -> str | None:
    try:
        return text_of(members[key]) if key in members else None
    except ValueError:
        return None


def value(raw: Raw | None) -> Json:
    try:
        return None if raw is None else json.loads(bytes(raw))
    except (ValueError, RecursionError):
        return None


def id_key(raw: Raw | None) -> str:
    """The same for an id however each side spells it."""
    return repr(value(raw))


def join(members: Mapping[str, Raw | bytes]) -> bytes:
    return b"{%b}" % b",".join(b"%b:%b" % (encode(key), bytes(raw)) for key, raw in members.items())
