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
    repaired = ask("search_tools", {"query": "a", "limit": "2"})
    assert (repaired["name"], repaired["arguments"]) == ("search_tools", {"query": "a", "limit": 2})
    assert repaired["note"].startswith("Note on your call: ")
    assert "Call search_tools with" in ask("searchTools", {"query": "a"})["refusal"]


def test_a_passed_call_gets_our_message_only_if_it_fails(ask, server):
    assert [ask("search_tools") for _ in range(3)] == [{"awaitsAnswer": True}] * 3
    assert ask("search_tools", answer={}) == {}
    assert "query is required" in ask("search_tools", answer={"error": "No."})["note"]
    assert "query is required" in ask("search_tools", answer={"pending": True})["failureNote"]
    fates = {row["fate"]: row["count"] for row in server.request("repair/stats")["fates"]}
    assert fates == {"passed": 3, "worked": 1, "failed": 1} and counts(server) == {("unrepairable", "invalid"): 3}


def test_each_session_is_asked_once_and_then_the_call_goes_on_as_written(ask):
    answers = [ask("search_tools", {"Query": "a"}, session=session) for session in ("x", None, "x", None)]
    assert all('{"query": "a"}' in answer["refusal"] for answer in answers[:2])
    assert answers[2:] == [{"awaitsAnswer": True}] * 2


@pytest.mark.parametrize("text", ['{"query": "a"}', "{query: 'a'}"])
def test_arguments_in_a_string_are_never_run_past_a_hook(ask, text):
    first, again = (ask("search_tools", text, session="s") for _ in range(2))
    assert '{"query": "a"}' in first["refusal"] and "refusal" in again


def test_a_diagnostic_says_what_came_of_its_calls(ask, server):
    server.initialize()
    ask("search_tools", {"query": "a", "colour": 1})
    for arguments, answer in (({}, {}), ({}, {"error": "No."}), ({"query": "a", "limit": "all"}, {})):
        ask("search_tools", arguments)
        ask("search_tools", arguments, answer=answer)
    found = server.diagnostics(lambda found: sum("worked" in item.get("data", ()) for item in found) == 2)
    said = {
        item["data"]["path"]: (item["severity"], item["message"]) for item in found["diagnostics"] if "data" in item
    }
    assert said["/colour"][1].endswith("(1 call held for a question)")
    assert said["/query"][1].endswith("stricter than the tool. (2 calls passed on, of which 1 worked and 1 failed)")
    assert [said[path][0] for path in ("/colour", "/query", "/limit")] == [1, 1, 2]


def test_an_unlisted_tool_is_reached_unless_its_name_is_a_slip(ask, server):
    for name in ("search_files", "search_tools_v2", "get", "mail.send"):
        assert ask(name, {"x": 1}) == {"awaitsAnswer": True}
        assert ask(name, {"x": 1}, answer={"error": "The file was not found."}) == {}
    assert ask("search_tool", {"x": 1}) == {"awaitsAnswer": False}, "its schema was rejected"
    assert counts(server) == {}
    assert "Tools: search_tools." in ask("find", answer={"error": "Unknown tool: 'find'"})["note"]
    for name in ("serach_tools", "tools_search", "search tools please", ""):
        assert ask(name) == {"awaitsAnswer": True}
        assert "There is no tool named" in ask(name, answer={"error": "No."})["note"]
    assert counts(server) == {("unrepairable", "unknown-tool"): 5}


def test_an_allowlist_holds_for_unlisted_tools(root, spawn):
    (root / "argrepair.json5").write_text("{models: {m: {tools: ['search_tools', 'read']}}}")
    server = spawn()
    answers = [server.request("repair/mcpCall", {"server": "a", "name": name, "model": "m"}) for name in ("read", "rm")]
    assert ["refusal" in answer for answer in answers] == [False, True]


@pytest.mark.parametrize(
    ("error", "note", "counted"),
    [
        (None, "", ("clean", "")),
        ('Unrecognized key: "colour"', "was not run", ("unrepairable", "unknown-key")),
        ("colour\n  Unexpected keyword argument", "was not run", ("unrepairable", "unknown-key")),
        (
            "Unknown failure of the disk",
            "may have failed for this.\n- search_tools has no parameter colour",
            ("clean", ""),
        ),
    ],
)
def test_the_note_on_a_passed_key_agrees_with_the_server(ask, server, error, note, counted):
    call = ("search_tools", {"query": "a", "colour": "red"})
    assert "refusal" in ask(*call) and counts(server) == {("unrepairable", "stray-key"): 1}
    before = counts(server)
    assert ask(*call)["awaitsAnswer"] and counts(server) == before
    said = ask(*call, answer={"error": error}).get("note", "")
    assert note in said and bool(said) == bool(error)
    assert counts(server) - before == {counted: 1}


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
        params = {"server": "a", "name": name, "arguments": arguments, **more}
        assert server.request("repair/mcpCall", params) == {"awaitsAnswer": True}
        assert server.request("repair/mcpCall", {**params, "answer": {"error": "No."}}) == {}
        reply = {"calls": [{"name": name, "arguments": arguments}], "finishReason": "stop"}
        assert server.request("repair/reply", {"reply": reply, **more})["calls"][0]["untouched"]
    rows = server.request("repair/stats")["counters"]
    assert [(row["shape"], row["count"], row["observed"]) for row in rows] == [
        ("tool-name", 1, 1),
        ("invalid", 2, 2),
        ("renamed", 1, 1),
    ]


def test_a_recorded_call_gets_the_proxys_verdict_from_any_snapshot(root):
    def replay(server, tools):
        line = {"server": server, "name": "search_tools", "arguments": {"query": "a", "reason": "b"}}
        (root / "tools.json").write_text(json.dumps(tools))
        return run("replay", "--root", root, "--json", "-", stdin=json.dumps(line))

    snapshot = {"x-repair": {"server": "a"}, "tools": [SEARCH]}
    for server, tools in (("a", snapshot), (None, snapshot), ("a", {"tools": [SEARCH]})):
        assert json.loads(replay(server, tools).stdout)["clean"] == 1
    assert "no tool file is a snapshot of that" in replay("b", snapshot).stderr


def test_the_author_is_told_which_alias_would_spare_the_question(ask, server, root):
    ask("search_tools", {"q": "a"})
    server.finish()
    (advice,) = json.loads(run("stats", "--json", "--root", root).stdout)["advice"]
    assert (advice["fate"], advice["message"]) == ("asked", "q is sent for query (renamed).")
    assert advice["advice"] == 'Add "q" as an alias of "query".'
