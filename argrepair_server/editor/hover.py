"""Hover: how models get a tool wrong and may spell a property, what a setting means, and what comes of a call."""

import re

from lsprotocol import types

from ..authoring.check.calls import read_call
from ..authoring.check.trials import try_call
from ..authoring.report.summary import saved_report
from ..core.cascade.queries import properties_for
from ..core.cascade.reference import articles
from ..core.policy import aliases
from ..core.policy.policy import Configured, Profile
from ..core.schema.formats import where_is_name
from ..core.schema.tool import Tool
from ..core.syntax.cursor import cursor_at
from ..core.syntax.names import fold
from ..core.syntax.outline import Span
from ..core.syntax.values import Where, dumps, value_at
from ..telemetry.remedies import undeclared_keys
from ..workspace.files.tool_file import FileTool
from .documents import Editor, path_of
from .faults import is_at, of_faults
from .locate.found import SUFFIXES
from .source.hover import hover_in_source
from .vocabulary import as_setting, setting_at

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[^\W_A-Z]+|[A-Z][^\W_A-Z]*")


def hover(editor: Editor, params: types.HoverParams) -> types.Hover | None:
    path, sources = path_of(params.text_document.uri), editor.view.open_texts(SUFFIXES)
    text = sources[path] if path and path in sources else editor.document(params.text_document.uri)[2]
    offset = editor.lines(text).offset(params.position)
    if path and path in sources:
        found = hover_in_source(editor, path, offset)
    else:
        found = _in_our_file(editor, params.text_document.uri, offset)
    kind = types.MarkupKind.Markdown if editor.markup.is_markdown else types.MarkupKind.PlainText
    return types.Hover(types.MarkupContent(kind, found[1]), editor.range(text, found[0])) if found else None


def _in_our_file(editor: Editor, uri: str, offset: int) -> tuple[Span, str] | None:
    kind, path, text = editor.document(uri)
    if kind == "calls":
        span = editor.lines(text).line_at(offset)
        said = _of_call(editor, text[slice(*span)])
    elif kind and (cursor := cursor_at(text, offset)) and cursor.word.end > cursor.word.start:
        span, word = cursor.word, text[slice(*cursor.word)].strip("\"'")
        where = (*cursor.where, word) if cursor.in_key else cursor.where
        setting = where if kind == "settings" else as_setting(where)
        file = editor.view.files().files.get(path)
        tools = [tool for tool in (file.tools.values() if file else ()) if where[: len(tool.where)] == tool.where]
        if setting is not None:
            said = _of_setting(editor, setting, word)
        else:
            said = _of_tool(editor, tools[0], where[len(tools[0].where) :], cursor.in_key) if tools else None
    else:
        return None
    return (span, said) if said else None


def _of_call(editor: Editor, line: str) -> str | None:
    picture = editor.view.picture()
    try:
        result = try_call(read_call(line), picture.files.toolbox, picture.settings).result
    except ValueError:
        return None
    markup, repairs = editor.markup, (f"{item.rule}: {item.message}" for item in result.repairs[:20])
    shown = markup.block(result.error or dumps(result.arguments)[:2000], "text" if result.error else "json")
    return "\n\n".join(filter(None, (markup.bold(result.status), shown, markup.items(repairs))))


def _of_setting(editor: Editor, where: Where, word: str) -> str:
    markup = editor.markup
    if where[-2:-1] == ("disable",) and (article := articles().get(word)):
        return f"{markup.bold(article.name)}\n\n{markup.prose(article.summary)}"
    return markup.prose(setting_at(where).get("description", ""))


def _of_tool(editor: Editor, tool: FileTool, where: Where, in_key: bool) -> str | None:
    configured, workspace, markup = tool.configured, editor.view.workspace, editor.markup
    name, server, definition = configured.name, configured.server, configured.tool.definition
    is_property = in_key and where[-2:-1] == ("properties",) and isinstance(value_at(definition, where), (dict, bool))
    if not is_property and where != where_is_name(definition):
        return None
    faults = saved_report(workspace, name).faults_of(name, server)
    tallies = [item for item in workspace.feed.tallies() if item.tool == name and server in (None, item.server)]
    lines = [markup.bold(str(where[-1]) if is_property else configured.label)]
    if is_property:
        if spellings := _spellings(configured.under(editor.view.settings.tools), where):
            lines.append(f"Repaired from {markup.names(spellings)}, in any case and with any separators.")
        here = tool.source.spots.find((*tool.where, *where)).head
        faults = [fault for fault in faults if is_at(fault, here, tool.span)]
        tallies = [item for item in tallies if tool.span(item.problem.path) == here]
    # These are known even with the counters off.
    if keys := list(dict.fromkeys(key for item in tallies for key in undeclared_keys(item))):
        lines.append(f"Undeclared keys that models are sending: {markup.names(keys[:20])}.")
    return "\n\n".join(filter(None, (*lines, of_faults(markup, faults))))


def _spellings(configured: Configured, where: Where) -> list[str]:
    """Each is put to the cascade's own matching, among the property's siblings."""
    name, owner = str(where[-1]), value_at(configured.tool.definition, where[:-2])
    required = (
        [item for item in owner["required"] if isinstance(item, str)] if isinstance(owner.get("required"), list) else []
    )
    schema = {"properties": {sibling: {} for sibling in owner["properties"]}, "required": required}
    node, policy = Tool({"name": "t", "inputSchema": schema}).as_written, configured.policy(Profile())
    words = [word.lower() for word in _WORDS.findall(name)] or [name]
    pascal = "".join(word.title() for word in words)
    common = next((group for group in aliases.GROUPS if fold(name) in map(fold, group)), ())
    tried = [
        "_".join(words),
        "-".join(words),
        pascal[0].lower() + pascal[1:],
        pascal,
        *configured.entry.aliases,
        *common,
    ]
    if isinstance(owner.get("additionalProperties"), dict):
        return []
    return [key for key in dict.fromkeys(tried) if key != name and properties_for(key, node, policy) == [name]]
