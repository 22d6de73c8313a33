"""A replay of the proxy's `--record` gives the verdicts that the proxy counted."""

import json
from collections import Counter

import pytest

from tests.mcp.peers import call, counters, scripted
from tests.support.client import run

ERROR = {"isError": True, "content": [{"type": "text", "text": "Unknown tool zebra, or unexpected key ladder"}]}
CALLS = [
    ("first", {"path": "a"}),
    ("first", {"path": "a", "n": "1"}),
    ("first", {"n": 1}),
    *[("first", {"path": "a", "ladder": 1})] * 2,
    ("first", {"path": "b", "ladder": 2}),
    *[("first", {"file": "a"})] * 2,
    ("zebra", {}),
]


@pytest.mark.parametrize("flags", [[], ["--observe"], ["--posture", "minimal"]], ids=str)
@pytest.mark.parametrize("answers", [{}, {"tools/call": {"result": ERROR}}], ids=["it works", "it fails"])
def test_every_call_has_its_live_verdict_without_a_snapshot(host, root, flags, answers):
    client = host("--record", str(root / "record"), *flags, "--", *scripted(answers=answers))
    for name, arguments in CALLS:
        call(client, name, arguments)
    client.finish()

    def verdicts(rows):
        return sum((Counter({(row["tool"], row["status"], row["shape"]): row["count"]}) for row in rows), Counter())

    done = run("replay", "--json", "--root", root, root / "record")
    report = json.loads(done.stdout)
    assert (done.returncode, report["calls"] + report["unjudged"]["calls"]) == (0, len(CALLS))
    assert verdicts(report["stats"]["counters"]) == verdicts(counters(root))
