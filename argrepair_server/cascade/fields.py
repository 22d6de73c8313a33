"""Step 4: the operations that a tool's own entry lists for its fields."""

import json

from ..policy.posture import Posture
from ..syntax.faults import MAX_DEPTH, Fault
from ..syntax.patterns import regex
from ..syntax.strict import NotStrict, read_strict
from ..syntax.values import Json, dumps, is_deeper
from .rules import Rule
from .site import Site

MAX_FIELD_UNITS = 1_048_576

_BODY = regex(r'(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+')
_ESCAPE = regex(r"\\(.)")
_LINE_BREAK = regex(r"""(?<!\\[a-z])(?<=[^\s"'`“”‘’\\])(?:\\r)?\\n""")
_WINDOWS_PATH = regex(
    r"(?<![^\W_])(?<!\\)[A-Za-z]:\\(?!n(?:[\\\sA-Z*#\-]|\d++[.)]))"  # a drive, but not "Plan A:" and a line break
    r"|(?<!\S)(?:\.\.?\\|\\\\[\w.\-]++\\[a-z]|[\w\-]++(?:\\[bfnrt][a-z][\w\-]*+)++\.[a-z]{1,4}\b)|%\w++%\\"
)


class FieldUnescape(Rule, name="field-unescape", posture=Posture.MINIMAL):
    r"""Prose that was JSON-escaped twice is decoded once, in a field listed as `unescape`.

    The whole value must be a well-formed JSON string body with one of `\"`, `\\`, `\/` and `\uXXXX`, or
    with two or more escapes, one being a line break directly after a word or after punctuation other than
    a quote. A value is left as sent if it would decode again, holds a Windows path, or is over 1,048,576
    UTF-16 code units.

    Name: task
    Before: {"task": "Read it.\\nSay \\\"done\\\"."}
    After: {"task": "Read it.\nSay \"done\"."}
    """


class FieldParseJson(Rule, name="field-parse-json", posture=Posture.MINIMAL):
    r"""The strict JSON text of an object becomes the object, in a field listed as `parseJson`.

    Name: yield
    Before: {"result": "{\"data\": 1}"}
    After: {"result": {"data": 1}}
    """


class FieldStringify(Rule, name="field-stringify", posture=Posture.MINIMAL):
    r"""An object or an array becomes its JSON text, in a field listed as `stringify`.

    Name: task
    Before: {"task": "Run it.", "config": {"retries": 2}}
    After: {"task": "Run it.", "config": "{\"retries\": 2}"}
    """


def _is_short_text(value: Json) -> bool:
    if type(value) is not str or len(value) > MAX_FIELD_UNITS:
        return False
    return len(value.encode("utf-16-le", "surrogatepass")) <= 2 * MAX_FIELD_UNITS


def _is_escaped(text: str) -> bool:
    return "\\" in text and _BODY.fullmatch(text) is not None


def _unescape(value: Json) -> Json:
    if not _is_short_text(value) or not _is_escaped(value) or _WINDOWS_PATH.search(value):
        return None
    escapes = _ESCAPE.findall(value)
    # \r\n is one line break, so it counts as one escape.
    has_lines = len(escapes) - value.count("\\r\\n") >= 2 and _LINE_BREAK.search(value)
    if set(escapes).isdisjoint('"\\/u') and not has_lines:
        return None
    decoded = json.loads(f'"{value}"')
    return None if _is_escaped(decoded) else decoded


def _parse_json(value: Json) -> Json:
    try:
        parsed = read_strict(value) if _is_short_text(value) else None
    except (NotStrict, Fault):
        return None
    return parsed if type(parsed) is dict else None


def _stringify(value: Json) -> Json:
    return dumps(value) if type(value) in (dict, list) else None


_OPERATIONS = {
    "unescape": (FieldUnescape, _unescape, "Decoded the escapes in {}.", "Escape the text of {} only once."),
    "parseJson": (FieldParseJson, _parse_json, "Read {} as the object that it spells.", "Send {} as an object."),
    "stringify": (FieldStringify, _stringify, "Wrote {} as JSON text.", "Send {} as a string."),
}
RULES = frozenset(rule.name for rule, *_ in _OPERATIONS.values())


def rewrite(site: Site) -> bool:
    fields = site.run.policy.fields
    if not fields or (operation := fields.get(site.place.field)) is None:
        return False
    rule, apply, did, advice = _OPERATIONS[operation]
    value = apply(site.value) if site.run.allows(rule) else None
    if value is None or is_deeper(value, MAX_DEPTH - site.place.depth):
        return False
    # Later steps may yet mend a parsed object, but only where the text was no good as it was.
    if not site.node.accepts(value) and (site.valid or rule is not FieldParseJson or "object" not in site.types):
        return False
    site.change(rule, site.place, did.format(site.place.label), advice.format(site.place.general_label))
    site.replace(value)
    return True
