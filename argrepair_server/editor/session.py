"""The LSP lifecycle of one connection. pygls runs the handlers; the framing and the process are not its own."""

import logging
from enum import Enum
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import default_converter

from ..core.syntax.values import Json
from ..rpc.connection import Connection
from ..rpc.messages import INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND, RpcError
from ..system.log import log_bug
from ..version import __version__
from ..workspace.view import View
from .client.capabilities import Capabilities
from .documents import Editor
from .features import Features
from .publisher import Publisher

# pygls logs whole messages, and to standard error unless it has a handler.
logging.getLogger("pygls").addHandler(logging.NullHandler())
logging.getLogger("pygls").propagate = False


class _Server(LanguageServer):
    def report_server_error(self, error: Exception, source: object) -> None:
        if not isinstance(error, JsonRpcException) or error.code != METHOD_NOT_FOUND:
            log_bug(error)


class _Writer:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def write(self, data: bytes) -> None:
        self._connection.send(data)

    def close(self) -> None:
        """The connection outlives pygls's view of it."""


class Session:
    _editor: Editor
    _can: Capabilities

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        # Full sync: pygls misplaces incremental edits after U+2028.
        self._server = _Server(
            "argrepair", __version__, types.TextDocumentSyncKind.Full, converter_factory=_tolerant_converter
        )
        self._server.protocol.set_writer(_Writer(connection), include_headers=False)
        self._features = Features(self._server, lambda: self._editor)
        self._publisher: Publisher | None = None
        self._shut_down = False

    def handle(self, message: dict[str, Json]) -> int | None:
        method = message.get("method")
        if method == types.EXIT:  # pygls would end the process, which may have other clients
            return 0 if self._shut_down else 1
        if method is not None:
            self._check_order(method, "id" in message)
        protocol, sent = self._server.protocol, message.get("params") or {}
        if method == types.SHUTDOWN:
            message.pop("params", None)
        elif method == types.INITIALIZE and isinstance(message.get("params"), dict):
            message["params"] = _essentials(message["params"])
            self._can = Capabilities(sent.get("capabilities"))
            self._features.declare_for(self._can)
        elif method == types.INITIALIZED:
            message["params"] = {}
        try:
            structured = protocol.structure_message(message)
        except JsonRpcException:
            raise RpcError(INVALID_PARAMS, f"The params of {method} are not what LSP specifies.") from None
        if method == types.SHUTDOWN:
            self._shut_down = True
            self.close()
        protocol.handle_message(structured)
        if method == types.INITIALIZE and hasattr(protocol, "server_capabilities"):
            self._start()
        elif self._publisher and not self._shut_down and str(method).startswith("textDocument/did"):
            self._publisher.hurry()
        return None

    def _start(self) -> None:
        server, view = self._server, View(self._connection.workspace)
        encoding = server.server_capabilities.position_encoding
        folders = [*server.workspace.folders, server.workspace.root_uri]
        self._editor = Editor(view, folders, str(getattr(encoding, "value", encoding or "utf-16")), self._can)
        self._connection.methods.scope = view
        self._publisher = Publisher(server, self._connection, self._editor)

    def _check_order(self, method: str, is_request: bool) -> None:
        if method not in types.METHOD_TO_TYPES or is_request != (types.METHOD_TO_TYPES[method][1] is not None):
            raise RpcError(
                METHOD_NOT_FOUND, f"There is no {'request' if is_request else 'notification'} {method[:128]}."
            )
        if self._shut_down:
            raise RpcError(INVALID_REQUEST, "The editor has sent shutdown.")
        if self._publisher is None and method != types.INITIALIZE:
            raise RpcError(types.ErrorCodes.ServerNotInitialized.value, "Send initialize first.")
        if self._publisher is not None and method == types.INITIALIZE:
            raise RpcError(INVALID_REQUEST, "initialize may be sent only once.")

    def close(self) -> None:
        if self._publisher:
            self._publisher.close()
            self._editor.search.close()


def _tolerant_converter() -> Any:
    """Makes a converter that keeps a value which an enum lacks. LSP says to pass over those, but lsprotocol fails."""

    def member(value: Json, kind: type[Enum]) -> Json:
        return next((known for known in kind if known.value == value), value)

    converter = default_converter()  # type: ignore[no-untyped-call]
    for kind in vars(types).values():
        if isinstance(kind, type) and issubclass(kind, Enum):
            converter.register_structure_hook(kind, member)
    return converter


def _essentials(params: dict[str, Json]) -> dict[str, Json]:
    """What pygls needs of `initialize`. `Capabilities` reads the rest."""
    general = params["capabilities"].get("general") if isinstance(params.get("capabilities"), dict) else None
    encodings = general.get("positionEncodings") if isinstance(general, dict) else None
    kept: dict[str, Json] = {
        key: params[key] for key in ("processId", "rootUri", "rootPath", "workspaceFolders") if key in params
    }
    return {**kept, "capabilities": {"general": {"positionEncodings": encodings}}}
