"""Keeping one editor's diagnostics up to date, off the request path."""

import threading

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from ..rpc.connection import Connection
from ..workspace.log import log_bug
from .diagnostics import collect

_PAUSE = 0.1
"""The first change goes out at once, and a flood at most this often."""


class Publisher:
    def __init__(self, server: LanguageServer, connection: Connection) -> None:
        self._server = server
        self._connection = connection
        self._shown: dict[str, list[types.Diagnostic]] = {}
        self._changed = threading.Event()
        self._closed = threading.Event()
        connection.workspace.feed.watchers.add(self._changed.set)
        self._changed.set()
        self._thread = threading.Thread(target=self._run, name="diagnostics", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Send what is still due, and stop."""
        self._connection.workspace.feed.watchers.discard(self._changed.set)
        self._closed.set()
        self._changed.set()
        self._thread.join()

    def _run(self) -> None:
        while self._changed.wait():
            # An editor that is behind gets the then current set once it has caught up.
            is_behind = self._connection.is_behind
            if not is_behind:
                self._changed.clear()
            is_last = self._closed.is_set()
            if not is_behind:
                self._publish()
            if is_last:
                return
            self._closed.wait(_PAUSE)

    def _publish(self) -> None:
        try:
            current = collect(self._connection.workspace)
            for uri in {**self._shown, **current}:
                if (diagnostics := current.get(uri, [])) != self._shown.get(uri, []):
                    self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics))
            self._shown = current
        except Exception as error:
            log_bug(error)
