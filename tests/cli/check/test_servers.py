"""Snapshots, and running servers."""

import json
import sys

from tests.support.client import run
from tests.support.tools import INTEGER, PROJECT, STRING, obj, tool

SERVER = [sys.executable, PROJECT / "tests" / "mcp" / "peers" / "python_server.py"]


def snapshot(server, schema):
    return {"x-repair": {"server": server}, "tools": [{**tool(schema, "search"), "description": "By q or n."}]}


def test_two_servers_may_each_have_a_tool_of_one_name(check):
    check.write("a.tools.json", snapshot("a", obj("q", q=STRING)))
    check.write("b.tools.json", snapshot("b", obj("n", n=INTEGER)))
    check.write("argrepair.json5", {"tools": {"search": {"aliases": {"x": "n"}}, "a/search": {"aliases": {"y": "n"}}}})
    (wrong,) = check.findings()
    assert wrong["code"] == "bad-entry" and '"y"' in wrong["message"]
    check.write("argrepair.json5", {})
    check.write("c.tools.json", snapshot("b", obj()))
    assert [(item["code"], item["tool"]) for item in check.findings()] == [("duplicate-tool", "b/search")]


def test_a_snapshot_has_no_fixes_and_its_advice_reaches_live_calls(check):
    check.write("tools.json", snapshot("a", obj(q={"type": "string", "default": 5, "maxLenght": 1})))
    found = {item["code"]: item for item in check.findings()}
    assert len(found) == 3 and not any(item["fix"] for item in found.values())
    assert '"unknownKeys": "refuse" in the settings\' entry for "a/search"' in found["open-object"]["message"]
    check.write("argrepair.json5", {"tools": {"a/search": {"unknownKeys": "refuse"}}})
    call = {"server": "a", "name": "search", "arguments": {"colour": 1}, "expect": {"status": "unrepairable"}}
    check.write("a.calls.jsonl", json.dumps(call))
    assert {item["code"] for item in check.findings()} == found.keys() - {"open-object"}


def test_a_snapshots_tools_count_as_generated(check):
    check.write("tools.json", snapshot("a", obj("q", closed=True, q={"type": "string", "minLength": 2, "default": ""})))
    call = {"server": "a", "name": "search", "arguments": {"q": "x", "colour": 1}}
    asked, confirmed = {"expect": {"status": "unrepairable"}}, {"confirmed": True, "expect": {"status": "clean"}}
    check.write("a.calls.jsonl", "\n".join(json.dumps(call | more) for more in (asked, confirmed)))
    assert check.findings("--target", "openai-strict") == []


def test_a_running_server(root):
    (root / "argrepair.json5").write_text("{tools: {'files/delete_fiel': {}}}")
    done = run("check", "--target", "openai-strict", "--fail-on", "warning", "--no-hints", "--", *SERVER, cwd=root)
    lines = done.stdout.splitlines()
    assert done.returncode == 1 and lines[-1] == "0 errors, 4 warnings and 0 hints in 1 tool of files"
    assert any(line.startswith("files/delete_file (properties.dry_run): warning[provider-rule]: ") for line in lines)
    assert 'Did you mean "files/delete_file"?' in done.stdout


def test_a_server_that_cannot_be_read_is_no_pass(root):
    done = run("check", "--", sys.executable, "-c", "", cwd=root)
    assert (done.returncode, done.stdout) == (2, "") and done.stderr.startswith("argrepair: ")
