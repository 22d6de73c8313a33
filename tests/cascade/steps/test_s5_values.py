import pytest

from tests.support.tools import BOOLEAN, INTEGER, NULL, NUMBER, STRING, array, exactly, obj, outcome, result_of

ITEM = obj(name=STRING)
OMITTED = object()

CASES = [
    (INTEGER, "4.0", 4),
    (INTEGER, "1e3", 1000),
    (INTEGER, "1e23", 10**23),
    (INTEGER, "9007199254740993.0", 9007199254740993),
    (NUMBER, "9007199254740993", 9007199254740993),
    (NUMBER, "0.1234567890123456789012", "invalid"),
    (NUMBER, "1e999", "invalid"),
    (INTEGER, " 5", "invalid"),
    (INTEGER, "٥", "invalid"),
    (INTEGER, True, "invalid"),
    (BOOLEAN, "yes", "invalid"),
    (BOOLEAN, 1, "invalid"),
    (STRING, True, "invalid"),
    (STRING, 1.0, "invalid"),
    ({"anyOf": [{**INTEGER, "maximum": 9}, STRING]}, 10, "invalid"),
    ({"anyOf": [{"const": "auto"}, INTEGER]}, "5", 5),
    ({"type": ["integer", "array"]}, "5", "ambiguous-value"),
    ({"enum": ["12", "a"]}, "1-2", "invalid"),
    ({"enum": ["2024-01"]}, "2024_01", "2024-01"),
    ({"enum": ["5"]}, 5, "5"),
    (array(INTEGER), "5", [5]),
    (array(STRING), "a|b", "invalid"),
    (array(STRING), "<item>a</item>", "invalid"),
    (array(STRING), '"a.txt"', "invalid"),
    ({"anyOf": [{"const": "all"}, array({"enum": ["x", "y"]})]}, "x", ["x"]),
    ({"prefixItems": [array(STRING), INTEGER]}, ["x", 1], [["x"], 1]),
    (array(STRING), "see [1] first", "invalid"),
    (array(STRING), '["a"]}', ["a"]),
    (array(STRING), '["a", "b', "truncated"),
    (array(STRING), "[a, b]", "invalid"),
    (array({}), False, "invalid"),
    (array(array(INTEGER)), [1, 2], "invalid"),
    (array(ITEM), '{"name": "a"}', [{"name": "a"}]),
    (array(ITEM), {"items": [{"name": "a"}]}, "invalid"),
    (array({"type": "object"}), {"0": "a"}, "invalid"),
    (INTEGER, ["5"], 5),
    (ITEM, [{"name": "a"}], {"name": "a"}),
    (ITEM, [{"name": "a"}] * 2, "invalid"),
    (array(STRING), dict(zip("012", "[1]", strict=True)), "invalid"),
    ({"enum": ["hours", "https"]}, "Hour", "hours"),
    ({"enum": ["hours", "https"]}, "http", "invalid"),
    ({"enum": ["", ","]}, " ", "invalid"),
    ({"enum": ["none", "all"]}, "None", "none"),
    ({"prefixItems": [INTEGER, BOOLEAN]}, ["1", "true"], [1, True]),
    ({"additionalProperties": INTEGER}, {"a": "1"}, {"a": 1}),
    ({"additionalProperties": INTEGER}, {"a": None}, "invalid"),
    (array(STRING), None, OMITTED),
    (INTEGER, "", OMITTED),
    ({**array(STRING), "default": "all"}, "all", OMITTED),
    ({**INTEGER, "default": "250"}, "250", 250),
    ({"anyOf": [array(STRING), NULL]}, "null", None),
    (ITEM, {"name": None, "colour": 1}, "ambiguous-value"),
]


@pytest.mark.parametrize(("schema", "value", "expected"), CASES)
def test_value(schema, value, expected):
    is_code = expected in ("invalid", "ambiguous-value", "truncated")
    wanted = expected if is_code else {} if expected is OMITTED else {"v": expected}
    assert exactly(outcome(obj(v=schema), {"v": value})) == exactly(wanted)


def test_an_omission_says_that_nothing_was_cleared():
    assert "left unchanged, not cleared" in result_of(obj(due=STRING), {"due": None}).hints[0]


def test_a_filled_default_is_a_copy():
    schema = obj("tags", tags={**array(STRING), "default": []})
    outcome(schema, {})["tags"].append("x")
    assert outcome(schema, {}) == {"tags": []}


def test_a_default_does_not_hide_a_misplaced_flag():
    schema = obj("dryRun", dryRun={**BOOLEAN, "default": False}, edit=obj(old=STRING))
    assert outcome(schema, {"edit": {"old": "a", "dryRun": True}}) == "near-miss-key"
    assert outcome({**schema, "additionalProperties": {}}, {"dry_run": True}) == "invalid"


def test_a_word_for_null_is_no_value_only_where_the_property_is_optional():
    assert outcome(obj(id=INTEGER), {"id": "null"}) == {}
    assert outcome(obj("id", id=INTEGER), {"id": "null"}) == "invalid"
