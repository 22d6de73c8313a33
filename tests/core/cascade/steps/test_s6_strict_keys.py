import pytest

from tests.support.tools import BOOLEAN, INTEGER, STRING, obj, outcome, result_of

PURGE = obj("zone", zone=STRING, maxAgeDays=INTEGER, force=BOOLEAN, timeout=INTEGER, options=obj(quiet=BOOLEAN))


@pytest.mark.parametrize(
    "extra",
    [
        {"age": 3},
        {"max_age_hours": 3},
        {"timeoutms": 3},
        {"force_delete": True},
        {"options": {"quiet": True, "timeout_ms": 1}},
        {"extra": [{"deep": {"force": True}}]},
        {"extra": '{"timeout": 3}'},
        {"flags": ["force"]},
        {"mode": "preview"},
        {"validateOnly": "yes"},
        {"__dry_run": True},
        {"execute": False},
        {"no_dry_run": False},
        {"exclude": ["a"]},
        {"and then stop": ""},
        {"0": "a"},
        {"INVALID_JSON": "{"},
    ],
    ids=str,
)
def test_a_key_that_means_something_is_refused_from_standard_up_unless_disabled(extra):
    call = {"zone": "eu", **extra}
    assert outcome(PURGE, call) == outcome(PURGE, call, posture="lenient") == "stray-key"
    assert outcome(PURGE, call, posture="minimal") == outcome(PURGE, call, entry={"disable": ["stray-key"]}) == call


@pytest.mark.parametrize(
    "extra",
    [
        {"reason": "test"},
        {"description": "Force the cache to refill"},
        {"preview": False},
        {"preview_url": "a"},
        {"execute": True},
        {"no_dry_run": True},
        {"timeout": 1, "timeout_ms": 1000},
        {"metadata": {"trace": "a"}},
        {"request id": "a"},
        {"raw": True},
        {"": ""},
    ],
    ids=str,
)
def test_a_harmless_key_passes_with_a_hint(extra):
    result = result_of(PURGE, {"zone": "eu", **extra})
    assert result.status == "clean" and "may ignore it" in result.hints[0]


def test_the_refusal_names_the_property_and_does_not_also_say_that_the_key_passed():
    error = result_of(PURGE, {"zone": "eu", "timeout_ms": 5}).error
    assert "If you mean timeout" in error and "may ignore" not in error


def test_a_call_with_another_problem_is_refused_for_that():
    assert [problem.code for problem in result_of(PURGE, {"zone": [], "timeout_ms": 5}).problems] == ["invalid"]


def test_a_tool_without_parameters_takes_a_filler():
    assert outcome(obj(), {"random_string": "a"}) == {"random_string": "a"}


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("rest", [{"cmd": "x"}, {"command": "x"}, {"cmd": "x", "count": "many"}])
@pytest.mark.parametrize(
    "extra",
    [{"dry_run": True}, {"execute": False}, {"options": {"simulate": True}}, {"mode": "dry_run"}, {"exclude": ["a"]}],
)
def test_the_model_is_never_simply_told_to_drop_a_key_that_holds_the_call_back(closed, rest, extra):
    error = result_of(obj("cmd", closed=closed, cmd=STRING, count=INTEGER), rest | extra).error
    assert "full effect. Leave it out only if" in error
    assert "or leave it out" not in error
    assert not error.endswith("Send the whole call again, corrected.")


def test_a_plain_unknown_key_gets_no_such_warning():
    error = result_of(obj(closed=True, cmd=STRING), {"cmd": "x", "colour": "red", "dry_run": False}).error
    assert "full effect" not in error
    assert error.endswith("Send the whole call again, corrected.")
