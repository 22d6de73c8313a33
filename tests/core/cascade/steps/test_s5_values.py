import pytest

from argrepair_server import Repairer
from tests.support.tools import BOOLEAN, INTEGER, NULL, NUMBER, STRING, array, exactly, obj, outcome, result_of, tool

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


def test_an_omission_says_only_what_happened():
    assert result_of(obj(due=STRING), {"due": None}).hints == (
        "due cannot be null, so it was left out, as if you had not sent it.",
    )


@pytest.mark.parametrize(
    ("due", "more", "annotations", "is_left_out"),
    [
        (INTEGER, {}, {}, False),
        ({**INTEGER, "default": 5}, {}, {"readOnlyHint": False}, False),
        ({**INTEGER, "default": None}, {}, {}, True),
        (INTEGER, {"title": "a"}, {}, True),
        (INTEGER, {}, {"readOnlyHint": True}, True),
    ],
)
@pytest.mark.parametrize("empty", [None, "", "None"])
def test_an_empty_value_is_left_out_only_where_it_was_no_choice(due, more, annotations, is_left_out, empty):
    definition = {**tool(obj(id=INTEGER, title=STRING, due=due)), "annotations": annotations}
    result = Repairer(definition).repair("t", {"id": 1, "due": empty, **more})
    assert (result.arguments or result.problems[0].code) == ({"id": 1, **more} if is_left_out else "ambiguous-value")


@pytest.mark.parametrize(
    ("schema", "sent", "expected"),
    [
        *((STRING, sent, None) for sent in (["a"], {"v": "a"})),
        ({"type": ["string", "integer"]}, [5], None),
        ({**STRING, "pattern": "^a"}, ["a"], "a"),
        ({"enum": ["a"]}, {"v": "a"}, "a"),
        ({**STRING, "format": "date"}, ["2026-01-31"], "2026-01-31"),
        *(({**STRING, "format": "date"}, sent, None) for sent in (["tomorrow"], 20260131)),
        (array({**STRING, "format": "email"}), "ann", None),
        (array({**STRING, "format": "email"}), "ann@a.test", ["ann@a.test"]),
        ({**STRING, "format": "int64"}, 7, "7"),
        ({**STRING, "format": "date"}, "tomorrow", "tomorrow"),
        (INTEGER, "1.000", None),
        (INTEGER, "1.0", 1),
        ({"enum": ["MWh"]}, "mwh", None),
        ({"enum": ["GET"]}, "Get", "GET"),
    ],
)
def test_a_value_is_repaired_only_with_its_whole_meaning(schema, sent, expected):
    assert result_of(obj(v=schema), {"v": sent}).arguments == (expected and {"v": expected})


def test_a_filled_default_is_a_copy():
    schema = obj("tags", tags={**array(STRING), "default": []})
    outcome(schema, {}, posture="lenient")["tags"].append("x")
    assert outcome(schema, {}, posture="lenient") == {"tags": []}


def test_a_default_does_not_hide_a_misplaced_flag():
    schema = obj("dryRun", dryRun={**BOOLEAN, "default": False}, edit=obj(old=STRING))
    assert outcome(schema, {"edit": {"old": "a", "dryRun": True}}) == "near-miss-key"
    assert outcome({**schema, "additionalProperties": {}}, {"dry_run": True}) == "invalid"


def test_a_word_for_null_is_no_value_only_where_the_property_is_optional():
    assert outcome(obj(id=INTEGER), {"id": "null"}) == {}
    assert outcome(obj("id", id=INTEGER), {"id": "null"}) == "invalid"
