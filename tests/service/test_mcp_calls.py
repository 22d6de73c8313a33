"""The decisions that the proxy, the lines inside servers and replays share, through `repair/mcpCall`."""

import json
from collections import Counter

import pytest

from tests.support.client import run
from tests.support.tools import INTEGER, STRING, obj, tool

SEARCH = tool(obj("query", closed=True, query=STRING, limit=INTEGER), "search_tools")


@pytest.fixture
def ask(server):
    def ask(name, arguments=None, to="a", **more):
        return server.request("repair/mcpCall", {"server": to, "name": name, "arguments": arguments, **more})

    for name, tools in (("a", [SEARCH, tool({"type": "strin"}, "search_tool")]), ("b", [tool(obj(), "search_tools")])):
        server.request("repair/registerTools", {"tools": {"x-repair": {"server": name}, "tools": tools}})
    return ask


def counts(server):
    rows = server.request("repair/stats")["counters"]
    return Counter((row["status"], row["shape"]) for row in rows for _ in range(row["count"]))


def test_a_call_is_forwarded_repaired_or_refused_by_its_own_servers_tools(ask):
    assert ask("search_tools", {"query": "a"}) == ask("search_tools", to="b") == {"awaitsAnswer": False}
    repaired = ask("searchTools", {"query": "a", "limit": "2"})
    assert (repaired["name"], repaired["arguments"]) == ("search_tools", {"query": "a", "limit": 2})
    assert repaired["note"].startswith("Note on your call: ")
    assert "query is required" in ask("search_tools")["refusal"]


def test_an_unlisted_tool_is_reached_unless_its_name_is_a_slip(ask, server):
    for name in ("search_files", "search_tools_v2", "get", "mail.send"):
        assert ask(name, {"x": 1}) == {"awaitsAnswer": True}
        assert ask(name, {"x": 1}, answer={"error": "The file was not found."}) == {}
    assert ask("search_tool", {"x": 1}) == {"awaitsAnswer": False}, "its schema was rejected"
    assert counts(server) == {}
    assert "Tools: search_tools." in ask("find", answer={"error": "Unknown tool: 'find'"})["note"]
    for name in ("serach_tools", "tools_search", "search tools please", ""):
        assert "There is no tool named" in ask(name)["refusal"]
    assert counts(server) == {("unrepairable", "unknown-tool"): 5}


def test_an_allowlist_holds_for_unlisted_tools(root, spawn):
    (root / "argrepair.json5").write_text("{models: {m: {tools: ['search_tools', 'read']}}}")
    server = spawn()
    answers = [server.request("repair/mcpCall", {"server": "a", "name": name, "model": "m"}) for name in ("read", "rm")]
    assert ["refusal" in answer for answer in answers] == [False, True]


@pytest.mark.parametrize(
    ("error", "note", "counted"),
    [
        (None, "the tool may ignore it", ("clean", "")),
        ('Unrecognized key: "colour"', "was not run", ("unrepairable", "unknown-key")),
        ("colour\n  Unexpected keyword argument", "was not run", ("unrepairable", "unknown-key")),
        ("Unknown failure of the disk", "may be why the call failed", ("clean", "")),
    ],
)
def test_the_note_on_a_passed_key_agrees_with_the_server(ask, server, error, note, counted):
    call = ("search_tools", {"query": "a", "colour": "red"})
    assert ask(*call)["awaitsAnswer"] and counts(server) == {}
    assert note in ask(*call, answer={"error": error})["note"]
    assert counts(server) == {counted: 1}


@pytest.mark.parametrize(
    ("settings", "more"),
    [
        ({}, {"observe": True}),
        ({}, {"posture": "off"}),
        ({"models": {"*": {"posture": "off"}}}, {}),
        ({"tools": {"a/search_tools": {"posture": "off"}}}, {}),
    ],
)
def test_observing_and_every_way_of_switching_off_count_alike(root, spawn, settings, more):
    (root / "argrepair.json5").write_text(json.dumps(settings))
    (root / "tools.json").write_text(json.dumps({"x-repair": {"server": "a"}, "tools": [SEARCH]}))
    server = spawn()
    for name, arguments in (("searchTools", {"query": "a"}), ("search_tools", {})):
        answer = server.request("repair/mcpCall", {"server": "a", "name": name, "arguments": arguments, **more})
        assert answer == {"awaitsAnswer": False}
        reply = {"calls": [{"name": name, "arguments": arguments}], "finishReason": "stop"}
        assert server.request("repair/reply", {"reply": reply, **more})["calls"][0]["untouched"]
    rows = server.request("repair/stats")["counters"]
    assert [(row["shape"], row["count"], row["observed"]) for row in rows] == [("tool-name", 2, 2), ("invalid", 2, 2)]


def test_a_recorded_call_gets_the_proxys_verdict_from_any_snapshot(root):
    def replay(server, tools):
        line = {"server": server, "name": "search_tools", "arguments": {"query": "a", "colour": 1}}
        (root / "tools.json").write_text(json.dumps(tools))
        return run("replay", "--root", root, "--json", "-", stdin=json.dumps(line))

    snapshot = {"x-repair": {"server": "a"}, "tools": [SEARCH]}
    for server, tools in (("a", snapshot), (None, snapshot), ("a", {"tools": [SEARCH]})):
        assert json.loads(replay(server, tools).stdout)["clean"] == 1
    assert "no tool file is a snapshot of that" in replay("b", snapshot).stderr
