"""One client, from its first byte to its last."""

import json
import time
from collections.abc import Callable
from typing import Protocol

from ..core.syntax.values import Json
from ..system.log import log_bug
from ..workspace.workspace import Workspace
from .framing import BadFrame, Framer
from .messages import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    NULL,
    PARSE_ERROR,
    Message,
    RpcError,
    early_id,
    error_response,
    read_message,
    response,
)
from .methods import Methods
from .outbox import MAX_BACKLOG, MAX_BACKLOG_FOR_NEWS, Outbox, read
from .params import Params

_MAX_JOINED = 64
_HUGE = 8 << 20


def _give_way() -> None:
    """Decoding, repairing and encoding a huge call each hold the GIL throughout.

    Between two of them it may go to a thread that drops it at once, so other clients would wait for all three.
    """
    time.sleep(0.02)


class Lsp(Protocol):
    """The editor's side of a connection, which this layer must not import."""

    def handle(self, message: dict[str, Json]) -> int | None:
        """Returns an exit status to end the connection. May raise RpcError."""

    def close(self) -> None: ...


class Connection:
    def __init__(
        self, workspace: Workspace, outbox: Outbox, open_lsp: "Callable[[Connection], Lsp]", *, disabled: bool
    ) -> None:
        self.workspace = workspace
        self._outbox = outbox
        self._open_lsp = open_lsp
        self._lsp: Lsp | None = None
        self._framer = Framer()
        self.methods = Methods(workspace, self._push, disabled=disabled)
        self._answers: list[bytes] = []
        self._status: int | None = None

    def serve(self, fd: int, already_read: bytes = b"") -> int:
        """Answer until the input or the output closes, or LSP's `exit`. Returns the exit status."""
        try:
            data = already_read or read(fd)
            while True:
                self._receive(data)
                if not data or self._status is not None or self._outbox.broken:
                    return self._status or 0
                data = read(fd)
        finally:
            self.methods.close()
            if self._lsp:
                self._lsp.close()

    def send(self, body: bytes) -> None:
        self._outbox.send(self._framer.frame(body))

    @property
    def is_editor(self) -> bool:
        return self._lsp is not None

    @property
    def is_behind(self) -> bool:
        """Whether the client has left so much unread that it should be sent no news."""
        return self._outbox.backlog > MAX_BACKLOG_FOR_NEWS

    def _push(self, body: bytes) -> None:
        if not self.is_behind:
            self.send(body)

    def _receive(self, data: bytes) -> None:
        for item in self._framer.feed(data):
            if answer := self._answer(item):
                self._answers.append(self._framer.frame(answer))
                if len(self._answers) >= _MAX_JOINED or len(answer) > 1 << 16:
                    self._flush()
            if self._status is not None:
                break
        self._flush()

    def _flush(self) -> None:
        if self._answers:
            self._outbox.send(b"".join(self._answers), patient=True)
            self._answers.clear()
        if self._outbox.backlog > MAX_BACKLOG:
            self._outbox.wait_for_room()

    def _answer(self, body: bytes | BadFrame) -> bytes | None:
        if isinstance(body, BadFrame):
            return error_response(early_id(body.head), INVALID_REQUEST if body.too_large else PARSE_ERROR, body.reason)
        id: bytes | None = NULL  # until the message is read
        try:
            message = read_message(body)
            id = message.id if message.method else None
            return self._dispatch(message, body)
        except RpcError as error:
            id, code, text = error.id or id, error.code, error.message
        except Exception as error:
            log_bug(error)
            id = early_id(body) if id == NULL else id
            code, text = INTERNAL_ERROR, f"argrepair failed on this request ({type(error).__name__}). See its log."
        return error_response(id, code, text) if id else None

    def _dispatch(self, message: Message, body: bytes) -> bytes | None:
        method = message.method
        if method is not None and (handler := self.methods.table.get(method)):
            if is_huge := len(body) > _HUGE:
                _give_way()
            result = handler(Params(message.params))
            if is_huge:
                _give_way()
            return None if message.id is None else response(message.id, result)
        if method is None and self._lsp is None:
            return None
        if method is not None and method.startswith(("repair/", "$/argrepair/")):
            known = ", ".join(name for name in self.methods.table if name.startswith("repair/"))
            raise RpcError(METHOD_NOT_FOUND, f"There is no method {method[:128]}. There are: {known}.")
        self._flush()
        try:
            plain = json.loads(body)
        except (RecursionError, ValueError):
            raise RpcError(INVALID_PARAMS, "params is past the limit on nesting or on a number's digits.") from None
        self._lsp = self._lsp or self._open_lsp(self)
        self._status = self._lsp.handle(plain)
        return None
