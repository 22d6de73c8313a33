"""The proxy's process, between a raw client and a scripted server."""

import json
import os
import signal
import stat
import sys

import pytest

from tests.mcp.peers import scripted
from tests.support.client import TIMEOUT, Client, eventually, message, run

NEW_ERA = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "progressToken": 7}


@pytest.fixture
def start(root, spawn):
    clients = []

    def start(*flags, env=None, **options):
        arguments = ["mcp", "--root", str(root), *flags, "--", *scripted(**options)]
        clients.append(Client(arguments, lines=True, env={**os.environ, **(env or {})}))
        return clients[-1]

    yield start
    for client in clients:
        client.finish()  # a proxy that is killed may leave its daemon starting, too late to be stopped
        client.kill()


def call(client, name, arguments, **more):
    return client.request("tools/call", {"name": name, "arguments": arguments, **more})


def received(result):
    """The params of the call as the server got it."""
    return json.loads(result["content"][0]["text"])["params"]


def counted(root):
    rows = json.loads(run("stats", "--json", "--root", root).stdout)["counters"]
    return {(row["model"], row["status"]): row["count"] for row in rows}


def test_a_call_is_repaired_and_keeps_its_other_params(start):
    client = start()
    more = {"_meta": NEW_ERA, "requestState": "s", "inputResponses": {"a": 2**70}}
    result = call(client, "Second", {"file": "a\ud83d", "n": "5"}, **more)
    assert received(result) == {"name": "second", "arguments": {"path": "a\ud83d", "n": 5}, **more}
    assert "Use path, not file." in result["content"][1]["text"] and result["structuredContent"] == {"id": 2**70}
    meta = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}
    assert client.request("test/listings") == [{"_meta": meta}, {"_meta": meta, "cursor": ""}]
    assert call(client, "third", {"file": "a"}) == {"resultType": "input_required", "requestState": "s"}
    assert client.unclaimed == []


@pytest.mark.parametrize(("meta", "more"), [({}, {}), (NEW_ERA, {"resultType": "complete"})])
def test_a_refusal_is_an_error_result(start, meta, more):
    result = call(start(), "first", {"path": "a", "file": "b"}, _meta=meta)
    assert result.pop("content")[0]["text"].startswith("The call to first was not run.")
    assert result == {"isError": True, **more}


def test_everything_else_goes_through_as_bytes(start):
    client = start()
    clean = b'{ "params":{"arguments":{"path":"\\u00e9", "n":1.0},"name":"first"},"method":"tools/call", "id":9}\r'
    client.send(clean)
    assert client.answer_to(9)["result"]["content"] == [{"type": "text", "text": clean.decode() + "\n"}]
    odd = b'{"method":  "test/echo", "x": [1e3, "%s"]}' % (b"\\/" * 100_000)
    client.send(odd)
    client.wait_for(lambda found: found.get("method") == "test/echo")
    assert client.bodies[-1] == odd + b"\n"


def test_tools_count_as_generated_unless_the_settings_say_otherwise(start, root):
    client = start()
    assert received(call(client, "first", {"path": "a", "colour": 1}))["arguments"] == {"path": "a", "colour": 1}
    (root / "argrepair.json5").write_text("{tools: {first: {origin: 'authored'}}}")
    eventually(lambda: call(client, "first", {"path": "a", "colour": 1}).get("isError"))


@pytest.mark.parametrize(
    ("announce", "page", "n"), [(True, {}, "1"), (False, {"ttlMs": 0}, "1"), (False, {"ttlMs": 1e9}, 1)]
)
def test_tools_are_listed_again_when_they_may_have_changed(start, announce, page, n):
    client = start(page=page)
    call(client, "first", {"path": "a"})
    client.request("test/change", {"announce": announce})
    assert received(call(client, "first", {"path": "a", "n": 1}))["arguments"]["n"] == n


def test_the_server_may_ask_the_client_while_it_lists_and_a_cancelled_call_never_runs(start):
    client = start(asks=True)
    for id in ("a", "b"):
        client.send(message("tools/call", {"name": "first", "arguments": {"path": id}}, id))
    client.wait_for(lambda found: found.get("method") == "roots/list")
    client.notify("notifications/cancelled", {"requestId": "a"})
    client.send(b'{"jsonrpc": "2.0", "id": "q", "result": {"roots": []}}')
    assert received(client.answer_to("b")["result"])["arguments"] == {"path": "b"}
    assert client.unclaimed == []


def test_no_call_gets_past_unchecked(start):
    client = start()
    refused = {"name": "first", "arguments": {"path": "a", "file": "b"}}
    client.send(b"[%s, %s]" % (message("tools/call", refused, 1), message("ping", {}, 2)))
    assert client.answer_to(1)["result"]["isError"] and client.answer_to(2)["result"] == {}
    client.send(message("tools/call", refused, 3).replace(b'"b"', b'"\xff"'))
    assert client.answer_to(3)["error"]["code"] == -32700
    client.send(message("tools/call", refused, 4).replace(b'"file"', b'"path"'))
    assert "two different values" in client.answer_to(4)["result"]["content"][0]["text"]
    assert "could not be checked" in call(start(refuses=["tools/list"]), "first", {"path": "a"})["content"][0]["text"]


def test_a_tool_whose_schema_cannot_be_used_still_works_and_that_is_said(start):
    client = start()
    assert received(call(client, "odd", {"A": 1}))["arguments"] == {"A": 1}
    client.finish()
    assert b"calls to odd are forwarded unchecked" in client.process.stderr.read()


@pytest.mark.parametrize(("flags", "env"), [(["--observe"], {}), ([], {"ARGREPAIR_DISABLE": "1"})])
def test_observing_forwards_even_a_refused_call_and_still_reports(start, spawn, root, flags, env):
    listener = spawn("--shared")
    listener.request("repair/subscribe")
    client = start("--model", "m", *flags, env=env)
    result = call(client, "first", {"n": "many"})
    assert received(result)["arguments"] == {"n": "many"} and len(result["content"]) == 1
    assert listener.pushed("repair/didRefuse")["model"] == "m"
    assert received(call(client, "first", {"file": "a"}))["arguments"] == {"file": "a"}
    client.finish()
    assert counted(root) == {("m", "unrepairable"): 1, ("m", "repaired"): 1}


def test_a_record_can_be_replayed_against_a_snapshot(start, root):
    client = start("--record", str(root / "a.calls.jsonl"), "--model", "m")
    for arguments in ({"path": "a"}, {"file": "a"}, {}):
        call(client, "first", arguments)
    (root / "tools.json").write_text(run("snapshot", "--", *scripted(refuses=["initialize"])).stdout)
    report = json.loads(run("replay", "--json", "a.calls.jsonl", cwd=root).stdout)
    assert report["byModel"] == {"m": {"calls": 3, "clean": 1, "repaired": 1, "unrepairable": 1}}
    assert stat.S_IMODE((root / "a.calls.jsonl").stat().st_mode) == 0o600


def test_calls_go_on_while_the_daemon_is_stuck_dead_or_cannot_start(start, root, state):
    client = start()
    call(client, "first", {"path": "a"})
    eventually(lambda: counted(root))
    pid = json.loads(run("status", "--json").stdout)["daemons"][0]["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        assert received(call(client, "first", {"file": "a"}))["arguments"] == {"path": "a"}
    finally:
        os.kill(pid, signal.SIGKILL)
    eventually(lambda: counted(root) == {(None, "clean"): 1, (None, "repaired"): 1})

    (root / "state").mkdir()
    (root / "state" / "run").write_text("in the way")
    alone = start(env={"ARGREPAIR_STATE_DIR": str(root / "state")})
    assert call(alone, "first", {})["isError"] and alone.finish() == 0
    assert list((root / "state" / "counters").iterdir())


def test_the_servers_end_is_passed_on(start):
    client = start(status=7)
    client.send(message("tools/call", {"name": "first", "arguments": {"file": "a"}}, 1))
    assert client.finish() == 7 and b"goodbye" in client.process.stderr.read()
    assert client.answer_to(1)["result"]["content"]
    ended = start()
    ended.request("ping")
    ended.process.terminate()
    assert ended.process.wait(TIMEOUT) == 128 + signal.SIGTERM


@pytest.mark.parametrize("command", ["mcp", "snapshot"])
def test_a_missing_server_is_named(command):
    assert "the server's command" in run(command).stderr
    done = run(command, "--", "no-such-program")
    assert done.returncode == 2 and "no-such-program cannot be started" in done.stderr


def test_a_snapshot_of_something_else_fails_with_the_cause():
    done = run("snapshot", "--", sys.executable, "-c", "print('hello')")
    assert (done.returncode, done.stdout) == (1, "") and "ended before it answered" in done.stderr
