"""A document's symbols, and the lens on each tool."""

from collections.abc import Iterator, Sequence

from lsprotocol import types

from ..authoring.report.summary import saved_report
from ..core.schema.formats import where_is_name, where_is_schema
from ..core.syntax.outline import Span, Spot
from ..workspace.files.tool_file import FileTool
from .documents import Editor

TRY_CALL = "argrepair.tryCall"
"""The editor's client carries it out."""


def _current_tools(editor: Editor, uri: str) -> list[FileTool]:
    """Those whose places are true of the text as it is now."""
    kind, path, _ = editor.document(uri)
    file = editor.view.files().files.get(path) if kind == "tools" else None
    return [tool for tool in file.tools.values() if tool.source is file.source] if file else []


def _symbol(
    editor: Editor,
    text: str,
    name: str,
    kind: types.SymbolKind,
    spot: Spot,
    title: Span,
    inner: list[types.DocumentSymbol],
) -> types.DocumentSymbol:
    kind = kind if editor.can.has_symbol_kind(kind) else types.SymbolKind.Property
    whole = editor.range(text, Span((spot.key or spot.value).start, spot.value.end))
    return types.DocumentSymbol(name.strip() or '""', kind, whole, editor.range(text, title), children=inner)


def _members(editor: Editor, text: str, parent: Spot, depth: int) -> list[types.DocumentSymbol]:
    named = ((str(name), spot) for name, spot in parent.children.items() if spot.key and depth)
    kind = types.SymbolKind.Key
    return [
        _symbol(editor, text, name, kind, spot, spot.head, _members(editor, text, spot, depth - 1))
        for name, spot in named
    ]


def _properties(editor: Editor, text: str, schema: Spot) -> list[types.DocumentSymbol]:
    schema = schema.children.get("items", schema)
    declared = schema.children["properties"].children if "properties" in schema.children else {}
    kind = types.SymbolKind.Property
    return [
        _symbol(editor, text, str(name), kind, spot, spot.head, _properties(editor, text, spot))
        for name, spot in declared.items()
    ]


def symbols(
    editor: Editor, params: types.DocumentSymbolParams
) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
    found = _nested_symbols(editor, params)
    return found if editor.can.nested_symbols else list(_flat(params.text_document.uri, found, None))


def _flat(uri: str, nested: Sequence[types.DocumentSymbol], owner: str | None) -> Iterator[types.SymbolInformation]:
    for symbol in nested:
        where = types.Location(uri, symbol.range)
        yield types.SymbolInformation(location=where, name=symbol.name, kind=symbol.kind, container_name=owner)
        yield from _flat(uri, symbol.children or (), symbol.name)


def _nested_symbols(editor: Editor, params: types.DocumentSymbolParams) -> list[types.DocumentSymbol]:
    kind, _, text = editor.document(params.text_document.uri)
    source = editor.view.settings.source
    if kind == "settings":
        return _members(editor, text, source.spots, 2) if source and source.text == text else []
    found = []
    for tool in _current_tools(editor, params.text_document.uri):
        definition, spot = tool.configured.tool.definition, tool.source.spots.find(tool.where)
        inner = _properties(editor, text, spot.find(where_is_schema(definition)))
        title = spot.find(where_is_name(definition)).value
        found.append(_symbol(editor, text, tool.configured.name, types.SymbolKind.Function, spot, title, inner))
    return found


def lenses(editor: Editor, params: types.CodeLensParams) -> list[types.CodeLens]:
    tools = _current_tools(editor, params.text_document.uri)
    if not tools:
        return []
    report = saved_report(editor.view.workspace)

    def lens(tool: FileTool) -> types.CodeLens:
        name = tool.configured.name
        title = str(report.outcomes_of(name, tool.configured.server))
        return types.CodeLens(
            editor.range(tool.source.text, tool.span()), types.Command(title, TRY_CALL, arguments=[name])
        )

    return [lens(tool) for tool in tools]
