"""Hover: how models may spell a property, what a setting means, and what comes of a call."""

import re

from lsprotocol import types

from ..cascade.reference import articles
from ..cascade.steps.s3_keys import aliases
from ..cascade.steps.s3_keys.renames import properties_for
from ..check.calls import read_call
from ..check.remedies import undeclared_keys
from ..check.trials import try_call
from ..policy.policy import Configured, Profile
from ..schema.formats import where_is_name
from ..schema.tool import Tool
from ..syntax.cursor import cursor_at
from ..syntax.names import fold
from ..syntax.values import Where, dumps, value_at
from ..workspace.files.tool_file import FileTool
from .documents import Editor
from .vocabulary import as_setting, setting_at

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[^\W_A-Z]+|[A-Z][^\W_A-Z]*")


def hover(editor: Editor, params: types.HoverParams) -> types.Hover | None:
    kind, path, text = editor.document(params.text_document.uri)
    offset = editor.lines(text).offset(params.position)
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
            said = _of_setting(setting, word)
        else:
            said = _of_tool(editor, tools[0], where[len(tools[0].where) :], cursor.in_key) if tools else None
    else:
        return None
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, said), editor.range(text, span)) if said else None


def _listed(names: list[str]) -> str:
    return ", ".join(f"`{name.replace('`', ' ')}`" for name in names)


def _of_call(editor: Editor, line: str) -> str | None:
    picture = editor.view.picture()
    try:
        result = try_call(read_call(line), picture.files.toolbox, picture.settings).result
    except ValueError:
        return None
    shown = result.error or dumps(result.arguments)[:2000]
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", shown)))
    repairs = "".join(f"\n- {item.rule}: {item.message}" for item in result.repairs[:20])
    return f"**{result.status}**\n\n{fence}{'text' if result.error else 'json'}\n{shown}\n{fence}\n{repairs}"


def _of_setting(where: Where, word: str) -> str | None:
    if where[-2:-1] == ("disable",) and (article := articles().get(word)):
        return f"**{article.name}**\n\n{article.summary}"
    return setting_at(where).get("description")


def _of_tool(editor: Editor, tool: FileTool, where: Where, in_key: bool) -> str | None:
    name, definition = tool.configured.name, tool.configured.tool.definition
    tallies = [item for item in editor.view.workspace.feed.tallies() if item.tool == name]
    if where == where_is_name(definition):
        lines = [f"**{name}**"]
    elif in_key and where[-2:-1] == ("properties",) and isinstance(value_at(definition, where), (dict, bool)):
        configured = tool.configured.under(editor.view.settings.tools.get(name))
        spellings = _spellings(configured, where)
        lines = [
            f"**{where[-1]}**",
            f"Repaired from {_listed(spellings)}, in any case and with any separators." if spellings else "",
        ]
        here = tool.source.spots.find((*tool.where, *where)).head
        tallies = [item for item in tallies if tool.span(item.problem.path) == here]
    else:
        return None
    keys = list(dict.fromkeys(key for item in tallies for key in undeclared_keys(item)))
    lines.append(f"Undeclared keys that models are sending: {_listed(keys[:20])}." if keys else "")
    return "\n\n".join(filter(None, lines))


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
