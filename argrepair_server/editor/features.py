"""The editor's requests and notifications, and who answers each."""

from collections.abc import Callable
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from .client.capabilities import Capabilities
from .client.fixes import APPLY_FIX, Fixes, needs_command
from .completion import complete
from .documents import Editor, path_of
from .hover import hover
from .structure import lenses, symbols


def _did_open(editor: Editor, params: types.DidOpenTextDocumentParams) -> None:
    editor.set_text(params.text_document.uri, params.text_document.text, params.text_document.version)


def _did_change(editor: Editor, params: types.DidChangeTextDocumentParams) -> None:
    for change in params.content_changes[-1:]:
        if isinstance(change, types.TextDocumentContentChangeWholeDocument):
            editor.set_text(params.text_document.uri, change.text, params.text_document.version)


def _did_close(editor: Editor, params: types.DidCloseTextDocumentParams) -> None:
    editor.set_text(params.text_document.uri, None)


def _did_save(editor: Editor, params: types.DidSaveTextDocumentParams) -> None:
    if path := path_of(params.text_document.uri):
        editor.view.workspace.search(saved=path.name)
        editor.view.workspace.refresh()
        editor.search.saved()


_FEATURES: dict[str, tuple[Callable[[Editor, Any], Any], Any]] = {
    types.TEXT_DOCUMENT_DID_OPEN: (_did_open, None),
    types.TEXT_DOCUMENT_DID_CHANGE: (_did_change, None),
    types.TEXT_DOCUMENT_DID_CLOSE: (_did_close, None),
    types.TEXT_DOCUMENT_DID_SAVE: (_did_save, None),
    types.TEXT_DOCUMENT_HOVER: (hover, None),
    types.TEXT_DOCUMENT_COMPLETION: (complete, types.CompletionOptions(trigger_characters=['"'])),
    types.TEXT_DOCUMENT_DOCUMENT_SYMBOL: (symbols, None),
    types.TEXT_DOCUMENT_CODE_LENS: (lenses, None),
}


class Features:
    def __init__(self, server: LanguageServer, editor: Callable[[], Editor]) -> None:
        """`editor` is asked each time, since it exists only after `initialize`."""
        self._server, self._editor, self._fixes = server, editor, Fixes(server)
        fixes = (self._fixes.offer, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
        for method, (answer, options) in {**_FEATURES, types.TEXT_DOCUMENT_CODE_ACTION: fixes}.items():
            server.feature(method, options)(self._bound(answer))

    def declare_for(self, can: Capabilities) -> None:
        """Before `initialize` is answered."""
        manager = self._server.protocol.fm
        if not can.action_literals:  # it then takes only true or false
            manager.feature_options.pop(types.TEXT_DOCUMENT_CODE_ACTION, None)
        if needs_command(can) and APPLY_FIX not in manager.commands:
            self._server.command(APPLY_FIX)(self._bound(self._fixes.apply))

    def _bound(self, answer: Callable[[Editor, Any], Any]) -> Callable[[Any], Any]:
        return lambda params: answer(self._editor(), params)
