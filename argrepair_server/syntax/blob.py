"""A call's argument text as a whole: its layers of encoding, and whatever stands round the object."""

import re
from collections.abc import Callable
from typing import NamedTuple

from . import markup, surroundings
from .faults import MAX_DEPTH, MAX_RELAXED_TEXT, Fault, too_deep
from .patterns import regex
from .reader import Notes, Options, Reader, Reading, read_value
from .strict import NotStrict, read_strict, scan_strict
from .values import Json, is_deeper, same, type_name

_MAX_LAYERS = 16
_MAX_REPEATS = 100
_EMPTY = ("", "null", "None")
_ESCAPED_START = regex(r'[{\[](?:\s|\\[nrt]|[{\[])*+\\+"')
_FENCED = regex(r"```[\w]*+\s*+(.*)```", re.DOTALL)
_FINAL_TOKENS = regex(rf"(?:\s*+(?:{markup.SPECIAL_TOKEN.pattern}))++\Z")
_HARMLESS = regex(r"(?:[\s}\]`]|<\|\w{1,64}\|>)*+")
_CUT_LAYER = regex(r"""\[|["']++(?:\\++")*+\s*+(?:\{|\\*+\Z)""")
_LEFT_OVER = regex(r"(?:[\s}\])]|</[^<>]{1,64}>|<\|[^<>]{1,64}>)*+\Z")


class Blob(NamedTuple):
    value: Json
    notes: Notes


class _Layer(NamedTuple):
    """A string that holds the real text."""

    text: str


def read_arguments(text: str, options: Options, is_tool: Callable[[str], bool]) -> Blob:
    """The one object that `text` holds. Raises a Fault."""
    blob = _peel(text, lambda text, notes: _arguments(text, options, is_tool, notes))
    if not isinstance(blob.value, dict):
        kind = type_name(blob.value)
        raise Fault("not-an-object", f"it is {'an' if kind[0] in 'ai' else 'a'} {kind}")
    return blob


def read_container(text: str, options: Options) -> Blob | None:
    """The array or object that a string value spells out, or None if it does not start as one.

    Prose is not skipped here: "see [1] first" is no list.
    """
    if text.lstrip()[:1] not in ("[", "{", "(", '"', "`"):
        return None
    blob = _peel(text, lambda text, notes: _container(text, options, notes))
    return blob if isinstance(blob.value, (dict, list)) else None


def _peel(text: str, read_relaxed: Callable[[str, Notes], Json]) -> Blob:
    notes: Notes = {}
    for layer in range(_MAX_LAYERS):
        try:
            value = read_strict(text)
        except NotStrict:
            value = _read_layer(text, notes, read_relaxed, layer)
        else:
            value = _Layer(value) if isinstance(value, str) else value
            if value is None:
                value = read_relaxed("", notes)
        if not isinstance(value, _Layer):
            return Blob(value, notes)
        notes.setdefault("double-encoded", 0)
        text = value.text
    raise Fault("too-large", f"it is encoded more than the limit of {_MAX_LAYERS} times")


def _read_layer(text: str, notes: Notes, read_relaxed: Callable[[str, Notes], Json], layer: int) -> Json:
    if len(text) > MAX_RELAXED_TEXT:
        raise Fault("too-large", f"it is not strict JSON and is over the limit of {MAX_RELAXED_TEXT >> 20} MiB")
    if _ESCAPED_START.match(text):
        try:
            return _Layer(read_strict(f'"{text}"'))
        except NotStrict:
            if text.endswith("\\"):
                raise Fault("truncated", "it ends inside a string") from None
    try:
        return read_relaxed(text, notes)
    except Fault as fault:
        if not layer:
            raise
        # The offset counts in the decoded text, which the model never saw.
        if fault.code == "unparseable" and "{" not in text:
            raise Fault("not-an-object", "it is a string") from None
        raise Fault(fault.code, fault.reason) from None


def _container(text: str, options: Options, notes: Notes) -> Json:
    text = text.strip()
    if fenced := _FENCED.fullmatch(text):
        notes.setdefault("surrounding-text", 0)
        text = fenced[1]
    if not text.startswith(("[", "{", "(")):
        return None
    reading = read_value(text, 0, options)
    if not _LEFT_OVER.match(text, reading.end):
        raise Fault("unparseable", "more text follows the closing bracket", reading.end)
    if text[reading.end :].strip():
        notes.setdefault("surrounding-text", reading.end)
    notes.update(reading.notes)
    return reading.value


def _arguments(text: str, options: Options, is_tool: Callable[[str], bool], notes: Notes) -> Json:
    if text.startswith("{"):
        return _objects(text, 0, options, is_tool, notes)
    core = _core(text)
    if text.lstrip("\ufeff").strip() in _EMPTY:
        notes.setdefault("empty-arguments", 0)
        return {}
    whole = _without_braces(core, options, is_tool, notes)
    if whole is not None:
        if core != text.strip():
            notes.setdefault("surrounding-text", 0)
        return whole
    start = text.find("{", Reader(text, options).skip(0))
    if start < 0:
        raise Fault("unparseable", "it holds no JSON object, which starts with {")
    if text[:start].strip(" \t\r\n"):
        _check_tools(markup.called_tools(text[:start]), is_tool)
        surroundings.check_before(text[:start], options)
        notes.setdefault("surrounding-text", 0)
    return _objects(text, start, options, is_tool, notes)


def _core(text: str) -> str:
    """`text` without a byte-order mark, a fence and final special tokens."""
    text = text.lstrip("\ufeff").strip()
    if tokens := _FINAL_TOKENS.search(text, max(len(text) - 256, 0)):
        text = text[: tokens.start()]
    return fenced[1].rstrip() if (fenced := _FENCED.fullmatch(text)) else text


def _without_braces(text: str, options: Options, is_tool: Callable[[str], bool], notes: Notes) -> Json:
    """The value of a text that is markup, or one string, array or scalar. None for an object, and for prose."""
    if block := markup.read_block(text):
        _check_tools({block.tool} if block.tool else set(), is_tool)
        notes.setdefault("parameter-markup", 0)
        return _members(block.pairs)
    start = Reader(text, options).skip(0)
    if text.startswith("{", start):
        return None
    try:
        reading = read_value(text, start, options)
    except Fault as fault:
        if fault.code == "too-large" or (fault.code == "truncated" and _CUT_LAYER.match(text, start)):
            raise Fault(fault.code, fault.reason) from None
        return None
    if text[reading.end :].strip() or "bare-value" in reading.notes:
        return None
    notes.update(reading.notes)
    return _Layer(reading.value) if isinstance(reading.value, str) else reading.value


def _check_tools(names: set[str], is_tool: Callable[[str], bool]) -> None:
    if not all(map(is_tool, names)):
        raise Fault("ambiguous-parse", "it also names a different tool")


def _members(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    members: dict[str, Json] = {}
    for key, value in pairs:
        if not same(members.setdefault(key, value), value):
            raise Fault("ambiguous-parse", f'the key "{key}" has two different values')
    return members


def _read_object(text: str, start: int, options: Options) -> Reading:
    """What has a fence or a token round it is most often strict in itself, and then C can read it."""
    try:
        value, end = scan_strict(text, start)
    except (NotStrict, Fault):
        return read_value(text, start, options)
    if end - start > 2 * MAX_DEPTH and is_deeper(value):
        raise too_deep()
    return Reading(value, end, {}, '"' if value else "")


def _objects(text: str, start: int, options: Options, is_tool: Callable[[str], bool], notes: Notes) -> Json:
    """The object at `start`, provided that any others in the text say the same."""
    reading = first = _read_object(text, start, options)
    for _ in range(_MAX_REPEATS):
        notes.update(reading.notes)
        start = text.find("{", reading.end)
        gap = text[reading.end : start if start >= 0 else None]
        if gap.strip(" \t\r\n"):
            if not _HARMLESS.fullmatch(gap):
                _check_tools(markup.called_tools(gap), is_tool)
                surroundings.check_after(gap, reading.end, reading.last_quote, options)
            notes.setdefault("surrounding-text", reading.end)
        if start < 0:
            return first.value
        try:
            reading = _read_object(text, start, options)
        except Fault as fault:
            if fault.code == "unparseable":
                raise Fault("ambiguous-parse", "a second object may follow the first", start) from None
            raise
        if not first.value and not gap.strip():
            first = reading
        elif not same(first.value, reading.value):
            raise Fault("ambiguous-parse", "it holds two different objects", start)
        notes.setdefault("repeated-object", start)
    raise Fault("too-large", f"it repeats its object more than the limit of {_MAX_REPEATS} times")
