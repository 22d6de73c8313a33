import pytest

from argrepair_server import Repairer
from argrepair_server.core.cascade.base.result import Call
from argrepair_server.core.cascade.engine.run import repair
from argrepair_server.core.cascade.steps.s5_values import scalars
from argrepair_server.workspace.registry import Registry
from tests.support.tools import BOOLEAN, INTEGER, STRING, array, obj, result_of, tool


def test_one_refusal_has_every_problem_in_the_order_of_the_steps():
    schema = obj("path", "mode", closed=True, path=STRING, mode={"enum": ["r", "w"]}, n=INTEGER, dryRun=BOOLEAN)
    result = result_of(schema, {"n": "many", "colour": 1, "dryRum": True, "path": "a"})
    assert [(problem.code, problem.path) for problem in result.problems] == [
        ("near-miss-key", "/dryRum"),
        ("unknown-key", "/colour"),
        ("invalid", "/n"),
        ("invalid", "/mode"),
    ]
    assert all(problem.message in result.error for problem in result.problems)
    assert 'Parameters: path (string, required), mode (one of "r", "w", required), n (integer)' in result.error
    assert "arguments" not in result.to_dict()


@pytest.mark.parametrize(
    ("schema", "value", "words"),
    [
        ({**INTEGER, "maximum": 100}, "500", "v must be at most 100, not 500."),
        ({**STRING, "maxLength": 2}, "abc", "v must have at most 2 characters, not 3."),
        ({**STRING, "pattern": "^a"}, "b", 'v must match /^a/, which the string "b" does not.'),
        ({"anyOf": [{"not": {}}, INTEGER]}, "q", "v must be an integer, not"),
        ({"allOf": [{"enum": ["a", "b"]}, {"enum": ["b", "c"]}]}, "a", 'Send "b".'),
        ({"oneOf": [{"required": ["a"]}, {"required": ["b"]}]}, {"a": 1, "b": 1}, "not several: with a; with b."),
        ({"patternProperties": {"^x": {}}, "additionalProperties": False}, {"a": 1}, "must match /^x/"),
        ({"uniqueItems": True}, [1, 1], "v must not hold the same item twice."),
        ({"contains": {"const": 1}}, [2], "v must hold 1 or more of: 1."),
        ({"propertyNames": {"maxLength": 1}}, {"ab": 1}, "v cannot have the key ab"),
        ({"not": {"required": ["a", "b"]}}, {"a": 1, "b": 1}, "v must not have a together with b."),
        ({"dependentRequired": {"a": ["b"]}}, {"a": 1}, "v.b is required when a is sent."),
        ({"if": {"required": ["a"]}, "then": obj("b", b=STRING)}, {"a": 1}, "Given the other values, v.b is required"),
        (
            array(obj("a", a={**STRING, "description": "The name."})),
            "[{}]",
            "v[0].a is required but missing. Send a string (The name).",
        ),
        ({"anyOf": [array(STRING), {"type": "null"}]}, "a b", "v must be an array of strings, or null, not"),
        ({"enum": [*map(str, range(500)), "en_US"]}, "en", 'Send one of "en_US", "0"'),
    ],
)
def test_a_message_says_what_was_expected(schema, value, words):
    assert words in result_of(obj("v", v=schema), {"v": value}).problems[0].message


def test_a_costly_pattern_is_not_tried_on_every_item():
    result = result_of(obj(v=array({"pattern": r"^(?=a)(a+)+\1$"})), {"v": ["aaaa!"] * 100})
    assert [problem.path for problem in result.problems] == ["/v/0", "/v/1", "/v/2", "/v/3"]


def test_a_donor_is_suggested_only_if_it_means_the_same():
    schema = obj("command", command=STRING)
    assert "If script was meant as command" in result_of(schema, {"script": "x"}).error
    error = result_of(schema, {"description": "x"}).error
    assert "t has no parameter description." in error and "meant as" not in error


@pytest.mark.parametrize(
    ("name", "sent", "is_suggested"),
    [
        *(("page", "page_size", False), ("price", "sale_price", False), ("price", "min_price", False)),
        *(("line1", "line2", False), ("timeout", "timeout_ms", True), ("content", "contnt", True)),
    ],
)
def test_no_key_is_suggested_across_a_meaning(name, sent, is_suggested):
    result = result_of(obj(id=INTEGER, **{name: INTEGER}), {"id": 1, sent: 5})
    assert result.arguments is None and (f"mean {name}" in result.error) == is_suggested


def test_a_refusal_does_not_speak_as_if_the_call_had_run():
    error = result_of(obj(n=INTEGER), {"n": "x", "colour": "red"}).error
    assert "t has no parameter colour." in error and "may ignore" not in error


def test_items_that_fail_alike_leave_room_for_the_other_problems():
    result = result_of(obj("id", id=INTEGER, rows=array(obj(n=INTEGER))), {"rows": [{"n": "x"}] * 90})
    assert "rows[].n has this problem in 89 more places" in result.error and "id is required" in result.error


@pytest.mark.parametrize("keys", [50, pytest.param(50_000, marks=pytest.mark.extended)])
def test_the_error_fits_however_much_is_wrong(keys):
    schema = obj(closed=True, **{f"property_{index}": {"enum": ["x" * 300]} for index in range(300)})
    error = result_of(schema, {f"{index}{'k' * 300}": 1 for index in range(keys)}).error
    assert len(error) <= 2000 and "more problems" in error and error.endswith("corrected.")


def test_a_rule_that_raises_refuses_the_call_but_is_not_hidden_from_a_program(monkeypatch):
    monkeypatch.setattr(scalars.NumberFromText, "readings", lambda *_: 1 / 0)
    registry = Registry()
    registry.register(tool(obj(n=INTEGER)))
    assert repair(Call("t", {"n": "1"}), registry.toolbox).result.problems[0].code == "internal-error"
    with pytest.raises(ZeroDivisionError):
        Repairer(tool(obj(n=INTEGER))).repair("t", {"n": "1"})
