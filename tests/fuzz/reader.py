"""The tolerant reader: it raises only ReadError, agrees with json and json5, and never dispatches a cut-off object."""

import json
import math
import re

import json5
from msgspec.structs import replace

from argrepair_server import Repairer
from argrepair_server.core.syntax.blob import read_arguments, read_container
from argrepair_server.core.syntax.errors import ReadError
from argrepair_server.core.syntax.reader import Options, Reader, read_value
from tests.fuzz.harness import fuzz, require
from tests.support.slow import without_fast_paths

# Each byte from 128 up stands for a piece that mutation would seldom find by itself.
PIECES = [
    *("true", "false", "null", "True", "None", "NaN", "Infinity", "0x1F", "1e3", "-0", "1e999", "0.1", "9" * 20),
    *('{"a":', '"b":', '"a"', "{a:", "'b'", ", ", '"}', "{}", "[]", "/*", "*/", "//", "...", "a/b", "C:\\"),
    *("\\u00e9", "\\ud83d", "\\ude00", "\\x41", '\\"', "\\'", "\\\\", "\\n", "\\d", "\\u", "\r\n"),
    *"“”‘’…é😀٣²\u00a0\u0085\u0301\u200c\u2028\u2029\u2160\u3000\ufeff\ud800",
    *("```json\n", "```", '<|"|>', "<|call|>", "[TOOL_CALLS]", "functions.t", "<function=t>", "</function>"),
    *('<parameter name="a">', "</parameter>", "<parameter=b>", "<arg_key>", "</arg_key>", "<arg_value>"),
    *("</arg_value>", '<invoke name="t">', "</invoke>", "<tool_call>", "</tool_call>"),
    *("\\b", "\\r", "\\_", "[THINK]", "</think>", "<think>", " the ", ', \\"b>', "}}]"),
]
ALPHABET = [*map(chr, range(128)), *(PIECES * 2)[:128]]
SEEDS = [
    rb'{"a": "x\n\u00e9\"", "b": [1, -2.5e3, true, null, {"c": {}}]}',
    b"// c\n{a: 'x', /* d */ $b: [0x1F, +.5, 5.,],}",
    b"{ab:1}",
    rb"""{'a': 'x\n"', b: True, "c": "d",}""",
    b"['a',1]",
    b"{a:'b'/**/,c:1//\n}",
    rb"""{'a': (1, None), b = "C:\dir" "c": "say "hi" now", d: a/b}""",
    rb'"{\"a\": \"{\\\"b\\\": 1}\"}"',
    b'Here: ```json\n{{"a": 1}}{"a": 1}\n```<|call|>',
    b'<invoke name="t"><parameter name="a">1</parameter></invoke>',
    rb'{"a": [{"b": 1, {"b": 2],\n"b": *.c}',
    b'{"a{"a": "x{"a": "x"}',
    b't(a="x", b=[1])',
    b'<think>a</think>So: [{"a": "x<|im_end|>"}]',
    b'"{"a": 1}"',
    b'"a": {"b": 1}',
    rb'{"a": "[{\"c\": 1, \"b>\nx"}',
    rb'{"a": [{"c": 1, "b": "x"}, {"b": "x"}]}',
    rb'{"a": "[{\"c\": 1}}]", "b": "x\n</parameter"}',
]

STRICT = Options(("a", "b").__contains__, is_tool="t".__eq__)
GUESSING = replace(STRICT, add_final_brace=True, keep_mixed_escapes=True)
REPAIRER = Repairer({"name": "t", "inputSchema": {"properties": {"a": {}, "b": {}}}})
ITEMS = {"type": "array", "items": {"properties": {"c": {"type": "integer"}}}}
SHAPED = [
    Repairer({"name": "t", "inputSchema": {"properties": properties, "required": list(properties)}})
    for properties in ({"a": ITEMS, "b": {"type": "string"}}, {"a": {"type": ["string", "object"]}})
]

# The differences that the rule `relaxed-json` states, by the reason that the reader gives.
STATED = re.compile(
    "has two different values|is out of range|than the limit|a backslash ends a line|may be an escape or"
    "|mixes unescaped backslashes|a string holds both|may be a comment|a comment stands in|is an expression"
    "|a comment stands where|written unlike the others|its four hex digits"
)
NOT_FINITE = re.compile("NaN|Infinity")


def decode(data):
    return "".join([ALPHABET[byte] for byte in data])


def attempt(read, *arguments):
    try:
        return read(*arguments)
    except ReadError as fault:
        return fault


def reference(loads, text):
    """A list that holds the value, and is empty if the text is not accepted."""
    try:
        return [loads(text)]
    except (ValueError, RecursionError):
        return []


def joined(text):
    """json5 leaves the halves of a surrogate pair apart."""
    return text.encode("utf-16", "surrogatepass")


def agree(ours, theirs):
    if isinstance(theirs, dict):
        return isinstance(ours, dict) and agree([*map(list, ours.items())], [*map(list, theirs.items())])
    if isinstance(theirs, list):
        return isinstance(ours, list) and len(ours) == len(theirs) and all(map(agree, ours, theirs))
    if isinstance(theirs, str):
        return isinstance(ours, str) and joined(ours) == joined(theirs)
    if theirs is None or isinstance(theirs, bool):
        return ours is theirs
    if ours is None or isinstance(ours, bool | str | list | dict):
        return False
    return math.isfinite(theirs) and float(ours) == theirs if isinstance(theirs, float) else ours == theirs


def compare(name, text, reading, theirs):
    if isinstance(reading, ReadError):
        at = reading.offset or 0
        stated = STATED.search(reading.reason) or NOT_FINITE.search(text)
        escape_in_key = reading.reason in ("expected a key", "expected a colon") and text.startswith("\\u", at)
        require(stated or escape_in_key, f"{name} accepts it, but {reading.reason}")
    elif "literal-backslash" not in reading.notes or name == "json":
        require(agree(reading.value, theirs), f"{name} reads another value")
        end = attempt(Reader(text, Options(document=True)).skip, reading.end)
        require(end == len(text), f"{name} reads further")


def check_prefixes(text):
    for end in range(text.index("{") + 1, text.rindex("}") + 1):
        require(isinstance(attempt(read_arguments, text[:end], STRICT), ReadError), "a prefix is read")
    # The whole cascade is slower, so it gets only the cuts that look most like an end.
    for closer in re.finditer(r'[}\]"]', text[: text.rindex("}")]):
        result = REPAIRER.repair("t", text[: closer.end()], finish_reason="stop")
        require(result.status == "unrepairable", "a prefix is dispatched")


def check(text):
    attempt(read_arguments, text, GUESSING)
    attempt(read_container, text, STRICT)
    for repairer in (REPAIRER, *SHAPED):
        result = repairer.repair("t", text, finish_reason="stop")  # raises on a bug
        is_stable = result.status != "repaired" or repairer.repair("t", result.arguments).status == "clean"
        require(is_stable, "it is not stable")
    blob = attempt(read_arguments, text, STRICT)
    reading = attempt(read_value, text, 0, STRICT)
    with without_fast_paths():
        require(repr(attempt(read_arguments, text, STRICT)) == repr(blob), "a fast path reads otherwise")
    if found := reference(json.loads, text):
        compare("json", text, reading, found[0])
        if isinstance(found[0], dict) and not isinstance(reading, ReadError):
            require(not isinstance(blob, ReadError) and agree(blob.value, found[0]), "a strict object is not read")
            require(blob.notes.keys() <= {"repeated-key"}, "a strict object is called repaired")
            check_prefixes(text)
    elif found := reference(json5.loads, text):
        compare("json5", text, reading, found[0])
        if isinstance(found[0], dict) and not isinstance(blob, ReadError) and "literal-backslash" not in blob.notes:
            require(agree(blob.value, found[0]), "json5 reads other arguments")


if __name__ == "__main__":
    fuzz(check, decode, SEEDS, max_length=96)
