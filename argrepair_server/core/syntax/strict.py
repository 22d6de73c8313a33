"""Strict JSON at C speed, without the standard parser's silent losses."""

import json
import re
from collections.abc import Callable
from typing import NoReturn

import msgspec

from .errors import MAX_DEPTH, MAX_VALUES, ReadError, too_deep
from .patterns import regex
from .values import Json, is_deeper, read_float, read_integer


class NotStrict(Exception):
    """The text is not JSON, or repeats a key. The tolerant reader says which."""


class LongString(msgspec.Struct, frozen=True):
    """A decoded string and its strict JSON, which an answer may hold in place of encoding it again."""

    value: str
    json: str


def _object(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise NotStrict
    return members


def _constant(_name: str) -> NoReturn:
    raise NotStrict


_scan: Callable[[str, int], tuple[Json, int]] = vars(
    json.JSONDecoder(
        object_pairs_hook=_object, parse_float=read_float, parse_int=read_integer, parse_constant=_constant
    )
)["scan_once"]
scan_string: Callable[[str, int, bool], tuple[str, int]] = vars(json.decoder)["scanstring"]
"""Takes the offset after the opening quote, and whether a raw control character is an error."""
_decode_string: Callable[[str], str] = msgspec.json.Decoder(str).decode
_BETWEEN_STRINGS = regex(r'([^"]*+)(?:"(?:[^"\\]++|\\.)*+"?)?', re.DOTALL)
_BARE_QUOTE = regex(r'"(?<!\\")')
_SPACE = " \t\n\r"
_SHORT = 4096


def scan_strict(text: str, start: int) -> tuple[Json, int]:
    """The value at `start` and its end, at any depth that Python can bear. Raises NotStrict or a ReadError."""
    try:
        return _scan(text, start)
    except (ValueError, StopIteration):
        raise NotStrict from None
    except RecursionError:
        raise too_deep() from None


def starts_long_string(text: str, start: int) -> bool:
    return len(text) - start > 4 * _SHORT and not _BARE_QUOTE.search(text, start + 1, start + _SHORT)


def scan_long_string(text: str, start: int) -> LongString | None:
    """The string at `start`, if it is strict and only a little text follows it.

    msgspec decodes twice as fast as `json`, but must be told where the string ends. A wrong guess is no JSON string.
    """
    closer = _BARE_QUOTE.search(text, max(len(text) - _SHORT, start + 1))
    token = text[start : closer.end()] if closer else ""
    try:
        return LongString(_decode_string(token), token)
    except (msgspec.DecodeError, UnicodeError):
        return None


def check_size(text: str) -> None:
    """Raises a ReadError for a text whose values would take gigabytes, though the text itself is within its limit."""
    if len(text) <= 2 * MAX_VALUES or sum(map(text.count, ",[{")) <= MAX_VALUES:
        return
    count = 0
    for stretch in _BETWEEN_STRINGS.finditer(text):
        count += sum(text.count(mark, *stretch.span(1)) for mark in ",[{")
        if count > MAX_VALUES:
            raise ReadError("too-large", f"it holds more than the limit of {MAX_VALUES:,} values")


def read_strict(text: str) -> Json:
    """Raises NotStrict, or a ReadError for text that is past a limit."""
    check_size(text)
    value, end = scan_strict(text, len(text) - len(text.lstrip(_SPACE)) if text[:1] in _SPACE else 0)
    if end < len(text) and text[end:].strip(_SPACE):
        raise NotStrict
    if len(text) > 2 * MAX_DEPTH and is_deeper(value):
        raise too_deep()
    return value
