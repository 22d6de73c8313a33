import pytest

from tests.support.tools import INTEGER, STRING, array, obj, outcome, result_of

COLOUR = {"type": "string", "pattern": "^#[0-9a-f]{6}$"}
PASS = {"textLimits": "pass"}


@pytest.mark.parametrize(
    ("name", "schema", "value", "is_refused"),
    [
        ("outputFile", STRING, "out\new.txt", True),
        ("cwd", STRING, "a\n", True),
        ("paths", array(STRING), ["a", "b\tc"], True),
        ("target", STRING, "C:\temp", True),
        ("source", {**STRING, "description": "The folder to copy."}, "a\bin", True),
        ("source", STRING, "x = 1\ny = 2\n", False),
        ("file_content", STRING, "a\nb", False),
        ("files", {"additionalProperties": STRING}, {"my/path": "a\nb"}, False),
    ],
)
def test_a_control_character_in_a_path(name, schema, value, is_refused):
    tool, call = obj(**{name: schema}), {name: value}
    assert outcome(tool, call) == ("ambiguous-parse" if is_refused else call)
    assert outcome(tool, call, posture="minimal") == outcome(tool, call, entry={"disable": ["path-control"]}) == call


def test_a_generated_pattern_is_named_by_its_format_and_a_generated_bound_not_at_all():
    mail = {"type": "string", "format": "email", "pattern": r"^(?!\.)(?!.*\.\.)([A-Za-z0-9_+\-\.]*)[A-Za-z0-9]@\w+$"}
    count = {**INTEGER, "minimum": -9007199254740991, "maximum": 9007199254740991}
    error = result_of(obj(to=mail, count=count), {"to": "ana", "count": "x"}).error
    assert "to must be an e-mail address" in error and "count (integer)" in error
    assert "A-Za-z" not in error and "9007" not in error
    assert "at most 9007199254740991" in result_of(obj(count=count), {"count": 2**53}).error
    assert "@corp" in result_of(obj(to={**mail, "pattern": "@corp$"}), {"to": "a@b"}).error


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        (COLOUR, "#FF0000"),
        ({**STRING, "maxLength": 2}, " ab "),
        ({**STRING, "minLength": 1}, ""),
        ({"anyOf": [COLOUR, INTEGER]}, "5"),
        ({"anyOf": [COLOUR, array(STRING)]}, "#FF0000"),
        ({"oneOf": [COLOUR, {**STRING, "pattern": "^rgb"}]}, "#FF0000"),
        ({"anyOf": [obj("a", a=COLOUR), obj("a", a=INTEGER)]}, {"a": "5"}),
        ({"type": "object", "propertyNames": {"pattern": "^[a-z]+$"}}, {"É": 1}),
        (array({"$ref": "#/$defs/colour"}), ["#ff0000", "#FF0000"]),
    ],
)
def test_a_string_that_fails_only_its_limits_can_be_left_to_the_tool(schema, value):
    tool = {**obj(v=schema), "$defs": {"colour": COLOUR}}
    result = result_of(tool, {"v": value}, entry=PASS)
    assert (result.status, result.arguments) == ("clean", {"v": value})
    assert "the tool may refuse it" in result.hints[0]
    assert result_of(tool, {"v": value}).status != "clean"


def test_limits_that_are_left_to_the_tool_are_no_ground_for_a_repair():
    assert outcome(obj(v=COLOUR), {"v": 5}, entry=PASS) == "invalid"
    assert outcome(obj(v=array(COLOUR)), {"v": "red"}, entry=PASS) == "invalid"
    assert outcome(obj("v", v={**COLOUR, "default": "red"}), {}, entry=PASS) == "invalid"
    assert outcome(obj(hue=COLOUR, n=INTEGER), {"Hue": "#F00", "n": "1"}, entry=PASS) == {"hue": "#F00", "n": 1}


def test_a_pattern_that_forbids_still_does():
    assert outcome(obj(v={**STRING, "not": {"pattern": "^/"}}), {"v": "/etc"}, entry=PASS) == "invalid"
    assert result_of(obj(v={**STRING, "not": {"pattern": "^/"}}), {"v": "etc"}, entry=PASS).hints == ()
