"""Step 4: the operations that a tool's own entry lists for its fields."""

import json
from typing import ClassVar

from ...policy.posture import Posture
from ...syntax.errors import MAX_DEPTH, ReadError
from ...syntax.patterns import regex
from ...syntax.strict import NotStrict, read_strict
from ...syntax.values import Json, dumps, is_deeper
from ..base.effects import Change, Effects, Rewrite
from ..base.rule import LISTED_FIELD, Rule
from ..base.site import Site

MAX_FIELD_UNITS = 1_048_576

_BODY = regex(r'(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+')
_ESCAPE = regex(r"\\(.)")
_LINE_BREAK = regex(r"""(?<!\\[a-z])(?<=[^\s"'`“”‘’\\])(?:\\r)?\\n""")
_WINDOWS_PATH = regex(
    r"(?<![^\W_])(?<!\\)[A-Za-z]:\\(?!n(?:[\\\sA-Z*#\-]|\d++[.)]))"  # a drive, but not "Plan A:" and a line break
    r"|(?<!\S)(?:\.\.?\\|\\\\[\w.\-]++\\[a-z]|[\w\-]++(?:\\[bfnrt][a-z][\w\-]*+)++\.[a-z]{1,4}\b)|%\w++%\\"
)


class FieldRule(Rule):
    """The family of operations that an entry may list under `fields`."""

    posture = Posture.MINIMAL
    when = LISTED_FIELD
    claims_keys = False
    moves = False
    operation: ClassVar[str]
    did: ClassVar[str]
    advice: ClassVar[str]

    @staticmethod
    def convert(value: Json) -> Json:
        """None leaves the value as it is."""
        raise NotImplementedError

    @staticmethod
    def may_keep_invalid(site: Site) -> bool:
        """Whether a converted value that fails the schema is still worth passing to the later steps."""
        return False

    @classmethod
    def rewrite(cls, site: Site) -> Effects:
        listed, place = site.run.policy.fields.get(site.place.field), site.place
        for rule in site.walk.rules.members(FieldRule):
            value = rule.convert(site.value) if rule.operation == listed else None
            if value is None or is_deeper(value, MAX_DEPTH - place.depth):
                continue
            if site.node.accepts(value) or rule.may_keep_invalid(site):
                change = Change(rule, place, rule.did.format(place.label), rule.advice.format(place.general_label))
                yield Rewrite(value, [change])


class FieldUnescape(FieldRule, name="field-unescape"):
    r"""Prose that was JSON-escaped twice is decoded once, in a field listed as `unescape`.

    The whole value must be a well-formed JSON string body with one of `\"`, `\\`, `\/` and `\uXXXX`, or
    with two or more escapes, one being a line break directly after a word or after punctuation other than
    a quote. A value is left as sent if it would decode again, holds a Windows path, or is over 1,048,576
    UTF-16 code units.

    Name: task
    Before: {"task": "Read it.\\nSay \\\"done\\\"."}
    After: {"task": "Read it.\nSay \"done\"."}
    """

    operation = "unescape"
    did = "Decoded the escapes in {}."
    advice = "Escape the text of {} only once."

    @staticmethod
    def convert(value: Json) -> Json:
        if not _is_short_text(value) or not _is_escaped(value) or _WINDOWS_PATH.search(value):
            return None
        escapes = _ESCAPE.findall(value)
        # \r\n is one line break, so it counts as one escape.
        has_lines = len(escapes) - value.count("\\r\\n") >= 2 and _LINE_BREAK.search(value)
        if set(escapes).isdisjoint('"\\/u') and not has_lines:
            return None
        decoded = json.loads(f'"{value}"')
        return None if _is_escaped(decoded) else decoded


class FieldParseJson(FieldRule, name="field-parse-json"):
    r"""The strict JSON text of an object becomes the object, in a field listed as `parseJson`.

    Name: yield
    Before: {"result": "{\"data\": 1}"}
    After: {"result": {"data": 1}}
    """

    operation = "parseJson"
    did = "Read {} as the object that it spells."
    advice = "Send {} as an object."

    @staticmethod
    def convert(value: Json) -> Json:
        try:
            parsed = read_strict(value) if _is_short_text(value) else None
        except (NotStrict, ReadError):
            return None
        return parsed if type(parsed) is dict else None

    @staticmethod
    def may_keep_invalid(site: Site) -> bool:
        # The text was invalid too, so nothing is lost, and the object's own keys and values may yet be repaired.
        return not site.valid and "object" in site.whole.types


class FieldStringify(FieldRule, name="field-stringify"):
    r"""An object or an array becomes its JSON text, in a field listed as `stringify`.

    Name: task
    Before: {"task": "Run it.", "config": {"retries": 2}}
    After: {"task": "Run it.", "config": "{\"retries\": 2}"}
    """

    operation = "stringify"
    did = "Wrote {} as JSON text."
    advice = "Send {} as a string."

    @staticmethod
    def convert(value: Json) -> Json:
        return dumps(value) if type(value) in (dict, list) else None


def _is_short_text(value: Json) -> bool:
    if type(value) is not str or len(value) > MAX_FIELD_UNITS:
        return False
    return len(value.encode("utf-16-le", "surrogatepass")) <= 2 * MAX_FIELD_UNITS


def _is_escaped(text: str) -> bool:
    return "\\" in text and _BODY.fullmatch(text) is not None
