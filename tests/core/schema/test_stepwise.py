"""What stands in for jsonschema-rs on a slow question must give the answer that jsonschema-rs would."""

from decimal import Decimal

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from argrepair_server.core.schema.bounded import piece
from argrepair_server.core.schema.bounded.budget import Budget
from argrepair_server.core.schema.bounded.native import compile_native
from argrepair_server.core.schema.bounded.stepwise import Stepwise

KEYS = st.sampled_from("abc")
SCALARS = st.sampled_from([None, True, False, 0, 1, 1.0, 2.5, 10**30, 1e30, Decimal("0." + "1" * 30), "", "a", "ab"])
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3), max_leaves=5
)
NAMES = st.lists(KEYS, unique=True, max_size=2)
TYPES = st.lists(st.sampled_from(["object", "array", "string", "integer", "null"]), min_size=1, unique=True)
PLAIN = {
    **dict.fromkeys(("minLength", "maxLength", "minItems", "maxItems", "minProperties"), st.integers(0, 2)),
    **dict.fromkeys(("maxProperties", "minContains", "maxContains", "minimum", "exclusiveMaximum"), st.integers(0, 2)),
    "type": TYPES,
    "enum": st.lists(VALUES, max_size=3),
    "const": VALUES,
    "required": NAMES,
    "dependentRequired": st.dictionaries(KEYS, NAMES),
    "uniqueItems": st.booleans(),
    "pattern": st.sampled_from(["^a", "b(?!c)"]),
    "$ref": st.just("#/$defs/0"),
}


def holding(inner):
    ones = ("items", "additionalProperties", "contains", "propertyNames", "not", "if", "then", "else")
    keywords = {
        **dict.fromkeys((*ones, "unevaluatedItems", "unevaluatedProperties"), inner),
        **dict.fromkeys(("allOf", "anyOf", "oneOf", "prefixItems"), st.lists(inner, min_size=1, max_size=3)),
        **dict.fromkeys(("properties", "patternProperties", "dependentSchemas"), st.dictionaries(KEYS, inner)),
    }
    return some_of(keywords | PLAIN)


def some_of(keywords):
    members = st.one_of([st.tuples(st.just(keyword), values) for keyword, values in keywords.items()])
    return st.lists(members, min_size=1, max_size=3).map(dict)


SCHEMAS = holding(st.booleans() | holding(st.booleans() | some_of(PLAIN)))
DEFS = {"0": {"properties": {"a": {"$ref": "#/$defs/0"}}, "prefixItems": [{"type": ["integer"]}], "maxLength": 1}}
NO_OTHERS = {"unevaluatedProperties": False, "unevaluatedItems": False}
SAMPLES = [{}, {"a": 1}, {"b": 1}, {"a": "ab", "b": 1}, [], [1], [1, "a"], ["a", 1], [1, 1.0], [1, True], "ab"]


@given(SCHEMAS, st.booleans(), st.lists(VALUES, max_size=3))
@example({"if": {"required": ["a"], "properties": {"a": True}}, "else": {"properties": {"b": True}}}, True, [])
@example({"anyOf": [{"properties": {"a": True}}, {"properties": {"b": True}}, {"contains": {"const": 1}}]}, True, [])
@example({"not": {"not": {"properties": {"a": True}}}, "$ref": "#/$defs/0"}, True, [])
@example({"uniqueItems": True}, False, [[{"a": 1, "b": [2]}, {"b": [2.0], "a": 1}], [[], {}], [0, False], ["1/1", 1]])
def test_each_keyword(schema, closes, values):
    document = {**schema, **(NO_OTHERS if closes else {}), "$defs": DEFS}
    native = compile_native(document)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(piece, "weigh", lambda *_: None)
        stepwise = Stepwise(document)
        for value in (*values, *SAMPLES):
            assert Budget().spend_on(stepwise.accepts, value) == native(value), value


@pytest.mark.parametrize("index", [0, 1, 127, 128, 129, 59_999])
def test_every_item_of_a_long_array_is_checked(index):
    stepwise = Stepwise({"prefixItems": [{"const": 0}], "items": {"type": ["integer"]}})
    items = list(range(60_000))
    assert Budget().spend_on(stepwise.accepts, items)
    items[index] = "x"
    assert not Budget().spend_on(stepwise.accepts, items)


def test_an_answer_that_was_assumed_in_a_loop_is_not_used_outside_it():
    first, second = {"$ref": "#/$defs/0"}, {"$ref": "#/$defs/1"}
    stepwise = Stepwise({"anyOf": [first, second], "$defs": {"0": {"allOf": [second, {"const": "a"}]}, "1": first}})
    assert [Budget().spend_on(stepwise.accepts, value) for value in ("a", "b")] == [True, False]
