import pytest

from tests.support.tools import BOOLEAN, INTEGER, STRING, array, obj, outcome, result_of

EDIT = obj(
    "path",
    path=STRING,
    dryRun=BOOLEAN,
    tags=array(STRING),
    options=obj(backup=BOOLEAN),
    headers={"type": "object"},
)
NAMED = obj(name=STRING, limit=INTEGER)
AS_SENT = None

CASES = {
    "null-is-no-value": (EDIT, {"path": None, "file": "a"}, {"path": "a"}),
    "valid-null-is-a-value": (obj(body={"type": ["string", "null"]}), {"body": None, "text": "a"}, "ambiguous-alias"),
    "required-alone-is-free-form": (obj(name=STRING, o={"required": ["id"]}), {"o": {"id": 1, "name": "a"}}, AS_SENT),
    "cut-envelope": (NAMED, {"arguments": '{"limit": 1'}, "truncated"),
    "typo-in-envelope": (NAMED, {"input": {"limti": 1}}, "near-miss-key"),
    "list-in-envelope": (NAMED, {"arguments": [{"limit": 1}]}, "near-miss-key"),
    "tool-as-envelope": (NAMED, {"t": {"limit": 1}}, {"limit": 1}),
    "alias-as-envelope": (EDIT, {"file": {"path": "a"}}, {"path": "a"}),
    "data-is-no-envelope": (EDIT, {"a.txt": {"path": "a"}}, "invalid"),
    "verb-is-no-envelope": (
        obj(labels=array(obj("name", name=STRING))),
        {"labels": [{"drop": {"name": "bug"}}]},
        "invalid",
    ),
    "singular-is-an-envelope": (
        obj(labels=array(obj("name", name=STRING))),
        {"labels": [{"label": {"name": "a"}}]},
        {"labels": [{"name": "a"}]},
    ),
    "second-item": (EDIT, {"path": "a", "tags": ["x"], "tags[]": "y"}, "near-miss-key"),
    "evaluated": (
        {**NAMED, "additionalProperties": True, "unevaluatedProperties": False},
        {"name": "a", "x": 1},
        AS_SENT,
    ),
    "swapped-letters": (EDIT, {"path": "a", "dryRnu": True}, "near-miss-key"),
    "short-typo": (EDIT, {"path": "a", "tgs": ["x"]}, AS_SENT),
    "trimmed": (EDIT, {"path": "a", "tags[]": ["x"]}, "near-miss-key"),
    "belongs-inside": (obj("who", who=NAMED), {"name": "a"}, {"who": {"name": "a"}}),
    "belongs-inside-an-optional-object": (EDIT, {"path": "a", "backup": True}, "near-miss-key"),
    "object-may-be-the-text": (obj(content=STRING), {"body": {"text": "a"}}, "invalid"),
    "belongs-inside-one-that-is-sent": (EDIT, {"path": "a", "options": {}, "backup": True}, "near-miss-key"),
    "belongs-inside-a-negation": (obj("exclude", exclude=NAMED), {"name": "a"}, "near-miss-key"),
    "may-belong-to-either": (obj(name=STRING, user=NAMED), {"name": "a", "limit": 1}, "near-miss-key"),
    "echo-with-words-of-its-own": (
        NAMED,
        {"description": "only old ones", "properties": {"limit": 1}},
        "near-miss-key",
    ),
    "belongs-outside": (EDIT, {"path": "a", "options": {"dry_run": True}}, "near-miss-key"),
    "already-outside": (EDIT, {"path": "a", "tags": [], "options": {"tags": []}}, AS_SENT),
    "free-form": (EDIT, {"path": "a", "headers": {"dryRun": True}}, AS_SENT),
    "pattern-is-data": ({**EDIT, "patternProperties": {"^f": STRING}}, {"path": "a", "file": "b"}, AS_SENT),
    "true-is-open": ({**EDIT, "additionalProperties": True}, {"file": "a"}, {"path": "a"}),
    "conditional": ({**EDIT, "if": {}, "then": obj(file=STRING)}, {"path": "a", "file": "b"}, AS_SENT),
    "all-of": ({"allOf": [EDIT, NAMED]}, {"Path": "a", "Limit": "1"}, {"path": "a", "limit": 1}),
    "whole-call": (NAMED, {"name": "t", "arguments": {"name": "x"}}, {"name": "x"}),
    "other-call": (NAMED, {"name": "x", "arguments": {"limit": 1}}, "near-miss-key"),
    "provider-call": (
        NAMED,
        {"id": "c1", "type": "function", "function": {"name": "t", "arguments": '{"limit": 1}'}},
        {"limit": 1},
    ),
    "envelope-twice": (EDIT, {"input": {"args": {"path": "a"}}}, {"path": "a"}),
    "half-envelope": (EDIT, {"path": "a", "arguments": {"dryRun": True}}, "near-miss-key"),
    "lone-key": (EDIT, {"request": {"file": "a"}}, {"path": "a"}),
    "schema-without-values": (
        obj("o", o={}),
        {"type": "object", "properties": {"o": {"type": "string"}}},
        "near-miss-key",
    ),
    "flat": (EDIT, {"path": "a", "tags.0": "x", "headers.a-b": 1}, {"path": "a", "tags": ["x"], "headers": {"a-b": 1}}),
    "flat-gap": (EDIT, {"path": "a", "tags[1]": "x"}, "near-miss-key"),
    "flat-dots-in-map": (EDIT, {"path": "a", "headers.a.b": 1}, "near-miss-key"),
    "flat-or-spelling": (obj(a_b=INTEGER, a=obj(b=INTEGER)), {"a.b": 1}, "ambiguous-alias"),
    "hoist-two-homes": (obj("a", "b", a=array(NAMED), b=array(NAMED)), {"name": "x"}, "invalid"),
    "hoist-leftover": (obj("a", a=array(NAMED)), {"name": "x", "colour": 1}, "invalid"),
    "no-hoist-into-optional": (obj(a=array(NAMED)), {"name": "x"}, "stray-key"),
}


@pytest.mark.parametrize(("schema", "arguments", "expected"), CASES.values(), ids=CASES)
def test_keys(schema, arguments, expected):
    assert outcome(schema, arguments) == (expected or arguments)


def test_the_tools_own_alias_settles_a_key_that_matches_two():
    schema = obj(content=STRING, body=STRING)
    assert outcome(schema, {"Text": "a"}) == "ambiguous-alias"
    assert outcome(schema, {"Text": "a"}, entry={"aliases": {"text": "body"}}) == {"body": "a"}


def test_a_disabled_rename_does_not_let_the_key_through():
    call = {"path": "a", "dry_run": True}
    assert outcome(EDIT, call, entry={"disable": ["key-spelling"]}) == "near-miss-key"
    assert outcome(EDIT, call, entry={"disable": ["key-spelling", "near-miss-key", "stray-key"]}) == call


def test_refusing_unknown_keys_leaves_free_form_objects_open():
    entry = {"unknownKeys": "refuse", "origin": "zod"}
    assert outcome(EDIT, {"path": "a", "headers": {"x": 1}}, entry=entry) == {"path": "a", "headers": {"x": 1}}
    assert outcome(EDIT, {"path": "a", "options": {"x": 1}}, entry=entry) == "unknown-key"


def test_a_passed_key_comes_with_a_hint():
    result = result_of(EDIT, {"path": "a", "colour": 1})
    assert (result.status, result.hints) == ("clean", ("t has no parameter colour, so the tool may ignore it.",))


@pytest.mark.parametrize(
    "call",
    [{"arguments": '{"path": "a'}, {"name": "other", "arguments": {"path": "a"}}, {"i": "Reading"}, {"backup": "a"}],
)
def test_lenient_adopts_no_key_that_has_another_meaning(call):
    assert result_of(EDIT, call, posture="lenient").status == "unrepairable"


def test_a_guess_says_that_it_is_one():
    for call in ({"where": "a"}, {"path": "a", "dryRum": True}, {"path": {"a": 1}}):
        assert "guess" in result_of(EDIT, call, posture="lenient").hints[0]


def test_one_letters_case_counts_unless_the_posture_is_minimal_or_the_tool_has_an_alias():
    schema, call = obj(n=INTEGER), {"N": 1}
    assert outcome(schema, call) == "near-miss-key"
    assert outcome(schema, call, posture="minimal") == outcome(schema, call, entry={"aliases": {"N": "n"}}) == {"n": 1}
