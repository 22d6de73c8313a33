"""The released commands and flags, and the names of rules, codes and lints."""

import json

import pytest

from tests.mcp.peers import scripted
from tests.support.client import run
from tests.support.released import FIRST, released_command
from tests.support.tools import WRITE
from tests.surface.compare import field_paths, missing, usage_breaks
from tests.surface.released import ARGREPAIR, RELEASED

NAMES = RELEASED["names"]


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_flags_and_operands(command):
    done = run(*command.split()[1:], "--help", command=ARGREPAIR)
    assert done.returncode == 0, done.stderr
    usage = " ".join(done.stdout.split("\n\n")[0].split()).removeprefix(f"usage: {command}")
    assert list(usage_breaks(RELEASED["commands"][command], usage)) == []


def test_serve_takes_the_unlisted_flag_that_editors_add(spawn):
    assert spawn("--stdio").request("repair/info")["name"] == "argrepair"


def test_rules_codes_and_lints():
    articles = json.loads(run("explain", "--json", command=ARGREPAIR).stdout)
    present = [("lints" if "severity" in item else item["posture"] or "codes", item["name"]) for item in articles]
    released = [(RELEASED["moved"].get(name, group), name) for group in NAMES for name in NAMES[group]]
    assert missing(released, present) == []


def test_the_findings_of_check(root):
    (root / "argrepair.json5").write_text("{noSuchKey: 1}")
    (root / "tools.json").write_text("{")
    (root / "a.calls.jsonl").write_text('5\n{"name": "t", "expect": {"status": "clean"}}\n')
    report = json.loads(run("check", "--json", "--root", root, command=ARGREPAIR).stdout)
    assert missing(RELEASED["check"]["fields"], field_paths(report)) == []
    assert missing(RELEASED["check"]["codes"], [finding["code"] for finding in report["findings"]]) == []


def test_the_targets_of_check(root):
    flags = [word for name in RELEASED["settings"]["providers"] for word in ("--target", name)]
    (root / "tools.json").write_text(json.dumps([WRITE]))
    assert run("check", "--root", root, *flags, command=ARGREPAIR).returncode == 0


def test_the_fields_of_stats(spawn, root, tmp_path_factory):
    first_release = released_command(FIRST, tmp_path_factory.mktemp("released"))  # its counts have no date
    for options in ({"command": first_release}, {}):
        server = spawn(**options)
        server.call("write", {}, tool=WRITE)
        server.finish()
    report = json.loads(run("stats", "--json", "--since", "1h", "--root", root, command=ARGREPAIR).stdout)
    assert missing(RELEASED["reports"]["stats"], field_paths(report)) == []


def test_a_calls_file_and_the_fields_of_replay(root):
    line = RELEASED["calls_file"]
    (root / "good.jsonl").write_text(json.dumps(line))
    (root / "bad.jsonl").write_text(json.dumps(line | {"expect": {"status": "clean", "arguments": {}}}) + "\n5")
    report = json.loads(run("replay", "--json", "good.jsonl", "bad.jsonl", cwd=root, command=ARGREPAIR).stdout)
    assert missing(RELEASED["reports"]["replay"], field_paths(report)) == []
    assert [item["log"] for item in report["unmet"] + report["unreadable"]] == ["bad.jsonl"] * 2
    assert report["byModel"]["m"]["unrepairable"] == 2


def test_the_fields_of_a_snapshot(root):
    snapshot = json.loads(run("snapshot", "--root", root, "--", *scripted(), command=ARGREPAIR).stdout)
    assert missing(RELEASED["proxy"]["snapshot"], field_paths(snapshot)) == []
