"""A call's argument text as a whole: its layers of encoding, and whatever stands round the object."""

import re
from collections.abc import Callable

from msgspec import Struct, field

from . import keywords, markup, snapshots, surroundings
from .errors import MAX_RELAXED_TEXT, ReadError, check_length_of_remarks
from .patterns import regex
from .reader import Notes, Options, Reader, Reading, Remarks, read_value
from .strict import LongString, NotStrict, check_size, read_strict
from .values import Json, same

_MAX_LAYERS = 16
_MAX_REPEATS = 100
_EMPTY = ("", "null", "None")
_ESCAPED_START = regex(r'[{\[](?:\s|\\[nrt]|[{\[])*+\\+"')
_FENCED = regex(rf"{surroundings.FENCE}\s*+(.*)(?:```|~~~)", re.DOTALL)
_FINAL_TOKENS = regex(rf"(?:\s*+(?:{markup.SPECIAL_TOKEN.pattern}))++\Z")
_OPENING_FENCE = regex(rf"\s*+{surroundings.FENCE}\s*+")
_CALLED_NAME = regex(r"[\w.\-]{0,128}+")
_MAY_HOLD_ARGUMENTS = regex(r"""\A\s*+(?:[{\[(<`"'\\]|(?:null|None)?\s*+\Z)|\A[^{]{0,200}+\{\s*+\\*+["']""")
_CUT_LAYER = regex(r"""\[|["']++(?:\\++")*+\s*+(?:\{|\\*+\Z)""")
_LEFT_OVER = regex(r"(?:[\s})]|</[^<>]{1,64}>|<\|[^<>]{1,64}>)*+\Z")


class Blob(Struct):
    """What a text holds. It is filled in as the layers come off."""

    value: Json = None
    notes: Notes = field(default_factory=dict)
    long_string: LongString | None = None
    remarks: Remarks = field(default_factory=dict)
    """Comments, and the words before the object."""
    asides: list[str] = field(default_factory=list)
    """Closed reasoning before the object, and words after it."""
    is_closed_markup: bool = False

    def take(self, reading: Reading) -> Json:
        self.notes.update(reading.notes)
        self.remarks.update(reading.comments)
        return reading.value


class _Layer(Struct, frozen=True):
    """A string that holds the real text."""

    text: str


_NOT_STRICT = object()
_ReadRelaxed = Callable[[str, Options, Blob], Json]
"""Gives a value or a _Layer."""


def read_arguments(text: str, options: Options) -> Blob:
    """The one value that `text` holds, which should be an object. Raises a ReadError."""
    strict = _read_strictly(text)
    if type(strict) is dict or (type(strict) is str and not may_hold_arguments(strict)):
        return Blob(strict)
    return _peel(text, strict, options, _arguments)


def may_hold_arguments(text: str) -> bool:
    """Whether a string is empty, or starts like arguments in some form."""
    return _MAY_HOLD_ARGUMENTS.search(text) is not None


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
    blob = Blob()
    for layer in range(_MAX_LAYERS):
        if layer:
            value = _read_strictly(text)
        if value is _NOT_STRICT:
            value = _read_layer(text, options, blob, read_relaxed, layer)
        elif value is None:
            value = read_relaxed("", options, blob)
        elif type(value) is str:
            value = _Layer(value)
        if type(value) is not _Layer:
            blob.value = value
            return blob
        blob.notes.setdefault("double-encoded", 0)
        text = value.text
    raise ReadError("too-large", f"it is encoded more than the limit of {_MAX_LAYERS} times")


def _read_layer(text: str, options: Options, blob: Blob, read_relaxed: _ReadRelaxed, layer: int) -> Json:
    if len(text) > MAX_RELAXED_TEXT:
        raise ReadError("too-large", f"it is not strict JSON and is over the limit of {MAX_RELAXED_TEXT >> 20} MiB")
    if _ESCAPED_START.match(text):
        try:
            return _Layer(read_strict(f'"{text}"'))
        except NotStrict:
            if text.endswith("\\"):
                raise ReadError("truncated", "it ends inside a string") from None
    try:
        return read_relaxed(text, options, blob)
    except ReadError as error:
        if not layer:
            raise
        # The offset counts in the decoded text, which the model never saw.
        if error.code == "unparseable" and "{" not in text:
            raise ReadError("not-an-object", "it is a string") from None
        raise ReadError(error.code, error.reason) from None


def _container(text: str, options: Options, blob: Blob) -> Json:
    text = text.strip()
    if fenced := _FENCED.fullmatch(text):
        blob.notes.setdefault("surrounding-text", 0)
        text = fenced[1]
    if not text.startswith(("[", "{", "(")):
        return None
    reading = read_value(text, 0, options)
    if not _LEFT_OVER.match(text, reading.end):
        raise ReadError("unparseable", "more text follows the closing bracket", reading.end)
    if text[reading.end :].strip():
        _check_closers(text[reading.end :], reading)
        blob.notes.setdefault("surrounding-text", reading.end)
    return blob.take(reading)


def _check_closers(after: str, reading: Reading) -> None:
    # A tool that closes cut-off JSON by counting brackets writes ]} where }] belongs.
    if "inner-brace" in reading.notes and "}" in after:
        raise ReadError("ambiguous-parse", "its closing brackets are in the wrong order", reading.notes["inner-brace"])


def _arguments(text: str, options: Options, blob: Blob) -> Json:
    if text.startswith("{"):
        return _objects_or_snapshots(text, options, blob)
    if text.lstrip("\ufeff").strip() in _EMPTY:
        blob.notes.setdefault("empty-arguments", 0)
        return {}
    if (fence := _OPENING_FENCE.match(text)) and text.startswith("{", fence.end()):
        blob.notes.setdefault("surrounding-text", 0)
        return _objects(text, fence.end(), "", options, blob)
    core = _core(text)
    if (strict := _strict_but_for_its_ends(core, options, blob)) is not None:
        return strict
    whole = _without_braces(core, options, blob)
    if whole is not None:
        if core != text.strip():
            blob.notes.setdefault("surrounding-text", 0)
        return whole
    start, before = text.find("{", Reader(text, options).skip(0)), ""
    if start < 0:
        raise ReadError("unparseable", "it holds no JSON object, which starts with {")
    if text[:start].strip(" \t\r\n"):
        check_length_of_remarks(start)
        _check_tools(markup.called_tools(text[:start]), options)
        reasoning, before = surroundings.lead_in(_take_comments(text, 0, start, options, blob), options)
        blob.asides += [reasoning] if reasoning else []
        if before and "double-encoded" in blob.notes:
            raise ReadError("not-an-object", "it is a string")
        blob.remarks |= {start - 1: before} if before else {}
        blob.notes.setdefault("surrounding-text", 0)
    return _objects(text, start, before, options, blob)


def _strict_but_for_its_ends(text: str, options: Options, blob: Blob) -> Json:
    """An object in quotes with nothing escaped, or a tool's only member without its braces. None for any other."""
    if text.startswith('"{') and text.endswith('}"'):
        note, whole = "quoted-object", text[1:-1]
    elif options.only_property and text.startswith(f'"{options.only_property}"'):
        note, whole = "outer-braces", f"{{{text}}}"
    else:
        return None
    try:
        value = read_strict(whole)
    except NotStrict:
        return None
    if note == "outer-braces" and len(value) > 1:
        return None
    blob.notes.setdefault(note, 0)
    return value


def _take_comments(text: str, start: int, end: int, options: Options, blob: Blob) -> str:
    """The text from `start` to `end`, less the comments that it begins with."""
    between = text[start:end]
    # After a quote, what looks like a comment may be the rest of a string.
    if not between.lstrip().startswith(("//", "/*")) or '"' in between or "'" in between:
        return between
    reader = Reader(text, options)
    if (after := reader.skip(start)) > end:
        return between
    blob.notes.setdefault("relaxed-json", start)
    blob.remarks.update(reader.comments)
    return text[after:end]


def _core(text: str) -> str:
    """`text` without a byte-order mark, a fence and final special tokens."""
    text = text.lstrip("\ufeff").strip()
    if tokens := _FINAL_TOKENS.search(text, max(len(text) - 256, 0)):
        text = text[: tokens.start()]
    return fenced[1].rstrip() if (fenced := _FENCED.fullmatch(text)) else text


def _without_braces(text: str, options: Options, blob: Blob) -> Json:
    """The value of a text that is markup, or one string, array or scalar. None for an object, and for prose."""
    if block := markup.read_block(text):
        _check_tools({block.tool} if block.tool else set(), options)
        blob.notes.setdefault("parameter-markup", 0)
        blob.is_closed_markup = block.is_closed
        return _members(block.pairs)
    if (name := _CALLED_NAME.match(text)) and keywords.START.match(text, name.end()):
        _check_tools({name[0]} - {""}, options)
        reading = read_value(text, name.end(), options, keywords.KeywordReader)
        if text[reading.end :].strip():
            raise ReadError("ambiguous-parse", "more text follows the closing parenthesis", reading.end)
        return blob.take(reading)
    start = Reader(text, options).skip(0)
    if text.startswith("{", start):
        return None
    try:
        reading = read_value(text, 0, options)
    except ReadError as error:
        if error.code == "too-large" or (error.code == "truncated" and _CUT_LAYER.match(text, start)):
            raise ReadError(error.code, error.reason) from None
        return None
    if text[reading.end :].strip() or "bare-value" in reading.notes:
        return None
    value = blob.take(reading)
    return _Layer(value) if isinstance(value, str) else value


def _check_tools(names: set[str], options: Options) -> None:
    if not all(map(options.is_tool, names)):
        raise ReadError("ambiguous-parse", "it also names a different tool")


def _members(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    members: dict[str, Json] = {}
    for key, value in pairs:
        if not same(members.setdefault(key, value), value):
            raise ReadError("ambiguous-parse", f'the key "{key}" has two different values')
    return members


def _objects_or_snapshots(text: str, options: Options, blob: Blob) -> Json:
    earlier = dict(blob.notes)
    try:
        return _objects(text, 0, "", options, blob)
    except ReadError as error:
        # A text that is merely cut off, such as {"a":{"a":1}, can look like snapshots.
        if error.code in ("truncated", "too-large") or (last := snapshots.last_snapshot(text)) is None:
            raise
    blob.notes, blob.remarks, blob.long_string = {**earlier, "stream-snapshots": 0}, {}, None
    return last


def _objects(text: str, start: int, before: str, options: Options, blob: Blob) -> Json:
    """The object at `start`, after the lead-in `before`, provided that any others in the text say the same."""
    reading = first = read_value(text, start, options)
    for _ in range(_MAX_REPEATS):
        blob.take(reading)
        start = text.find("{", reading.end)
        gap = _take_comments(text, reading.end, start if start >= 0 else len(text), options, blob)
        if gap.strip(" \t\r\n"):
            check_length_of_remarks(len(gap))
            _check_closers(gap, reading)
            _check_tools(markup.called_tools(gap), options)
            if words := surroundings.words_after(gap, reading.end, before, reading.last_quote, options):
                blob.asides.append(words)
            blob.notes.setdefault("trailing-words" if words else "surrounding-text", reading.end)
        if start < 0:
            blob.long_string = first.long_string
            return first.value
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
        blob.notes.setdefault("repeated-object", start)
    raise ReadError("too-large", f"it repeats its object more than the limit of {_MAX_REPEATS} times")
