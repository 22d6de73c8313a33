"""Arguments in JSON, alone or in an envelope that also holds the name. Their text goes to the cascade as it is."""

import contextlib
import re

from ...syntax.errors import MAX_RELAXED_TEXT, ReadError
from ...syntax.names import fold
from ...syntax.patterns import regex
from ...syntax.reader import Options, ends_once, read_value
from ...syntax.strict import NotStrict, scan_strict
from ...syntax.values import Json
from ..cursor import GAP, NAME, Cursor, NotACall, after_space
from . import literals

_NAME_KEYS = ("name", "function_name", "tool_name", "tool", "function")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "input", "tool_input")
_IDLE_KEYS = ("id", "tool_call_id", "type", "index")
_KEYS = "|".join((*_NAME_KEYS, *_ARGUMENT_KEYS, *_IDLE_KEYS, "tool_calls"))
ENVELOPE = rf"""\{{{GAP}["']?(?:{_KEYS})["']?{GAP}:"""
PAIR = rf"""\(["']({NAME})["'],{GAP}(?=\{{)"""
"""A name and its arguments in a tuple."""
FENCE = r"(?:```|~~~)(?i:json[5c]?|python|py|text|tool_calls?|tool_code)?+"
CALLS = rf"(?:{FENCE}{GAP})?(?:\[{GAP})?(?:\{{|{NAME}\()"
"""How the body of `read_calls` starts."""

# The cascade reads the text again, and knows which names are declared.
ANY_NAME = Options(is_property=lambda _: True, keep_mixed_escapes=True, trusts_json5=True)
_FENCE, _FENCE_END = regex(FENCE), regex(r"```|~~~")
_KEY = regex(r"""["']?([\w\-]{1,64}+)["']?\s*+:""")
_OPEN, _CLOSE, _COMMA = regex(r"\{"), regex(r"\}"), regex(",")
_OPEN_LIST, _CLOSE_LIST = regex(r"\["), regex(r"[,)}]?\s*+\]")
_OPEN_MESSAGE = regex(rf"""\{{{GAP}["']?tool_calls["']?{GAP}:""")
_PAIR, _CLOSE_PAIR = regex(PAIR), regex(r"\)")
_NEXT = regex(rf"[,;]?\s*+(?=\{{|{NAME}\(|{PAIR})")
_SURPLUS = regex(r"""[}\])]++|["';](?=\s*+<)""")
_AFTER_ENVELOPE = regex(r"[,;]?\s*+\{|\]|</tool_call>")
_AFTER_STRING = regex(r"\s*+(?:[,}<]|\Z)")
_BEFORE_FUNCTION = regex(r""",\s*+["']?function["']?\s*+:\s*+\{""")
_PIECE_OF_A_KEY = regex(r"""["']?[\w\-]*+["']?\s*+\Z""")


def read_arguments(cursor: Cursor, head: re.Match[str]) -> None:
    """Read the JSON arguments after a head that names the tool."""
    is_fenced = cursor.take(_FENCE)
    cursor.add(_value(cursor)[0])
    cursor.take(_SURPLUS)
    if is_fenced:
        cursor.take(_FENCE_END)


def read_calls(cursor: Cursor, head: re.Match[str], *, is_marked: bool = True) -> None:
    """Read envelopes, pairs or Python calls: one, several, or a list of them, perhaps in a fence or a message."""
    is_fenced, is_message, is_list = cursor.take(_FENCE), cursor.take(_OPEN_MESSAGE), cursor.take(_OPEN_LIST)
    while True:
        if cursor.peek(_OPEN):
            cursor.add(_envelope(cursor, is_marked=is_marked))
        elif pair := cursor.take(_PAIR):
            cursor.name = pair[1]
            arguments = _value(cursor)[0]
            if not cursor.take(_CLOSE_PAIR):
                raise cursor.expected("the ) of the call")
            cursor.add(arguments)
        else:
            literals.read_python_call(cursor)
        if not cursor.take(_NEXT):
            break
    if is_list and not cursor.take(_CLOSE_LIST):
        raise cursor.expected("the ] of the list of calls")
    if is_message and cursor.peek(_COMMA):
        raise ReadError("unparseable", "the object has more than its list of calls")
    if is_message and not cursor.take(_CLOSE):
        raise cursor.expected("the } after the list of calls")
    cursor.take(_SURPLUS)
    if is_fenced:
        cursor.take(_FENCE_END)


def value_of(arguments: object) -> Json:
    """A call's arguments, as far as they can be read without repairs. An envelope may hold them in a string."""
    with contextlib.suppress(ReadError):
        for _ in range(2):
            if isinstance(arguments, str):
                arguments = _read(arguments, after_space(arguments, 0))[0]
    return arguments


def _value(cursor: Cursor) -> tuple[str, Json]:
    """The next value's text, and the value."""
    start = after_space(cursor.text, cursor.at)
    value, cursor.at = _read(cursor.text, start)
    return cursor.text[start : cursor.at], value


def _read(text: str, start: int) -> tuple[Json, int]:
    try:
        value, end = scan_strict(text, start)
        if type(value) is str and not _AFTER_STRING.match(text, end):
            raise NotStrict  # the quote may be inside the string
    except NotStrict:
        if len(text) - start > MAX_RELAXED_TEXT:
            raise ReadError("too-large", "it is not strict JSON and is over the limit of 8 MiB") from None
        reading = read_value(text, start, ANY_NAME)
        value, end = reading.value, reading.end
    return value, end


def _envelope(cursor: Cursor, *, is_marked: bool, depth: int = 0) -> str:
    """The text of the arguments. The name is left in the cursor."""
    cursor.take(_OPEN)
    arguments, others, idle, may_end = None, [], [], False
    while not cursor.take(_CLOSE) and not (may_end and cursor.peek(_AFTER_ENVELOPE)):
        member = cursor.take(_KEY)
        if member is None:
            raise _malformed(cursor, "a key")
        key = member[1]
        if key == "function" and cursor.peek(_OPEN) and not (depth or arguments or cursor.name):
            arguments = _envelope(cursor, is_marked=is_marked, depth=1)
        else:
            text, value = _value(cursor)
            if key not in _ARGUMENT_KEYS and text.startswith(("/", "#")):
                raise ReadError("unparseable", "a comment stands outside the arguments")
            if key in _NAME_KEYS and isinstance(value, str) and not cursor.name:
                cursor.name = str(value)
            elif key in _ARGUMENT_KEYS and arguments is None:
                if key == "parameters" and _is_schema(value):
                    raise NotACall
                arguments, may_end = text, type(value) is dict and _is_closed_for_sure(value, cursor)
            elif key not in _IDLE_KEYS:
                others.append(key)
            elif (key, value) != ("type", "function") or not cursor.peek(_BEFORE_FUNCTION):
                idle.append(key)
        may_end = may_end and key in _ARGUMENT_KEYS
        if not (cursor.peek(_CLOSE) or (may_end and cursor.peek(_AFTER_ENVELOPE)) or cursor.take(_COMMA)):
            raise _malformed(cursor, "a comma or }")
    if not is_marked and (others or (arguments is None and not _is_a_further_call(cursor))):
        raise NotACall
    if others:
        raise _stray_key(others[0])
    for key in idle:
        check_is_idle(key, cursor)
    return "{}" if arguments is None else arguments


def check_is_idle(key: str, cursor: Cursor) -> None:
    """Raises a ReadError if a key beside the call's name, such as `id`, may be one of the tool's own parameters."""
    tool = cursor.offer.tool(cursor.name)
    if tool and any(fold(key) in option.spellings for option in tool.tool.as_written.alternatives):
        raise _stray_key(key)


def _stray_key(key: str) -> ReadError:
    return ReadError("ambiguous-parse", f"the call has the key {key} beside its name and its arguments")


def _is_a_further_call(cursor: Cursor) -> bool:
    """Whether a name alone is a call: it is if it follows another, and its tool takes nothing."""
    tool = cursor.offer.toolbox.by_name.get(cursor.name)
    return bool(cursor.calls and tool and not tool.tool.property_names)


def _is_closed_for_sure(arguments: dict[str, Json], cursor: Cursor) -> bool:
    """Whether one } that is missing after these arguments must be the envelope's.

    Otherwise it is that of their last object, some of whose keys would then be the tool's own parameters.
    """
    if not arguments or ends_once(arguments):
        return True
    tool, inner = cursor.offer.tool(cursor.name), next(reversed(arguments.values()))
    if tool is None or not ends_once(inner):
        return False
    root = tool.tool.as_written
    options = root.child_if_quick(next(reversed(arguments))).alternatives
    declared = {name for option in options for name in option.properties}
    return all(key in declared and key not in root.properties for key in inner)


def _malformed(cursor: Cursor, wanted: str) -> ReadError:
    return cursor.expected(wanted) if cursor.peek(_PIECE_OF_A_KEY) else ReadError("unparseable", f"expected {wanted}")


def _is_schema(value: Json) -> bool:
    """Whether it is a schema, as in a tool's definition. A model's echo of one round its values is not."""
    properties = value.get("properties") if type(value) is dict else None
    return (
        type(properties) is dict
        and fold(str(value.get("type"))) in ("object", "dict")
        and all(
            type(item) is dict and not item.keys().isdisjoint(("type", "$ref", "anyOf")) for item in properties.values()
        )
    )
