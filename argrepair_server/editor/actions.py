"""Quick fixes: those of the lints, and those that a live refusal suggests."""

from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types

from ..core.lint.finding import Edit
from ..core.policy.entry import label
from ..core.schema.places import where_is_object
from ..core.syntax import edits
from ..telemetry import remedies
from ..telemetry.feed import ProblemTally
from ..workspace.files.document import DocumentError, is_blank, read_document
from ..workspace.files.source import FileFinding
from .diagnostics import collect
from .documents import Editor

_MAX_ACTIONS = 30


def code_actions(editor: Editor, params: types.CodeActionParams) -> list[types.CodeAction]:
    if params.context.only and not {"", types.CodeActionKind.QuickFix.value} & {
        getattr(kind, "value", kind) for kind in params.context.only
    }:
        return []
    uri, asked = editor.known_as(params.text_document.uri), params.range
    # In a source file the editor moves our diagnostics as the author types, so it knows better than we where they are.
    named = [(item.code, item.message.rpartition(" (")[0]) for item in params.context.diagnostics]
    actions: dict[object, types.CodeAction] = {}
    for shown_uri, diagnostic, cause in collect(editor):
        is_here = diagnostic.range.start.line <= asked.end.line and asked.start.line <= diagnostic.range.end.line
        if isinstance(cause, FileFinding):
            is_here = diagnostic.range.start <= asked.end and asked.start <= diagnostic.range.end
            offers = _of_finding(editor, cause) if shown_uri == uri and is_here else ()
        elif isinstance(cause, ProblemTally):
            is_named = (diagnostic.code, diagnostic.message.rpartition(" (")[0]) in named
            offers = _of_refusal(editor, cause, shown_uri) if shown_uri == uri and (is_here or is_named) else ()
        else:
            continue
        for title, edit in offers:
            action = types.CodeAction(title, kind=types.CodeActionKind.QuickFix, diagnostics=[diagnostic], edit=edit)
            actions.setdefault((title, repr(edit)), action)
        if len(actions) >= _MAX_ACTIONS:
            break
    return list(actions.values())


def _change(editor: Editor, path: Path, old: str, new: str) -> types.WorkspaceEdit:
    span, replacement = edits.difference(old, new)
    return types.WorkspaceEdit({editor.uri_of(path): [types.TextEdit(editor.range(old, span), replacement)]})


def _of_finding(editor: Editor, finding: FileFinding) -> Iterator[tuple[str, types.WorkspaceEdit]]:
    if finding.fix:
        fixed = edits.apply_edits(finding.text, finding.fix.edits)
        yield finding.fix.title, _change(editor, finding.path, finding.text, fixed)


def _of_refusal(editor: Editor, item: ProblemTally, uri: str) -> Iterator[tuple[str, types.WorkspaceEdit]]:
    entry = ("tools", label(item.tool, item.server))
    # Every tool that has no place of its own shows on the settings' first line.
    whose = f' in "{entry[1]}"' if uri == editor.uri_of(editor.view.settings_path) else ""
    settings = [
        (f'Add "{key}" as an alias of "{name}"{whose}', Edit("set", (*entry, "aliases", key), name))
        for key, name in remedies.aliases(item)
    ]
    if remedies.could_be_stringified(item):
        field = remedies.field_path(item.problem.path)
        change = Edit("set", (*entry, "fields", field), "stringify")
        settings.append((f'Turn JSON sent for "{field}" into its text{whose}', change))
    if remedies.could_be_generated(item):
        title = f'Mark "{item.tool}" as generated, so that unknown keys pass'
        settings.append((title, Edit("set", (*entry, "origin"), "generated")))
    if remedies.could_be_closed(item):
        title = f'Refuse unknown keys in calls to "{item.tool}"'
        settings.append((title, Edit("set", (*entry, "unknownKeys"), "refuse")))
    for title, change in settings:
        if edit := _edit_settings(editor, change):
            yield title, edit
    picture = editor.view.picture()
    # An edit to a file reaches only the calls that are judged by that file, which a server's never are.
    tool = None if item.location or item.server else picture.files.find(item.tool, None)
    # The last good text of a file that is now broken is not what the editor holds.
    if tool is None or picture.files.files[tool.source.path].source is not tool.source:
        return
    where = where_is_object(tool.configured.tool, item.problem.path)
    for key in remedies.undeclared_keys(item) if where else ():
        old = tool.source.text
        new = edits.set_member(old, (*tool.where, *where, "properties", key), {})
        yield f'Add "{key}" as a property of "{item.tool}"', _change(editor, tool.source.path, old, new)


def _edit_settings(editor: Editor, change: Edit) -> types.WorkspaceEdit | None:
    """None while the settings are too broken to edit safely."""
    view, path = editor.view, editor.view.settings_path
    old = view.picture().texts.get(path, view.saved_settings_text())
    if old is None and path.exists():
        return None
    base = old or ""
    if is_blank(base):
        newline = "\r\n" if "\r\n" in base else "\n"
        base += f"{newline * (base[-1:] not in ('', chr(10)))}{{{newline}}}{newline}"
    try:
        if not isinstance(read_document(base), dict):
            return None
    except DocumentError:
        return None
    new = edits.set_member(base, change.where, change.value, json5=True)
    if old is not None:
        return _change(editor, path, old, new)
    uri, start = editor.uri_of(path), types.Position(0, 0)
    document = types.OptionalVersionedTextDocumentIdentifier(uri, None)
    return types.WorkspaceEdit(
        document_changes=[
            types.CreateFile(uri, options=types.CreateFileOptions(ignore_if_exists=True)),
            types.TextDocumentEdit(document, [types.TextEdit(types.Range(start, start), new)]),
        ]
    )
