"""Keeping one editor's diagnostics up to date, off the request path."""

import os
import threading
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from ..rpc.connection import Connection
from ..version import __version__
from ..workspace.log import log_bug
from .diagnostics import collect

_PAUSE = 0.1
"""The first change goes out at once, and a flood at most this often."""


def _linked_folders(server: LanguageServer) -> list[tuple[str, str]]:
    """The real URI and the editor's, for each folder that it reaches through a symbolic link."""
    uris = [*server.workspace.folders, server.workspace.root_uri]
    paths = [Path(path) for uri in uris if uri and (path := to_fs_path(uri)) and os.path.isabs(path)]
    pairs = [(Path(os.path.realpath(folder)), folder) for path in paths for folder in (path, *path.parents)]
    return [(f"{real.as_uri()}/", f"{seen.as_uri()}/") for real, seen in pairs if real != seen]


class Publisher:
    def __init__(self, server: LanguageServer, connection: Connection) -> None:
        self._server = server
        self._connection = connection
        self._shown: dict[str, list[types.Diagnostic]] = {}
        self._warned_of: frozenset[str] = frozenset()
        encoding = server.server_capabilities.position_encoding
        self._encoding = str(getattr(encoding, "value", encoding or "utf-16"))
        self._links = _linked_folders(server)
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
            current: dict[str, list[types.Diagnostic]] = {}
            for uri, diagnostics in collect(self._connection.workspace, self._encoding).items():
                current.setdefault(self._as_the_editor_knows(uri), []).extend(diagnostics)
            for uri in {**self._shown, **current}:
                if (diagnostics := current.get(uri, [])) != self._shown.get(uri, []):
                    self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics))
            self._shown = current
            self._warn_of_other_versions()
        except Exception as error:
            log_bug(error)

    def _as_the_editor_knows(self, uri: str) -> str:
        return next((seen + uri.removeprefix(real) for real, seen in self._links if uri.startswith(real)), uri)

    def _warn_of_other_versions(self) -> None:
        versions = self._connection.workspace.other_versions
        for version in sorted(versions - self._warned_of):
            message = (
                f"argrepair {version} also serves this workspace, and this editor uses {__version__}. Refusals "
                "from the agents that use it are not shown here. Install the same version for both."
            )
            self._server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, message))
        self._warned_of |= versions
