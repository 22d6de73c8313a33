"""Quick fixes for an editor that takes only commands, or cannot create a file."""

import contextlib
import itertools

from cachetools import FIFOCache
from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer

from ...system.environment import SETTINGS_FILE
from ..actions import code_actions
from ..documents import Editor
from .capabilities import Capabilities

APPLY_FIX = "argrepair.applyFix"
_MAX_OFFERED = 256


def needs_command(can: Capabilities) -> bool:
    """It is declared only then, since VS Code fails if two folders' servers declare one command."""
    return can.applies_edits and not (can.action_literals and can.creates_files)


class Fixes:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._numbers = itertools.count()
        self._offered: FIFOCache[int, types.CodeAction] = FIFOCache(_MAX_OFFERED)

    def offer(self, editor: Editor, params: types.CodeActionParams) -> list[types.CodeAction | types.Command]:
        can, offers = editor.can, list[types.CodeAction | types.Command]()
        for action in code_actions(editor, params):
            if can.action_literals and (can.creates_files or not (action.edit and action.edit.document_changes)):
                offers.append(action)
            elif can.applies_edits:
                self._offered[number := next(self._numbers)] = action
                command = types.Command(action.title, APPLY_FIX, arguments=[number])
                literal = types.CodeAction(action.title, action.kind, action.diagnostics, command=command)
                offers.append(literal if can.action_literals else command)
        return offers

    def apply(self, editor: Editor, number: object) -> None:
        action = self._offered.pop(number, None) if isinstance(number, int) else None
        if action is None or (edit := action.edit) is None:
            raise JsonRpcInvalidParams("That fix is no longer offered. Ask for the quick fixes again.")
        if edit.document_changes and not editor.can.creates_files:
            try:
                with contextlib.suppress(FileExistsError):
                    editor.view.settings_path.touch(exist_ok=False)
            except OSError as error:
                raise JsonRpcInvalidParams(f"{SETTINGS_FILE} cannot be created: {error.strerror}.") from None
            edit = _without_creation(edit)
        self._server.workspace_apply_edit(types.ApplyWorkspaceEditParams(edit, action.title))


def _without_creation(edit: types.WorkspaceEdit) -> types.WorkspaceEdit:
    changes = (change for change in edit.document_changes or () if isinstance(change, types.TextDocumentEdit))
    return types.WorkspaceEdit(
        {
            change.text_document.uri: [item for item in change.edits if isinstance(item, types.TextEdit)]
            for change in changes
        }
    )
