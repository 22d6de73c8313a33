import json
import os

import pytest

from tests.support.client import run
from tests.support.tools import EXAMPLES, STRING, WRITE, tool

CALLS = EXAMPLES.with_name("sample.calls.jsonl")
SAVED_AS = {
    "utf-8-sig": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "comments": lambda text: (
        "// a note...\n\n" + text.replace("}}\n", "},}\n").replace("\n]", ",\n]") + "\n\n"
    ).encode(),
}


def test_repair_prints_the_arguments_alone_on_standard_output():
    done = run("repair", "--tools", EXAMPLES, "edit_file", "{file: 'é.md',}")
    assert (done.returncode, json.loads(done.stdout)) == (0, {"path": "é.md"})
    assert "key-alias: Renamed file to path." in done.stderr


def test_repair_keeps_its_argument_in_an_ascii_locale():
    env = {**os.environ, "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert json.loads(run("repair", "--tools", EXAMPLES, "edit_file", "{path: 'é'}", env=env).stdout) == {"path": "é"}


def test_repair_reads_standard_input_and_exits_1_on_a_refusal():
    done = run("repair", "--tools", EXAMPLES, "edit_file", stdin='{"path": "a')
    assert (done.returncode, done.stdout) == (1, "")
    assert "cut off" in done.stderr
    done = run("repair", "--json", "--tools", EXAMPLES, "--finish-reason", "length", "edit_file", "{path: 'a'}")
    assert (done.returncode, json.loads(done.stdout)["problems"][0]["code"]) == (1, "truncated")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "No such file"),
        (b'[{"name": "t"}\n {"name": "u"}]', "line 2, column 2"),
        (b'\n{"name": "caf\xe9"}', "line 2, column 14: the text is not valid UTF-8"),
        (b"[]", "no usable tool"),
        (json.dumps([tool(STRING), WRITE]).encode(), "t is rejected: the schema's root"),
    ],
)
def test_a_bad_tool_file_exits_2_with_the_cause(tmp_path, content, words):
    if content is not None:
        (tmp_path / "tools.json").write_bytes(content)
    done = run("repair", "--tools", tmp_path / "tools.json", "t", "{}")
    assert done.returncode == 2 and words in done.stderr


def test_replay_counts_by_model_tool_rule_and_code():
    done = run("replay", "--json", "--tools", EXAMPLES, CALLS)
    report = json.loads(done.stdout)
    assert (done.returncode, report["calls"], report["repaired"], report["unrepairable"]) == (0, 5, 2, 2)
    assert report["byModel"]["small"] == {"calls": 3, "clean": 0, "repaired": 1, "unrepairable": 2}
    assert report["byTool"]["list_files"]["calls"] == 2
    assert (report["byRule"]["key-alias"], report["byCode"]) == (1, {"truncated": 1, "unknown-key": 1})
    table = run("replay", "--tools", EXAMPLES, "-", stdin=CALLS.read_text()).stdout
    assert ["edit_file", "small", "2", "50%", "50%"] in [line.split()[:5] for line in table.splitlines()]


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_files_give_the_same_result_however_they_are_saved(tmp_path, save):
    (tmp_path / "tools").write_bytes(save(EXAMPLES.read_text()))
    (tmp_path / "log").write_bytes(save(CALLS.read_text()))
    saved = run("replay", "--json", "--tools", tmp_path / "tools", tmp_path / "log")
    assert (saved.stderr, saved.stdout) == ("", run("replay", "--json", "--tools", EXAMPLES, CALLS).stdout)


def test_replay_reads_each_providers_call(tmp_path):
    lines = [
        {"type": "function_call", "call_id": "c", "name": "edit_file", "arguments": '{"file": "a"}'},
        {"functionCall": {"name": "edit_file", "args": {"file": "a"}}},
        {"toolUse": {"toolUseId": "c", "name": "edit_file", "input": {"file": "a"}}},
        {"method": "tools/call", "params": {"name": "edit_file", "arguments": {"file": "a"}}},
        {"call": {"name": "write", "arguments": {"file": "a"}}, "tool": WRITE},
    ]
    text = "\n".join(map(json.dumps, lines)) + '\n{"name": "edit_file", "arguments": {"path": "a", "path": "b"}}'
    report = json.loads(run("replay", "--json", "--tools", EXAMPLES, "-", stdin=text).stdout)
    assert (report["byRule"], report["byCode"]) == ({"key-alias": 5}, {"ambiguous-parse": 1})


def test_replay_names_the_lines_that_it_could_not_use_and_counts_the_rest():
    unmet = '{"name": "edit_file", "arguments": {}, "expect": {"status": "clean"}}\n'
    done = run("replay", "--tools", EXAMPLES, "-", stdin=unmet)
    assert done.returncode == 1 and "line 1: expected clean, but the call is unrepairable (invalid)" in done.stderr
    done = run("replay", "--tools", EXAMPLES, "-", stdin='{"name": \n{"a": 1}\n' + unmet)
    assert done.returncode == 2 and done.stdout.startswith("1 call:")
    assert (
        "expect must be"
        in run("replay", "--tools", EXAMPLES, "-", stdin=unmet.replace('"status"', '"cod": 1, "status"')).stderr
    )
    assert "line 1: column" in done.stderr and "line 2: the line is not a call" in done.stderr


def test_replay_reports_progress_on_a_long_log(tmp_path, monkeypatch, capsys):
    from argrepair_server.cli import main, replay

    monkeypatch.setattr(replay, "_QUIET_SECONDS", -1)
    (tmp_path / "log").write_text(CALLS.read_text() * 40)
    assert main(["replay", "--json", "--tools", str(EXAMPLES), str(tmp_path / "log")]) == 0
    assert "line 200 (100%)" in capsys.readouterr().err


def test_explain():
    assert '{"path": "a.md", "dry_run": true}' in run("explain", "key-spelling").stdout
    assert json.loads(run("explain", "--json", "truncated").stdout)["step"] == 1
    assert "near-miss-key" in run("explain").stdout
    assert "lint, hint" in run("explain", "unused-def").stdout
    done = run("explain", "key-speling")
    assert done.returncode == 2 and "did you mean key-spelling" in done.stderr
