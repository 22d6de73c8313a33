"""A slow check ends, lets other threads run meanwhile, and never lets a call through unchecked."""

import json
import threading

import pytest

from argrepair_server import Repairer, ToolError
from argrepair_server.core.lint.run import lint_tool
from argrepair_server.core.schema.bounded import budget
from argrepair_server.core.schema.tool import Tool
from tests.support.slow_schemas import BASE64, CASES, EXPONENTIAL, PASSWORD, text
from tests.support.tools import INTEGER, STRING, array, obj, outcome, result_of, tool

SLOW = text(EXPONENTIAL)
HARD = "a" * 60 + "!"
PASS = {"textLimits": "pass"}
QUICK_TO_BUILD = ("lookaheads", "pattern under not", "patternProperties", "propertyNames", "large automaton")
QUICK_TO_BUILD += ("nested unevaluated", "loop of references", "enum and long numbers")


@pytest.fixture
def hurried(monkeypatch):
    for name, seconds in (("SECONDS", 0.03), ("SECONDS_FOR_SIZE", 0), ("SPARE_SECONDS", 0.01)):
        monkeypatch.setattr(budget, name, seconds)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in QUICK_TO_BUILD else pytest.mark.extended) for name in CASES]
)
def test_the_answer_is_the_right_one_or_a_refusal(hurried, name):
    case = CASES[name]
    result = Repairer(case.tool()).repair("slow", {"v": case.value()})
    code = result.problems[0].code if result.problems else result.status
    assert code in ("too-large", "clean" if case.is_valid else "invalid")


def test_the_refusal_names_the_place_and_the_pattern(hurried):
    result = result_of(obj(users=array(obj(password=text(PASSWORD)))), {"users": [{}, {"password": "a" * 100_000}]})
    assert [(problem.code, problem.path) for problem in result.problems] == [("too-large", "/users/1/password")]
    assert f"users[1].password could not be checked against the pattern /{PASSWORD}/" in result.error
    assert "Send shorter or fewer strings" in result.error


@pytest.mark.parametrize(
    "schema",
    [
        {"not": SLOW},
        {"not": {"not": SLOW}},
        {"if": SLOW, "then": False},
        {"if": SLOW, "else": False},
        {"oneOf": [{"not": SLOW}, STRING]},
        {"oneOf": [{"not": SLOW}, INTEGER]},
    ],
)
@pytest.mark.parametrize("entry", [{}, PASS])
def test_no_answer_is_not_taken_for_a_no(hurried, schema, entry):
    assert outcome(obj(v=schema), {"v": HARD}, entry=entry) == "too-large"


def test_nor_for_a_branch_that_does_not_match(hurried):
    assert outcome(obj(v={"oneOf": [SLOW, STRING]}), {"v": HARD}) == "too-large"
    assert outcome(obj(v={"contains": SLOW, "minContains": 0, "maxContains": 0}), {"v": [HARD]}) == "too-large"


@pytest.mark.parametrize("schema", [SLOW, {"anyOf": [SLOW, INTEGER]}, {"oneOf": [SLOW, text(EXPONENTIAL + "|b")]}])
def test_a_slow_pattern_that_is_left_to_the_tool_stops_nothing(monkeypatch, schema):
    monkeypatch.setattr(budget, "SPARE_SECONDS", 0.01)
    schema = obj(v=schema, n=INTEGER)
    assert outcome(schema, {"v": HARD, "n": "1"}, entry=PASS) == {"v": HARD, "n": 1}
    assert outcome(schema, {"v": HARD, "n": "many"}, entry=PASS) == "invalid"


def test_a_spent_budget_costs_the_next_call_nothing(monkeypatch):
    repairer = Repairer(tool(obj(v=SLOW)))
    with monkeypatch.context() as patch:
        patch.setattr(budget, "SECONDS", 0.01)
        assert repairer.repair("t", {"v": HARD}).problems[0].code == "too-large"
    assert [repairer.repair("t", {"v": value}).status for value in ("aa", "ab")] == ["clean", "unrepairable"]


def test_other_threads_run_during_a_slow_match(monkeypatch):
    monkeypatch.setattr(budget, "SECONDS", 0.2)
    repairer, answered = Repairer(tool(obj(v=SLOW))), 0
    repairer.repair("t", {"v": "aa"})
    slow = threading.Thread(target=repairer.repair, args=("t", {"v": HARD}))
    slow.start()
    while slow.is_alive():
        answered += repairer.repair("t", {"v": "aa"}).status == "clean"
    assert answered > 20


@pytest.mark.parametrize(
    "pattern", ["^[A-Z]+$", BASE64, r"^(?:data:image/png;base64,)?[A-Za-z0-9+/]+={0,2}$", r"^(?!\.)(?:(?!\.\.).)*$"]
)
def test_a_long_string_is_judged_under_an_ordinary_pattern(pattern):
    value = "QUJD" * 300_000
    assert outcome(obj(v=text(pattern)), {"v": value}) == {"v": value}
    assert outcome(obj(v=text(pattern)), {"v": ".." + value}) == "invalid"


def test_a_huge_default_is_bounded_in_a_small_call(hurried):
    case = CASES["large automaton"]
    assert outcome(obj("v", v={**case.schema(), "default": case.value()}), "{}", posture="lenient") == "too-large"


def test_a_slow_default_or_example_costs_the_other_findings_nothing(hurried):
    schema = obj(v={**SLOW, "default": HARD, "examples": [HARD]}, n={**INTEGER, "examples": []})
    assert "missing-description" in {finding.code for finding in lint_tool(tool(schema))}


@pytest.mark.parametrize(
    "content",
    [
        f"<tool_call><function=t><parameter={HARD}>1</parameter></function></tool_call>",
        f'<tool_call>{{"name": "t", "arguments": {json.dumps({HARD: {"a": 1}})}</tool_call>',
    ],
)
def test_a_call_in_text_with_a_slow_key_is_refused(hurried, content):
    repairer = Repairer(tool({**obj(n=INTEGER), "patternProperties": {EXPONENTIAL: {}}}))
    assert [call.status for call in repairer.reply({"content": content, "finishReason": "stop"}).calls] == [
        "unrepairable"
    ]


def test_a_pattern_past_the_limit_on_repeats_is_rejected_by_name():
    with pytest.raises(ToolError, match="limit of 100,000 characters"):
        Repairer(tool(obj(v=text("((a{100}){100}){100}"))))


@pytest.mark.parametrize(
    ("schema", "is_quick"),
    [
        (obj(pattern=STRING, ref=STRING), True),
        (obj(path=text("^[^*]+$")), True),
        (obj(path=text("[ab]*a[ab]{200}$")), False),
        (obj(path=text(PASSWORD)), False),
        (obj(path=SLOW), False),
        (obj(child={"$ref": "#"}), False),
        ({"unevaluatedProperties": False}, False),
    ],
)
def test_a_small_call_needs_no_thread_unless_its_schema_may_be_slow(schema, is_quick):
    assert (Tool(tool(schema)).quick_bytes >= 500) is is_quick
