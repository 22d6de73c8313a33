"""A call's argument text as a whole: its layers of encoding, and whatever stands round the object."""

import re
from collections.abc import Callable

from msgspec import Struct

from . import markup, surroundings
from .errors import MAX_RELAXED_TEXT, ReadError
from .patterns import regex
from .reader import Notes, Options, Reader, Reading, read_value
from .strict import LongString, NotStrict, check_size, read_strict
from .values import Json, same, type_name

_MAX_LAYERS = 16
_MAX_REPEATS = 100
_EMPTY = ("", "null", "None")
_ESCAPED_START = regex(r'[{\[](?:\s|\\[nrt]|[{\[])*+\\+"')
_FENCED = regex(r"```[\w]*+\s*+(.*)```", re.DOTALL)
_FINAL_TOKENS = regex(rf"(?:\s*+(?:{markup.SPECIAL_TOKEN.pattern}))++\Z")
_OPENING_FENCE = regex(r"\s*+```\w*+\s*+")
_HARMLESS = regex(r"(?:[\s}\]`]|<\|\w{1,64}\|>)*+")
_CUT_LAYER = regex(r"""\[|["']++(?:\\++")*+\s*+(?:\{|\\*+\Z)""")
_LEFT_OVER = regex(r"(?:[\s}\])]|</[^<>]{1,64}>|<\|[^<>]{1,64}>)*+\Z")


class Blob(Struct, frozen=True):
    value: Json
    notes: Notes
    long_string: LongString | None = None


class _Layer(Struct, frozen=True):
    """A string that holds the real text."""

    text: str


_NOT_STRICT = object()
_ReadRelaxed = Callable[[str, Options, Notes], Json]
"""Gives a value, a Reading of one, or a _Layer."""


def read_arguments(text: str, options: Options) -> Blob:
    """The one object that `text` holds. Raises a ReadError."""
    strict = _read_strictly(text)
    if type(strict) is dict:
        return Blob(strict, {})
    blob = _peel(text, strict, options, _arguments)
    if not isinstance(blob.value, dict):
        kind = type_name(blob.value)
        raise ReadError("not-an-object", f"it is {'an' if kind[0] in 'ai' else 'a'} {kind}")
    return blob


def read_container(text: str, options: Options) -> Blob | None:
    """The array or object that a string value spells out, or None if it does not start as one.

    Prose is not skipped here: "see [1] first" is no list.
    """
    if text.lstrip()[:1] not in ("[", "{", "(", '"', "`"):
        return None
    blob = _peel(text, _read_strictly(text), options, _container)
    return blob if isinstance(blob.value, (dict, list)) else None


def _may_be_strict(text: str) -> bool:
    """A guess from the two ends alone, which spares the text a pass that must fail."""
    if text[:1] != "{":
        return text[:1] not in ("`", "<", "")
    end = text[-16:].rstrip()
    return text[1:2] in '"} \t\r\n' and end[-1:] in "}" and end[:-1].rstrip()[-1:] != ","


def _read_strictly(text: str) -> Json:
    try:
        if _may_be_strict(text):
            return read_strict(text)
    except NotStrict:
        return _NOT_STRICT
    except ReadError:
        # Leave an object's error to the tolerant reader, so that it is the same whether or not this pass was tried.
        if text[:1] != "{" or len(text) > MAX_RELAXED_TEXT:
            raise
    check_size(text)
    return _NOT_STRICT


def _peel(text: str, value: Json, options: Options, read_relaxed: _ReadRelaxed) -> Blob:
    """`value` is what `_read_strictly` made of `text`."""
    notes: Notes = {}
    for layer in range(_MAX_LAYERS):
        if layer:
            value = _read_strictly(text)
        if value is _NOT_STRICT:
            value = _read_layer(text, options, notes, read_relaxed, layer)
        elif value is None:
            value = read_relaxed("", options, notes)
        elif type(value) is str:
            value = _Layer(value)
        if type(value) is Reading:
            return Blob(value.value, notes, value.long_string)
        if type(value) is not _Layer:
            return Blob(value, notes)
        notes.setdefault("double-encoded", 0)
        text = value.text
    raise ReadError("too-large", f"it is encoded more than the limit of {_MAX_LAYERS} times")


def _read_layer(text: str, options: Options, notes: Notes, read_relaxed: _ReadRelaxed, layer: int) -> Json:
    if len(text) > MAX_RELAXED_TEXT:
        raise ReadError("too-large", f"it is not strict JSON and is over the limit of {MAX_RELAXED_TEXT >> 20} MiB")
    if _ESCAPED_START.match(text):
        try:
            return _Layer(read_strict(f'"{text}"'))
        except NotStrict:
            if text.endswith("\\"):
                raise ReadError("truncated", "it ends inside a string") from None
    try:
        return read_relaxed(text, options, notes)
    except ReadError as error:
        if not layer:
            raise
        # The offset counts in the decoded text, which the model never saw.
        if error.code == "unparseable" and "{" not in text:
            raise ReadError("not-an-object", "it is a string") from None
        raise ReadError(error.code, error.reason) from None


def _container(text: str, options: Options, notes: Notes) -> Json:
    text = text.strip()
    if fenced := _FENCED.fullmatch(text):
        notes.setdefault("surrounding-text", 0)
        text = fenced[1]
    if not text.startswith(("[", "{", "(")):
        return None
    reading = read_value(text, 0, options)
    if not _LEFT_OVER.match(text, reading.end):
        raise ReadError("unparseable", "more text follows the closing bracket", reading.end)
    if text[reading.end :].strip():
        notes.setdefault("surrounding-text", reading.end)
    notes.update(reading.notes)
    return reading.value


def _arguments(text: str, options: Options, notes: Notes) -> Json:
    if text.startswith("{"):
        return _objects(text, 0, options, notes)
    if text.lstrip("\ufeff").strip() in _EMPTY:
        notes.setdefault("empty-arguments", 0)
        return {}
    if (fence := _OPENING_FENCE.match(text)) and text.startswith("{", fence.end()):
        notes.setdefault("surrounding-text", 0)
        return _objects(text, fence.end(), options, notes)
    core = _core(text)
    whole = _without_braces(core, options, notes)
    if whole is not None:
        if core != text.strip():
            notes.setdefault("surrounding-text", 0)
        return whole
    start = text.find("{", Reader(text, options).skip(0))
    if start < 0:
        raise ReadError("unparseable", "it holds no JSON object, which starts with {")
    if text[:start].strip(" \t\r\n"):
        _check_tools(markup.called_tools(text[:start]), options)
        surroundings.check_before(text[:start], options)
        notes.setdefault("surrounding-text", 0)
    return _objects(text, start, options, notes)


def _core(text: str) -> str:
    """`text` without a byte-order mark, a fence and final special tokens."""
    text = text.lstrip("\ufeff").strip()
    if tokens := _FINAL_TOKENS.search(text, max(len(text) - 256, 0)):
        text = text[: tokens.start()]
    return fenced[1].rstrip() if (fenced := _FENCED.fullmatch(text)) else text


def _without_braces(text: str, options: Options, notes: Notes) -> Json:
    """The value of a text that is markup, or one string, array or scalar. None for an object, and for prose."""
    if block := markup.read_block(text):
        _check_tools({block.tool} if block.tool else set(), options)
        notes.setdefault("parameter-markup", 0)
        return _members(block.pairs)
    start = Reader(text, options).skip(0)
    if text.startswith("{", start):
        return None
    try:
        reading = read_value(text, start, options)
    except ReadError as error:
        if error.code == "too-large" or (error.code == "truncated" and _CUT_LAYER.match(text, start)):
            raise ReadError(error.code, error.reason) from None
        return None
    if text[reading.end :].strip() or "bare-value" in reading.notes:
        return None
    notes.update(reading.notes)
    return _Layer(reading.value) if isinstance(reading.value, str) else reading.value


def _check_tools(names: set[str], options: Options) -> None:
    if not all(map(options.is_tool, names)):
        raise ReadError("ambiguous-parse", "it also names a different tool")


def _members(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    members: dict[str, Json] = {}
    for key, value in pairs:
        if not same(members.setdefault(key, value), value):
            raise ReadError("ambiguous-parse", f'the key "{key}" has two different values')
    return members


def _objects(text: str, start: int, options: Options, notes: Notes) -> Reading:
    """The object at `start`, provided that any others in the text say the same."""
    reading = first = read_value(text, start, options)
    for _ in range(_MAX_REPEATS):
        notes.update(reading.notes)
        start = text.find("{", reading.end)
        gap = text[reading.end : start if start >= 0 else None]
        if gap.strip(" \t\r\n"):
            if not _HARMLESS.fullmatch(gap):
                _check_tools(markup.called_tools(gap), options)
                surroundings.check_after(gap, reading.end, reading.last_quote, options)
            notes.setdefault("surrounding-text", reading.end)
        if start < 0:
            return first
        try:
            reading = read_value(text, start, options)
        except ReadError as error:
            if error.code == "unparseable":
                raise ReadError("ambiguous-parse", "a second object may follow the first", start) from None
            raise
        if not first.value and not gap.strip():
            first = reading
        elif not same(first.value, reading.value):
            raise ReadError("ambiguous-parse", "it holds two different objects", start)
        notes.setdefault("repeated-object", start)
    raise ReadError("too-large", f"it repeats its object more than the limit of {_MAX_REPEATS} times")
