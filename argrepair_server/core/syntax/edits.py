"""Changing members of a document, and leaving its comments and layout as they are."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from .outline import Span, Spot, outline
from .values import Json, Where, dumps

_COMMA = re.compile(r"(?:\s|//[^\r\n]*+|/\*.*?\*/)*+,", re.DOTALL)
_REST_OF_LINE = re.compile(r"(?:[ \t]|//[^\r\n]*+|/\*.*?\*/)*+(?=[\r\n])", re.DOTALL)
_BLANK_REST = re.compile(r"[ \t]*+(?:\r\n?|\n)")
_INDENT = re.compile(r"[ \t]*+")
_FIRST_INDENT = re.compile(r"(?<![^\r\n])[ \t]++(?=[^\s*])")
_IDENTIFIER = re.compile(r"[A-Za-z_$][A-Za-z0-9_$]*")
_STRING_OR_COMMENT = re.compile(r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|(/[/*])""", re.DOTALL)


class Edit(NamedTuple):
    """`set` gives the member at `where` a value, adding it if need be. `rename` makes `value` its key."""

    action: Literal["set", "remove", "rename"]
    where: Where
    value: Json = None


def _line_start(text: str, offset: int) -> int:
    start = text.rfind("\n", 0, offset) + 1
    return max(start, text.rfind("\r", start, offset) + 1)


def _space_at(text: str, offset: int) -> str:
    match = _INDENT.match(text, offset)
    return match[0] if match else ""


def _indent_at(text: str, offset: int) -> str:
    return _space_at(text, _line_start(text, offset))


def _start(spot: Spot) -> int:
    return (spot.key or spot.value).start


class _Style:
    """How the document writes things, so that what is added looks like the rest."""

    def __init__(self, text: str, top: Spot, *, json5: bool) -> None:
        self.newline = next((end for end in ("\r\n", "\n", "\r") if end in text), "\n")
        self.step = match[0] if (match := _FIRST_INDENT.search(text)) else "  "
        while 0 in top.children:  # a list of tools has its keys further in
            top = top.children[0]
        key = next((child.key for child in top.children.values() if child.key), None)
        self.bare_keys = text[key.start] not in "\"'" if key else json5

    def key(self, name: str) -> str:
        return name if self.bare_keys and _IDENTIFIER.fullmatch(name) else dumps(name)

    def value(self, value: Json, indent: str | None) -> str:
        """On one line if `indent` is None, or if it holds no object."""
        if isinstance(value, list):
            return "[" + ", ".join(self.value(item, None) for item in value) + "]"
        if not isinstance(value, dict) or not value:
            return dumps(value)
        if indent is None or not any(isinstance(item, dict) for item in value.values()):
            return "{" + ", ".join(f"{self.key(key)}: {self.value(item, None)}" for key, item in value.items()) + "}"
        inner = indent + self.step
        lines = [f"{self.newline}{inner}{self.key(key)}: {self.value(item, inner)}" for key, item in value.items()]
        return "{" + ",".join(lines) + "," * self.bare_keys + f"{self.newline}{indent}}}"


def set_member(text: str, where: Where, value: Json, *, json5: bool = False) -> str:
    """Adds the member if need be, and the objects above it. `json5` is the style for a document that has none yet."""
    return _set(text, where, value, _Style(text, outline(text), json5=json5))


def _set(text: str, where: Where, value: Json, style: _Style) -> str:
    spot, depth = outline(text), 0
    while depth < len(where) and where[depth] in spot.children:
        spot, depth = spot.children[where[depth]], depth + 1
    opener = text[spot.value.start]
    can_add = depth < len(where) and opener == ("[" if isinstance(where[depth], int) else "{")
    for step in reversed(where[depth + can_add :]):
        value = [value] if isinstance(step, int) else {step: value}
    if not can_add:
        return text[: spot.value.start] + style.value(value, None) + text[spot.value.end :]
    label = "" if opener == "[" else f"{style.key(str(where[depth]))}: "
    return _append(text, spot, label, value, style)


def _append(text: str, parent: Spot, label: str, value: Json, style: _Style) -> str:
    last = max(parent.children.values(), key=_start, default=None)
    end = last.value.end if last else parent.value.start + 1
    comma = _COMMA.match(text, end) if last else None
    after = comma.end() if comma else end
    rest = _REST_OF_LINE.match(text, after)
    if rest is None:
        return f"{text[:end]}{', ' if last else ''}{label}{style.value(value, None)}{text[end:]}"
    starts_line = last is not None and not text[_line_start(text, _start(last)) : _start(last)].strip()
    indent = (
        _indent_at(text, _start(last)) if last and starts_line else _indent_at(text, parent.value.start) + style.step
    )
    trailing = "," if comma or (not last and style.bare_keys) else ""
    member = f"{style.newline}{indent}{label}{style.value(value, indent)}{trailing}"
    return f"{text[:end]}{',' if last and not comma else ''}{text[end : rest.end()]}{member}{text[rest.end() :]}"


def remove_member(text: str, where: Where) -> str:
    parent = outline(text).find(where[:-1])
    if where[-1] not in parent.children:
        return text
    spot = parent.children[where[-1]]
    start, end = _start(spot), spot.value.end
    cuts = []
    if comma := _COMMA.match(text, end):
        if comma.end() - 1 > end and text[end : comma.end() - 1].strip():
            cuts.append(Span(comma.end() - 1, comma.end()))
        else:
            end = comma.end()
    else:
        earlier = [other.value.end for other in parent.children.values() if other.value.end <= start]
        if earlier and (comma := _COMMA.match(text, max(earlier))):
            cuts.append(Span(comma.end() - 1, start if not text[comma.end() : start].strip(" ") else comma.end()))
    line = _line_start(text, start)
    if not text[line:start].strip() and (rest := _BLANK_REST.match(text, end)):
        start, end = line, rest.end()
    elif text[end - 1] == ",":
        end += len(_space_at(text, end))
    for cut in sorted([*cuts, Span(start, end)], reverse=True):
        text = text[: cut.start] + text[cut.end :]
    return text


def _rename(text: str, old: str | int, name: str) -> str:
    key = outline(text).children[old].key
    assert key
    is_bare = text[key.start] not in "\"'" and _IDENTIFIER.fullmatch(name)
    return text[: key.start] + (name if is_bare else dumps(name)) + text[key.end :]


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Every `where` is a place in `text` as it is given."""
    return _apply(text, edits, _Style(text, outline(text), json5=False))


def _apply(text: str, edits: Iterable[Edit], style: _Style) -> str:
    """Each member is edited as a document of its own, so that many edits do not each read the whole text."""
    children = outline(text).children
    own: list[Edit] = []
    inner: dict[str | int, list[Edit]] = {}
    for edit in edits:
        if len(edit.where) > 1 and edit.where[0] in children:
            inner.setdefault(edit.where[0], []).append(edit._replace(where=edit.where[1:]))
        else:
            own.append(edit)
    pieces, done = [], 0
    for (start, end), step in sorted((children[step].value, step) for step in inner):
        indent = _indent_at(text, start)
        pieces += [text[done:start], _apply(indent + text[start:end], inner[step], style).removeprefix(indent)]
        done = end
    text = "".join(pieces) + text[done:]
    for action, where, value in own:
        if action == "set":
            text = _set(text, where, value, style)
        else:
            text = remove_member(text, where) if action == "remove" else _rename(text, where[0], value)
    return text


def drops_comment(text: str, top: Spot, edit: Edit) -> bool:
    """Whether there is a comment inside what the edit replaces or removes. `top` is the outline of `text`."""
    spot = top.find(edit.where[:-1]).children.get(edit.where[-1])
    if spot is None or edit.action == "rename":
        return False
    return any(match[1] for match in _STRING_OR_COMMENT.finditer(text, _start(spot), spot.value.end))


def difference(old: str, new: str) -> tuple[Span, str]:
    """The one replacement that turns `old` into `new`. It never splits a \\r\\n."""
    shorter = min(len(old), len(new))
    start = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), shorter)
    start -= old[start - 1 : start] == "\r"
    kept = next((n for n in range(shorter - start) if old[-1 - n] != new[-1 - n]), shorter - start)
    kept -= kept > 0 and old[-kept] == "\n"
    return Span(start, len(old) - kept), new[start : len(new) - kept]
