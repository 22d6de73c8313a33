"""`argrepair snapshot`, and that it agrees with the proxy."""

import json
import stat
import sys

import pytest

from argrepair_server.cli import main
from tests.mcp.peers import call, counters, new_era, received, scripted, shake_hands, write_strict_settings
from tests.support.client import Client, run


def search(key, type):
    schema = {"type": "object", "properties": {key: {"type": type, "description": "What to find."}}, "required": [key]}
    return {"name": "search", "description": "Finds things.", "inputSchema": {**schema, "additionalProperties": False}}


@pytest.fixture
def snapshot(capfd, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")

    def snapshot(*flags):
        status = main(["snapshot", *flags])
        output, errors = capfd.readouterr()
        return (status, errors) if status else json.loads(output)

    return snapshot


def test_two_servers_that_both_have_search_stay_apart(root, spawn, snapshot):
    stamp = {"_meta": {"io.modelcontextprotocol/serverInfo": {"name": "mail"}}}
    servers = {
        "docs": scripted(
            tools=[search("query", "string")], answers={"initialize": {"result": {"serverInfo": {"name": "docs"}}}}
        ),
        "mail": scripted(tools=[search("year", "integer")], refuses=["initialize"], page=stamp),
    }
    entries = {"docs/search": {"aliases": {"words": "query"}}, "mail/search": {"unknownKeys": "refuse"}}
    write_strict_settings(root, entries)
    for name, command in servers.items():
        taken = snapshot("--", *command)
        assert taken == {"x-repair": {"server": name}, "tools": json.loads(command[-1])["tools"]}
        (root / f"{name}.tools.json").write_text(json.dumps(taken, indent=1))
    assert run("check", "--no-hints", cwd=root).returncode == 0
    editor = spawn("--shared")
    editor.initialize()

    flags = ["mcp", "--root", str(root), "--record", str(root / "record.jsonl"), "--model", "m", "--"]
    docs, mail = (Client([*flags, *command], lines=True) for command in servers.values())
    shake_hands(docs)
    assert received(call(docs, "search", {"words": "a"}))["arguments"] == {"query": "a"}
    assert received(call(docs, "search", {"query": "a", "ladder": 1}))["arguments"] == {"query": "a", "ladder": 1}
    assert call(mail, "search", {"year": 1, "ladder": 1}, _meta=new_era())["isError"]
    assert call(mail, "search", {"year": "long ago"}, _meta=new_era())["isError"]
    assert received(call(mail, "search", {"year": "1"}, _meta=new_era()))["arguments"] == {"year": 1}
    for client in (docs, mail):
        client.finish()
        client.kill()

    def codes(name, wanted):
        uri = (root / f"{name}.tools.json").as_uri()
        return editor.diagnostics(lambda found: {item["code"] for item in found} == wanted, uri)

    assert codes("mail", {"unknown-key", "invalid"})
    published = [json.loads(body).get("params", {}) for body in editor.bodies]
    in_docs = {item["code"] for p in published if "docs.tools" in p.get("uri", "") for item in p["diagnostics"]}
    assert not in_docs & {"unknown-key", "invalid", "duplicate-tool"}
    counts = {}
    for row in counters(root):
        counts[row["server"], row["status"]] = counts.get((row["server"], row["status"]), 0) + row["count"]
    assert counts == {
        ("docs", "repaired"): 1,
        ("docs", "clean"): 1,
        ("mail", "unrepairable"): 2,
        ("mail", "repaired"): 1,
    }
    report = json.loads(run("replay", "--json", "record.jsonl", cwd=root).stdout)
    assert report["byModel"] == {"m": {"calls": 5, "clean": 1, "repaired": 2, "unrepairable": 2}}
    assert stat.S_IMODE((root / "record.jsonl").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("flags", "answers", "name"),
    [
        (["--name", "mine"], {"server/discover": {"serverInfo": {"name": "its own"}}}, "mine"),
        ([], {"server/discover": {"_meta": {"io.modelcontextprotocol/serverInfo": {"name": "its own"}}}}, "its own"),
        ([], {}, "scripted_server"),
    ],
)
def test_the_proxy_and_the_snapshot_agree_on_the_name(host, root, snapshot, flags, answers, name):
    command = scripted(refuses=["initialize"], answers={method: {"result": one} for method, one in answers.items()})
    assert snapshot(*flags, "--", *command)["x-repair"] == {"server": name}
    client = host(*flags, "--record", str(root / "record"), "--", *command)
    call(client, "first", {}, _meta=new_era())
    assert json.loads((root / "record").read_text())["server"] == name


def test_a_remote_server_of_either_era(snapshot, far, monkeypatch):
    monkeypatch.setenv("TOKEN", "t")
    tools = [{"name": "echo", "inputSchema": {"properties": far.properties}}]
    taken = snapshot("--url", far.url, "--header", "Authorization: Bearer ${TOKEN}")
    assert taken == {"x-repair": {"server": "far"}, "tools": tools}
    assert {seen.headers["Authorization"] for seen in far.seen} == {"Bearer t"} and far.got("DELETE")
    far.faults["initialize"] = [lambda handler: handler.send(400)]
    assert snapshot("--url", far.url) == {"x-repair": {"server": "127.0.0.1"}, "tools": tools}
    assert far.got("tools/list")[-1].headers["Mcp-Method"] == "tools/list"


def test_a_failure_names_its_cause_and_no_secret(snapshot, far, monkeypatch):
    monkeypatch.setenv("BROKEN", "secret\nmore")
    monkeypatch.delenv("UNSET", raising=False)
    echo = {"id": None, "error": {"code": 1, "message": "\x1b[2Jsecret-1 and secret-2 are wrong"}}
    far.faults = {"initialize": [lambda handler: handler.send(401)], "tools/list": [lambda h: h.send(400, echo)]}
    url = ["--url", f"{far.url}?key=secret-1"]
    for flags, status, why in [
        (url, 1, "wants credentials (HTTP 401). Give them as in --header"),
        ([*url, "--header", "X-Key: secret-2"], 1, r"refused tools/list: \x1b[2J… and … are wrong"),
        (["--", sys.executable, "-c", "print('hello')"], 1, "ended before it answered"),
        (["--url", "localhost/mcp?secret"], 2, "starts with http://"),
        ([*url, "--header", "Bearer secret"], 2, "a name, a colon and a value"),
        ([*url, "--header", "A: ${UNSET}"], 2, "UNSET is not set"),
        ([*url, "--header", "A: ${BROKEN}"], 2, "line break"),
        ([*url, "--header", "Mcp-Session-Id: secret"], 2, "belongs to the protocol"),
        (["--header", "A: secret", "--", "server"], 2, "--header goes with --url"),
        ([*url, "--name", ""], 2, "--name must be"),
    ]:
        ended_with, said = snapshot(*flags)
        assert ended_with == status and why in said and "secret" not in said, said
