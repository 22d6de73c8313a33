"""The released commands and flags, and the names of rules, codes and lints."""

import json

import pytest

from tests.support.client import run
from tests.surface.compare import field_paths, missing, usage_breaks
from tests.surface.released import ARGREPAIR, RELEASED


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
    assert missing([(group, name) for group, names in RELEASED["names"].items() for name in names], present) == []


def test_the_findings_of_check(root):
    (root / "argrepair.json5").write_text("{noSuchKey: 1}")
    (root / "tools.json").write_text("{")
    (root / "a.calls.jsonl").write_text('5\n{"name": "t", "expect": {"status": "clean"}}\n')
    report = json.loads(run("check", "--json", "--root", root, command=ARGREPAIR).stdout)
    assert missing(RELEASED["check"]["fields"], field_paths(report)) == []
    assert missing(RELEASED["check"]["codes"], [finding["code"] for finding in report["findings"]]) == []
