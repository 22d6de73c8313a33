"""What a host is told to do with each kind of refusal, and what `confirmed` changes."""

import pytest

from tests.support.tools import BOOLEAN, INTEGER, STRING, array, obj, result_of

PROPERTIES = {"path": STRING, "content": STRING, "n": INTEGER, "dryRun": BOOLEAN, "rows": array(obj(x=INTEGER))}
OPEN, CLOSED = obj("path", **PROPERTIES), obj("path", closed=True, **PROPERTIES)
HOST = {"invalid": "pass", "unknownKeys": "ask"}
A = {"path": "a"}

IN_A_HOST = {
    "cut-off": (OPEN, '{"path": "a', "block"),
    "two-readings": (OPEN, '{"path": "a"} {"path": "b"}', "block"),
    "parser-marker": (OPEN, {"_raw": "path=a"}, "block"),
    "no-effect-flag": (OPEN, {**A, "simulate": "true"}, "block"),
    "no-effect-flag-on-a-closed-object": (CLOSED, {**A, "execute": False}, "block"),
    "no-effect-flag-in-an-item": (OPEN, {**A, "rows": [{"x": 1, "preview": True}]}, "block"),
    "no-effect-flag-misspelt": (OPEN, {**A, "dryRum": True}, "block"),
    "no-effect-flag-that-only-a-repair-heeds": (OPEN, {**A, "dry_run": True, "n": "many"}, "block"),
    "no-effect-flag-in-an-envelope": (OPEN, {"args": {**A, "dryRun": True, "mode": "a"}}, "block"),
    "invalid-and-relaxed": (OPEN, "{path: 'a', n: 'many'}", "block"),
    "left-over-and-relaxed": (OPEN, "{path: 'a', mode: 'a'}", "block"),
    "invalid": (OPEN, {**A, "n": "many"}, "pass"),
    "invalid-beside-a-declared-flag": (OPEN, {**A, "n": "many", "dryRun": True}, "pass"),
    "invalid-beside-an-unknown-key": (CLOSED, {"n": 1, "mode": "a"}, "pass"),
    "not-an-object": (OPEN, '["a"]', "pass"),
    "left-over-by-a-needed-rename": (OPEN, {"file": "a", "mode": "a"}, "pass"),
    "chosen-null": (OPEN, {**A, "n": None}, "pass"),
    "idle-key-on-a-closed-object": (CLOSED, {**A, "description": "Why", "x": None}, "pass"),
    "unknown-key": (OPEN, {**A, "mode": "a"}, "ask"),
    "unknown-key-after-many-idle-ones": (OPEN, {**A, **dict.fromkeys(f"k{n}" for n in range(300)), "z": 0}, "ask"),
    "unknown-key-on-a-closed-object": (CLOSED, {**A, "mode": "a"}, "ask"),
    "no-effect-word-that-is-no-flag": (OPEN, {**A, "plan": "Read it first"}, "ask"),
    "near-miss": (OPEN, {**A, "contnt": "b"}, "ask"),
    "ambiguous-key": (OPEN, {**A, "file": "b"}, "ask"),
    "left-over-by-a-needless-rename": (OPEN, {**A, "text": "b", "mode": "a"}, "ask"),
    "token": (OPEN, {**A, "content": "b</s>"}, "ask"),
    "control-character": (OPEN, {"path": "C:\temp"}, "ask"),
    "idle-keys": (OPEN, {**A, "description": "Why", "reason": "So", "x": []}, None),
    "idle-keys-beside-a-repair": (OPEN, {"file": "a", "note": "Why", "x": ""}, None),
}


@pytest.mark.parametrize(("schema", "sent", "expected"), IN_A_HOST.values(), ids=IN_A_HOST)
def test_handling(schema, sent, expected):
    result = result_of(schema, sent, HOST)
    assert result.handling == expected == result.to_dict().get("handling")
    assert expected is None or expected in [problem["handling"] for problem in result.to_dict()["problems"]]
    in_a_gate = result_of(schema, sent, {"unknownKeys": "ask"})
    assert in_a_gate.handling == ("block" if expected == "pass" else expected)


@pytest.mark.parametrize(("schema", "sent", "expected"), IN_A_HOST.values(), ids=IN_A_HOST)
def test_confirmed_lets_through_only_what_was_asked_about_and_only_as_written(schema, sent, expected):
    result = result_of(schema, sent, HOST, confirmed=True)
    if expected == "ask" and schema is OPEN:
        assert (result.status, result.arguments) == ("clean", sent)
    else:
        assert result.handling == ("pass" if expected == "ask" else expected)


def test_a_confirmed_token_stays_in_a_repaired_call():
    assert result_of(OPEN, "{path: 'a</s>'}").handling == "ask"
    assert result_of(OPEN, "{path: 'a</s>'}", confirmed=True).arguments == {"path": "a</s>"}


def test_a_question_names_the_repairs_that_the_call_would_lose():
    assert "Use content, not text." in result_of(OPEN, {**A, "text": "b", "mode": "a"}).error


@pytest.mark.parametrize("sent", [{**A, "mode": "a"}, {**A, "contnt": "b"}, {**A, "note": "Why"}])
def test_refusing_unknown_keys_blocks_each(sent):
    assert result_of(OPEN, sent, {**HOST, "unknownKeys": "refuse"}, confirmed=True).handling == "block"


def test_a_repaired_name_cannot_go_on_as_written_so_its_keys_are_not_asked_about():
    assert result_of(OPEN, {**A, "mode": "a"}, HOST, name="T").handling == "pass"


def test_a_models_settings_count_and_the_stricter_wins(spawn, root):
    (root / "argrepair.json5").write_text('{models: {m: {invalid: "pass", unknownKeys: "ask", renames: "ask"}}}')
    server = spawn()

    def handling(name, sent, entry=None, **more):
        definition = {"name": "t", "inputSchema": OPEN, "x-repair": entry or {}}
        call = {"name": name, "arguments": sent, "tool": definition, "model": "m", **more}
        return server.request("repair/toolCall", call).get("handling")

    assert [handling("other", A), handling("other", "{a: 1}"), handling("other", A, finishReason="length")] == [
        *("pass", "block", "block")
    ]
    assert [handling("t", {}), handling("t", {}, {"invalid": "refuse"})] == ["pass", "block"]
    assert [handling("t", {**A, "x": 1}), handling("t", {**A, "x": 1}, confirmed=True)] == ["ask", None]
    assert handling("t", {"file": "a"}, {"renames": "run"}) == "ask"


@pytest.mark.parametrize(
    ("name", "sent", "is_a_move"),
    [
        *(("t", sent, True) for sent in ({"file_path": "a"}, {"args": A}, {"path": ["a"]}, {"path": {"path": "a"}})),
        ("t", {"content": 'b</parameter><parameter name="path">a'}, True),
        ("t", {**A, "rows": {"item": {"x": 1}}}, True),
        ("T", A, True),
        *(("t", {**A, **more}, False) for more in ({"n": "1"}, {"rows": '[{"x": 1}]'}, {"rows": {"x": 1}})),
        ("t", {"where": "a"}, False),
        ("mine", A, False),
    ],
)
def test_a_move_is_asked_about_unless_the_entry_names_it(name, sent, is_a_move):
    entry = {"aliases": {"where": "path"}, "names": ["mine"]}
    repaired, result = result_of(OPEN, sent, entry, name), result_of(OPEN, sent, {**entry, "renames": "ask"}, name)
    assert repaired.status == "repaired"
    if is_a_move:
        assert ([problem.code for problem in result.problems], result.handling) == (["renamed"], "ask")
        assert '"path": "a"' in result.error and "Call t with" in result.error
    else:
        assert result == repaired


def test_a_flag_that_only_a_move_would_heed_blocks():
    assert result_of(OPEN, {**A, "dry_run": True}, {"renames": "ask"}).handling == "block"
