"""Completion in tool files, settings and calls files, however unfinished they are."""

import re
from collections.abc import Iterable

from lsprotocol import types

from ..core.cascade.base.result import STATUSES
from ..core.policy.posture import POSTURES
from ..core.schema.dialects import BOUNDS, COUNTS
from ..core.schema.formats import SCHEMA_KEYS
from ..core.schema.keywords import LISTS_OF_SCHEMAS, MAPS_OF_SCHEMAS, ONE_SCHEMA
from ..core.schema.node import ALL_TYPES
from ..core.schema.references import escape
from ..core.syntax.cursor import Cursor, cursor_at
from ..core.syntax.outline import Span
from ..core.syntax.values import Json, Where, dumps
from ..workspace.view import Picture
from .documents import Editor
from .vocabulary import as_setting, setting_at

_KEYWORDS = (
    *("type", "description", "required", "enum", "const", "default", "examples", "pattern", "format"),
    *("uniqueItems", "$ref", "$defs", *MAPS_OF_SCHEMAS, *ONE_SCHEMA, *LISTS_OF_SCHEMAS, *BOUNDS, *COUNTS),
)
_NAMED_SCHEMAS = (*MAPS_OF_SCHEMAS, "$defs", "definitions")
_DEFINITION_KEYS = ("name", "description", "inputSchema", "x-repair")
_CALL_KEYS = ("name", "arguments", "model", "finishReason", "posture", "expect")
_NAME = re.compile(r"""\bname["']?\s*:\s*["']([^"']*)""")
_IDENTIFIER = re.compile(r"[A-Za-z_$][\w$]*", re.ASCII)


def complete(editor: Editor, params: types.CompletionParams) -> list[types.CompletionItem]:
    kind, _, text = editor.document(params.text_document.uri)
    lines, picture = editor.lines(text), editor.view.picture()
    offset = lines.offset(params.position)
    start, end = lines.line_at(offset) if kind == "calls" else (0, len(text))
    cursor = cursor_at(text[start:end], offset - start) if kind else None
    if cursor is None:
        return []
    if kind == "calls":
        words = _in_call(cursor, text[start:end], picture)
    else:
        words = _in_settings(cursor, cursor.where, picture) if kind == "settings" else _in_tool_file(cursor, picture)
    word = Span(start + cursor.word.start, start + cursor.word.end)
    typed = text[slice(*word)]
    if typed[:1] in ('"', "'") and not (len(typed) > 1 and typed.endswith(typed[0])):
        word = Span(word.start, offset)  # an open string runs on over the rest of the line
    is_bare = cursor.in_key and kind == "settings" and typed[:1] not in ('"', "'")
    taken = cursor.keys.get(cursor.where, ()) if cursor.in_key else ()
    items = []
    for value in dict.fromkeys(value for value in words if value not in taken):
        label = value if isinstance(value, str) else dumps(value)
        written = label if is_bare and _IDENTIFIER.fullmatch(label) else dumps(value)
        shown_as = types.CompletionItemKind.Property if cursor.in_key else types.CompletionItemKind.Value
        items.append(
            types.CompletionItem(
                label,
                kind=shown_as if editor.can.has_completion_kind(shown_as) else None,
                filter_text=f"{typed[0]}{label}{typed[0]}" if typed[:1] in ('"', "'") else label,
                text_edit=types.TextEdit(lines.range(word), written),
            )
        )
    return items


def _in_settings(cursor: Cursor, where: Where, picture: Picture) -> Iterable[Json]:
    schema, tools = setting_at(where), picture.files.toolbox.by_name
    if (where == ("tools",) and cursor.in_key) or (where[:1] == ("models",) and where[2:-1] == ("tools",)):
        return tools
    tool = tools.get(str(where[1])) if len(where) > 2 and where[0] == "tools" else None
    if tool and where[2:] == (("fields",) if cursor.in_key else ("aliases", where[-1])):
        return tool.tool.as_written.properties
    if cursor.in_key:
        return list(schema.get("properties", ()))
    return list(
        schema.get("enum") or schema.get("examples") or ((True, False) if schema.get("type") == "boolean" else ())
    )


def _in_tool_file(cursor: Cursor, picture: Picture) -> Iterable[Json]:
    where = cursor.where
    if (setting := as_setting(where)) is not None:
        owner = where[: where.index("x-repair")]
        names = [name for key in SCHEMA_KEYS for name in cursor.keys.get((*owner, key, "properties"), ())]
        wants_property = setting[2:] == (("fields",) if cursor.in_key else ("aliases", setting[-1]))
        return names if wants_property else _in_settings(cursor, setting, picture)
    top = next((index + 1 for index, step in enumerate(where) if step in SCHEMA_KEYS), None)
    if top is None:
        return _DEFINITION_KEYS if cursor.in_key else ()
    top += where[top : top + 1] == ("json",)
    at = top
    while at < len(where):  # down to the innermost schema
        step = 1 if where[at] in ONE_SCHEMA else 2 if where[at] in (*_NAMED_SCHEMAS, *LISTS_OF_SCHEMAS) else 0
        if not step or at + step > len(where):
            break
        at += step
    keyword = where[at] if at < len(where) else None
    if cursor.in_key:
        return () if keyword else _KEYWORDS
    if keyword == "$ref":
        tables = ((table, cursor.keys.get((*where[:top], table), ())) for table in ("$defs", "definitions"))
        return [f"#/{table}/{escape(name)}" for table, names in tables for name in names]
    if keyword == "required":
        return cursor.keys.get((*where[:at], "properties"), ())
    return sorted(ALL_TYPES) if keyword == "type" else ()


def _in_call(cursor: Cursor, line: str, picture: Picture) -> Iterable[Json]:
    tools, where = picture.files.toolbox.by_name, cursor.where
    if not cursor.in_key:
        values: dict[Where, Iterable[str]] = {("name",): tools, ("posture",): POSTURES, ("expect", "status"): STATUSES}
        return values.get(where, ())
    if where[-1:] == ("arguments",):
        tool = tools.get(match[1]) if (match := _NAME.search(line)) else None
        return tool.tool.as_written.properties if tool else ()
    keys: dict[Where, Iterable[str]] = {(): _CALL_KEYS, ("expect",): ("status", "arguments", "code")}
    return keys.get(where, ())
