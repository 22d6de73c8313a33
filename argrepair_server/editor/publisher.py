"""Keeping one editor's diagnostics up to date, off the request path."""

import threading
from concurrent.futures import Future

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from ..rpc import build
from ..rpc.connection import Connection
from ..system.log import log_bug
from .diagnostics import collect
from .documents import Editor
from .source.arrivals import all_wanted

_PAUSE = 0.1
"""The first change goes out at once, and a flood at most this often. The editor's own edits do not wait."""


class Publisher:
    def __init__(self, server: LanguageServer, connection: Connection, editor: Editor) -> None:
        self._server = server
        self._connection = connection
        self._editor = editor
        self._shown: dict[str, list[types.Diagnostic]] = {}
        self._versions: dict[str, int] = {}
        self._warned_of: frozenset[str] = frozenset()
        self._counted = connection.workspace.counters.saves
        self._lens_refresh: Future[None] | None = None
        self._changed = threading.Event()
        self._hurry = threading.Event()
        self._is_closed = False
        connection.workspace.feed.watchers.add(self._changed.set)
        self._changed.set()
        self._thread = threading.Thread(target=self._run, name="diagnostics", daemon=True)
        self._thread.start()

    def hurry(self) -> None:
        self._changed.set()
        self._hurry.set()

    def close(self) -> None:
        """Send what is still due, and stop."""
        self._connection.workspace.feed.watchers.discard(self._changed.set)
        self._is_closed = True
        self.hurry()
        self._thread.join()

    def _run(self) -> None:
        while self._changed.wait():
            self._hurry.clear()
            # An editor that is behind gets the then current set once it has caught up.
            is_behind = self._connection.is_behind
            if not is_behind:
                self._changed.clear()
            is_last = self._is_closed
            try:
                if not is_behind:
                    self._publish()
                    self._warn_of_other_versions()
                    self._refresh_lenses()
            except Exception as error:
                log_bug(error)
            if is_last:
                return
            self._hurry.wait(_PAUSE)

    def _publish(self) -> None:
        editor = self._editor
        before = dict(editor.versions)
        is_placed = editor.search.ask(all_wanted(editor))
        ours = {editor.uri_of(path) for path in editor.view.picture().texts}
        current: dict[str, list[types.Diagnostic]] = {}
        for uri, diagnostic, _ in collect(editor):
            current.setdefault(uri, []).append(diagnostic)
        if is_placed:
            ours |= {*current, *self._shown}
        versions = {uri: version for uri, version in before.items() if uri in ours}
        for uri in {**self._shown, **current, **versions}:
            diagnostics, version = current.get(uri, []), versions.get(uri)
            # An edit is always answered, so that the editor need not guess where the old diagnostics have moved.
            if diagnostics != self._shown.get(uri, []) or version not in (None, self._versions.get(uri)):
                params = types.PublishDiagnosticsParams(uri, diagnostics, version)
                self._server.text_document_publish_diagnostics(params)
        self._shown, self._versions = current, versions

    def _warn_of_other_versions(self) -> None:
        versions = self._connection.workspace.other_versions
        for version in sorted(versions - self._warned_of):
            message = (
                f"argrepair {version} also serves this workspace, and this editor uses {build.running()}. Refusals "
                "from the agents that use it are not shown here. Install the same code for both, and restart "
                "whichever was started before that."
            )
            self._server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, message))
        self._warned_of |= versions

    def _refresh_lenses(self) -> None:
        saves, is_waiting = (
            self._connection.workspace.counters.saves,
            self._lens_refresh and not self._lens_refresh.done(),
        )
        if saves != self._counted and not is_waiting and self._editor.can.refreshes_lenses:
            self._counted = saves
            self._lens_refresh = self._server.workspace_code_lens_refresh(None)
