"""Generated schemas, calls that fit them, and the ways that models damage those calls."""

import json
import re

from hypothesis import strategies as st

# No two are aliases or near misses of each other, so a damaged call still has one reading.
NAMES = ["path", "content", "dryRun", "max_depth", "command", "labels", "userId", "kindOf"]
ALIASES = {"path": "file_path", "content": "text", "command": "cmd"}
MEMBERS = ["in_progress", "Done", "read-only"]

words = st.sampled_from(["a.md", "x y", "007", "5", "true", "it's", 'say "hi"', "C:\\temp", "é😀", "{", "a\nb", "}"])
texts = words | st.text(min_size=1, max_size=6)
integers = st.integers(-5, 100) | st.sampled_from([2**53 + 1, 1187654321098765433, -(10**25) - 1])
numbers = st.sampled_from([0.1, 2.5, -19.99, 1e-7]) | integers
postures = st.sampled_from(["off", "minimal", "standard", "standard", "lenient"])

SCALARS = [
    ({"type": "string"}, texts),
    ({"type": "integer"}, integers),
    ({"type": "number"}, numbers),
    ({"type": "boolean"}, st.booleans()),
    ({"enum": MEMBERS}, st.sampled_from(MEMBERS)),
    ({"type": "integer", "minimum": 1, "maximum": 9, "default": 3}, st.integers(1, 9)),
    ({"type": "string", "maxLength": 4}, st.sampled_from(["a", "abcd"])),
]


@st.composite
def shapes(draw, defs, depth):
    """A schema, and a strategy for the values that satisfy it."""
    kind = draw(st.sampled_from(["scalar"] * 5 + ["array", "object", "map", "nullable", "tagged", "ref", "tuple"]))
    if kind == "scalar" or depth == 0:
        return draw(st.sampled_from(SCALARS))
    if kind == "object":
        return draw(objects(defs, depth - 1))
    if kind == "tagged":
        branches = [draw(objects(defs, depth - 1, tag)) for tag in ("one", "two")]
        keyword = draw(st.sampled_from(["anyOf", "oneOf"]))
        return {keyword: [schema for schema, _ in branches]}, st.one_of([values for _, values in branches])
    schema, values = draw(shapes(defs, depth - 1))
    if kind == "array":
        return {"type": "array", "items": schema}, st.lists(values, max_size=3)
    if kind == "tuple":
        tuples = st.tuples(values, st.booleans()).map(list)
        return {"type": "array", "prefixItems": [schema, {"type": "boolean"}], "minItems": 2}, tuples
    if kind == "map":
        keys = st.sampled_from(["a b", "c/d", "e~f"])
        return {"type": "object", "additionalProperties": schema}, st.dictionaries(keys, values, max_size=2)
    if kind == "nullable":
        return {"anyOf": [schema, {"type": "null"}]}, values | st.none()
    defs[name := f"d{len(defs)}"] = schema
    return {"allOf": [{"$ref": f"#/$defs/{name}"}]}, values


@st.composite
def objects(draw, defs, depth, tag=None):
    names = draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=4, unique=True))
    members = {name: draw(shapes(defs, depth)) for name in names}
    required = [name for name in names if draw(st.booleans())]
    if tag:
        members["tag"] = ({"const": tag}, st.just(tag))
        required.append("tag")
    schema = {"type": "object", "properties": {name: shape[0] for name, shape in members.items()}, "required": required}
    if draw(st.booleans()):
        schema["additionalProperties"] = False
    values = st.fixed_dictionaries(
        {name: members[name][1] for name in required},
        optional={name: shape[1] for name, shape in members.items() if name not in required},
    )
    return schema, values


@st.composite
def valid_calls(draw):
    """A schema, and arguments that satisfy it with declared keys alone."""
    defs = {}
    schema, values = draw(objects(defs, 2))
    return {**schema, "$defs": defs}, draw(values)


def respellings(name):
    snake = re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), name)
    return [name.upper(), snake.title(), snake.replace("_", "-") + " ", ALIASES.get(name, f'"{name}"')]


def _sometimes(draw, one_in):
    return draw(st.integers(1, one_in)) == one_in


def respell(draw, value, stringify=False):
    """Damage that keeps the meaning: other spellings of the keys and the scalars."""
    if isinstance(value, dict):
        return {
            draw(st.sampled_from(respellings(key))) if key in NAMES and _sometimes(draw, 3) else key: respell(
                draw, item, stringify=True
            )
            for key, item in value.items()
        } if not (stringify and _sometimes(draw, 6)) else json.dumps(value)  # fmt: skip
    if isinstance(value, list):
        return json.dumps(value) if _sometimes(draw, 4) else [respell(draw, item, stringify=True) for item in value]
    if value in MEMBERS:
        return draw(st.sampled_from([value, value.upper(), value.replace("_", " ")]))
    return json.dumps(value) if isinstance(value, (int, float)) and _sometimes(draw, 3) else value


def maul(draw, value):
    """Damage of any kind, whether or not it can be undone."""
    if _sometimes(draw, 8):
        others = [None, "", [value], {"item": value}, {"arguments": value}, {}, 2.5, 11, "007", "9007199254740993"]
        return draw(st.sampled_from(others) | texts)
    if isinstance(value, list):
        return [maul(draw, item) for item in value]
    if not isinstance(value, dict):
        return value
    damaged = {key: maul(draw, item) for key, item in value.items() if not _sometimes(draw, 12)}
    if _sometimes(draw, 3):
        key = draw(st.sampled_from(["note", "where", "dryRum", "file", "labels[0]", "not an identifier", *NAMES]))
        damaged[key] = draw(texts | integers | st.none() | st.booleans())
    return damaged


def spell_text(draw, value):
    """The value as an object, or as text in a syntax that keeps its meaning."""
    text = json.dumps(value, ensure_ascii=False)
    forms = [value, text, json.dumps(text), f"```json\n{text}\n```", text + text, "{}" + text, text + "<|call|>"]
    if value and isinstance(value, dict):
        forms += [text[:-1] + ",}", repr(value)]
    return draw(st.sampled_from(forms))


@st.composite
def damaged_calls(draw):
    """A schema, the damaged value, and that value as it is sent."""
    schema, meant = draw(valid_calls())
    value = respell(draw, meant) if draw(st.booleans()) else meant
    value = maul(draw, value) if draw(st.booleans()) else value
    value = value if isinstance(value, dict) else {"arguments": value}
    return schema, value, spell_text(draw, value)
