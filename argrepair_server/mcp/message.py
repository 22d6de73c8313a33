"""One MCP message. A changed one is rebuilt from its members' own text, so the rest stays as it came."""

import contextlib
import json
from collections.abc import Callable, Mapping, Sequence

from msgspec import Raw

from ..core.syntax.values import Json
from ..rpc.messages import encode, error_response, response, split, text_of

CALL = "tools/call"
CANCELLED = "notifications/cancelled"
LISTEN = "subscriptions/listen"

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
"""In the `_meta` of every request of the era without `initialize`."""
CLIENT_KEY = "io.modelcontextprotocol/clientInfo"
SUBSCRIPTION_KEY = "io.modelcontextprotocol/subscriptionId"


class Message:
    headers: Mapping[str, str] | None = None
    """Those to pass on, if it came by HTTP."""
    status = 200
    """Of an answer that came by HTTP."""
    schema: Json = None
    """Of the tool that a call is for, since some arguments go into headers too."""
    is_repaired = False
    header_check: Callable[["Message", Json], None] | None = None
    """Compares a call with the headers that it came with, once its tool's schema is known. Raises ServerError."""

    def __init__(self, line: bytes, objects: dict[tuple[str, ...], dict[str, Raw]] | None = None) -> None:
        """`line` has its line end. It need not be JSON: then it has no members."""
        self.line = line
        self._objects = objects or {(): _members(line)}
        """The members of those that have been looked into, by place."""
        self.members = self._objects[()]
        self.method = self.string("method")
        self.id = bytes(self.members["id"]) if "id" in self.members else None

    @classmethod
    def of(cls, text: bytes) -> "Message":
        """Makes a message of one line. Text with a line break inside a string stays invalid."""
        text = text.strip()
        line = text.replace(b"\n", b" ").replace(b"\r", b" ")
        return cls(line + b"\n", None if line == text or _members(text) else {(): {}})

    @property
    def is_request(self) -> bool:
        return self.method is not None and self.id is not None

    @property
    def is_answer(self) -> bool:
        return self.id is not None and "method" not in self.members

    @property
    def is_utf8(self) -> bool:
        try:
            return self.line.isascii() or bool(self.line.decode())
        except UnicodeError:
            return False

    @property
    def version(self) -> str | None:
        """The protocol version in `_meta`, or None in the era with `initialize`."""
        return self.string("params", "_meta", VERSION_KEY)

    def raw(self, *where: str) -> Raw | None:
        return self._object(where[:-1]).get(where[-1])

    def string(self, *where: str) -> str | None:
        with contextlib.suppress(ValueError):
            return None if (raw := self.raw(*where)) is None else text_of(raw)
        return None

    def value(self, *where: str) -> Json:
        with contextlib.suppress(ValueError, RecursionError):
            return None if (raw := self.raw(*where)) is None else json.loads(bytes(raw))
        return None

    def key(self, *where: str) -> str:
        """Gives a key for an id or a token that is the same however each side spells it."""
        text = bytes(self.raw(*where) or b"")
        return text.decode() if text.isdigit() else repr(self.value(*where))

    def read_ahead(self) -> "Message":
        """Finds the params' members now, in a thread, since that may take long for a large message."""
        for key in ("_meta", "arguments"):
            self._object(("params", key))
        return self

    def check_headers(self, tool: Json) -> None:
        """Raises ServerError if this call came with headers that its arguments contradict."""
        if self.header_check and isinstance(tool, dict):
            self.header_check(self, tool.get("inputSchema"))

    def changed(self, where: Sequence[str], text: bytes) -> "Message":
        where = tuple(where)
        objects = {place: found for place, found in self._objects.items() if place[: len(where)] != where}
        for depth in reversed(range(len(where))):
            members = objects[where[:depth]] = {**self._object(where[:depth]), where[depth]: Raw(text)}
            text = b"{%b}" % b",".join(b"%b:%b" % (encode(key), raw) for key, raw in members.items())
        changed = Message(text + b"\n", objects)
        changed.headers, changed.status = self.headers, self.status
        return changed

    def extended(self, where: Sequence[str], *items: Json) -> "Message":
        """Gives a copy with more items in the array at `where`, if there is one."""
        array = bytes(self.raw(*where) or b"")
        if not (items and array.startswith(b"[")):
            return self
        return self.changed(where, b"[%b]" % b",".join(filter(None, (array[1:-1].strip(), *map(encode, items)))))

    def answer(self, result: Json) -> "Message":
        return Message(response(self.id or b"null", result) + b"\n")

    def error(self, code: int, text: str) -> "Message":
        return Message(error_response(self.id or b"null", code, text) + b"\n")

    def _object(self, where: tuple[str, ...]) -> dict[str, Raw]:
        if where not in self._objects:
            self._objects[where] = _members(self.raw(*where))
        return self._objects[where]


def _members(raw: bytes | Raw | None) -> dict[str, Raw]:
    """Splits a JSON object into its members. Anything else has none."""
    try:
        return {} if raw is None else split(raw)
    except ValueError:
        return {}
