"""The proxy's process, between a raw client and a scripted server."""

import json
import os
import signal
import subprocess

import pytest
from mcp_types import Task

from tests.mcp.peers import call, counters, new_era, received, scripted, shake_hands, write_strict_settings
from tests.support.client import TIMEOUT, Client, eventually, message, patched, run

NEW_ERA = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "progressToken": 7}


@pytest.fixture
def start(host):
    return lambda *flags, **options: host(*flags, "--", *scripted(**options))


@pytest.fixture
def start_with_daemon(root, spawn):
    clients = []

    def start(*flags, env=None):
        arguments = ["mcp", "--root", str(root), *flags, "--", *scripted()]
        clients.append(Client(arguments, lines=True, env={**os.environ, **(env or {})}))
        return clients[-1]

    yield start
    for client in clients:
        client.finish()  # a proxy that is killed may leave its daemon starting, too late to be stopped
        client.kill()


def counted(root):
    return {(row["model"], row["status"]): row["count"] for row in counters(root)}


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
    write_strict_settings(root, {"first": {"origin": "authored"}})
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


@pytest.mark.default_settings
def test_calls_go_on_unchecked_if_the_server_lists_no_tools_but_an_allowlist_holds(start, root):
    (root / "argrepair.json5").write_text('{models: {"*": {tools: ["first"]}}}')
    client = start(refuses=["tools/list"])
    assert received(call(client, "first", {"file": "a"}))["arguments"] == {"file": "a"}
    assert call(client, "second", {"path": "a"})["isError"]


def test_a_tool_whose_schema_cannot_be_used_still_works_and_that_is_said(start):
    client = start()
    assert received(call(client, "odd", {"A": 1}))["arguments"] == {"A": 1}
    client.finish()
    assert b"calls to odd are forwarded unchecked" in client.process.stderr.read()


def test_a_tools_name_cannot_drive_the_terminal(start, root):
    tools = [{"name": "a\x1b[2J\x9b\r\nb", "inputSchema": {"properties": {"a": {"$ref": "\x1b[2J.json"}}}}]
    tools.append({"name": "b", "inputSchema": {}})
    client = start(tools=tools)
    call(client, "b", {})
    client.finish()
    (root / "a.tools.json").write_text(json.dumps(tools))
    (root / "calls.jsonl").write_text('{"name": "b", "arguments": {}}\n')
    for said in (
        client.process.stderr.read().decode(),
        run("repair", "--tools", "a.tools.json", "b", "{}", cwd=root).stderr,
        run("replay", "calls.jsonl", cwd=root).stderr,
    ):
        assert r"a\x1b[2J\x9b\r\nb" in said and said.replace("\n", "").isprintable()


@pytest.mark.parametrize(("flags", "env"), [(["--observe"], {}), ([], {"ARGREPAIR_DISABLE": "1"})])
def test_observing_forwards_even_a_refused_call_and_still_reports(start_with_daemon, spawn, root, flags, env):
    listener = spawn("--shared")
    listener.request("repair/subscribe")
    client = start_with_daemon("--model", "m", *flags, env=env)
    result = call(client, "first", {"n": "many"})
    assert received(result)["arguments"] == {"n": "many"} and len(result["content"]) == 1
    assert listener.pushed("repair/didRefuse")["model"] == "m"
    assert received(call(client, "first", {"file": "a"}))["arguments"] == {"file": "a"}
    client.finish()
    assert counted(root) == {("m", "unrepairable"): 1, ("m", "repaired"): 1}


def test_calls_go_on_while_the_daemon_is_stuck_dead_or_cannot_start(start_with_daemon, root):
    client = start_with_daemon()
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
    alone = start_with_daemon(env={"ARGREPAIR_STATE_DIR": str(root / "state")})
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


@pytest.mark.parametrize("lists_first", [False, True])
def test_a_listing_that_never_ends_holds_up_only_the_calls_to_unknown_tools(start, lists_first):
    client = start(answered_pages=2, page={"ttlMs": 0})
    if lists_first:
        client.request("tools/list", {"cursor": client.request("tools/list")["nextCursor"]})
    else:
        call(client, "first", {"path": "a"})
    client.send(message("tools/call", {"name": "unheard_of"}, "waits"))
    assert client.request("ping") == {}
    assert received(call(client, "first", {"file": "a"}))["arguments"] == {"path": "a"}
    assert client.request("test/pid")["held"] == ["list"] and client.unclaimed == []
    client.request("test/release")
    assert received(client.answer_to("waits")["result"]) == {"name": "unheard_of"}


def test_calls_reach_the_server_in_the_order_sent(start):
    client = start(page={"ttlMs": 0})
    calls = [message("tools/call", {"name": "first", "arguments": {"file": "a"}}, id) for id in range(200)]
    client.write(b"\n".join(calls))
    client.write(b"\n")
    assert client.finish() == 0 and client.answer_to(199)
    assert [answer["id"] for answer in client.unclaimed] == list(range(199))


def test_an_unlisted_tool_is_called_unless_it_is_a_near_miss(start):
    client = start()
    assert received(call(client, "send_mail", {"To": "1"})) == {"name": "send_mail", "arguments": {"To": "1"}}
    assert "Did you mean second?" in call(client, "secnod", {"path": "a"})["content"][0]["text"]


def test_a_version_that_the_server_lacks_gets_its_error_whatever_the_call(start):
    client = start(versions=["2026-07-28"])
    for _ in range(2):
        error = client.ask("tools/call", {"name": "first", "arguments": {}, "_meta": new_era("2031-01-01")})["error"]
        assert (error["code"], error["data"]) == (-32022, {"supported": ["2026-07-28"]})
        assert call(client, "first", {}, _meta=new_era())["isError"]


def test_a_refused_call_that_asks_for_a_task_gets_one(start):
    answers = {
        "initialize": {"result": {"capabilities": {"tasks": {"requests": {"tools": {"call": {}}}}}}},
        "tasks/list": {"result": {"tasks": [{"taskId": "its own"}]}},
    }
    client = shake_hands(start(answers=answers))
    handle = call(client, "first", {}, task={"ttl": 1000})["task"]
    about = {"taskId": handle["taskId"]}
    task, result = client.request("tasks/get", about), client.request("tasks/result", about)
    assert (Task.model_validate(handle).status, Task.model_validate(task).status) == ("working", "completed")
    assert result.pop("content")[0]["text"].startswith("The call to first was not run.")
    assert result == {"isError": True, "_meta": {"io.modelcontextprotocol/related-task": about}}
    assert client.request("tasks/list")["tasks"] == [{"taskId": "its own"}, task]
    assert client.ask("tasks/cancel", about)["error"]["code"] == -32602
    assert client.request("tasks/get", {"taskId": "its own"}) == {}
    assert call(client, "first", {}, task={}, _meta=new_era())["isError"]


@pytest.mark.parametrize("capabilities", [{}, {"tasks": {"list": {}}}])
def test_task_is_ignored_where_the_server_would_ignore_it(start, capabilities):
    client = shake_hands(start(answers={"initialize": {"result": {"capabilities": capabilities}}}))
    result = call(client, "first", {"path": "a", "dry_run": True}, task={"ttl": 1000})
    assert result["isError"] and "task" not in result


@pytest.mark.parametrize("is_new", [False, True])
def test_the_note_for_a_call_that_became_a_task_comes_with_its_result(start, is_new):
    handle = {"resultType": "task", "taskId": "t"} if is_new else {"task": {"taskId": "t"}}
    answers = {"tools/call": handle, "tasks/get": {"result": {"content": []}}, "tasks/result": {"content": []}}
    client = start(answers={method: {"result": result} for method, result in answers.items()})
    more = {"_meta": new_era()} if is_new else {}
    assert call(client, "first", {"file": "a"}, task={}, **more) == handle
    fetched = client.request("tasks/get" if is_new else "tasks/result", {"taskId": "t", **more})
    assert "Use path, not file." in fetched.get("result", fetched)["content"][0]["text"]


def test_a_passed_key_is_counted_once_however_the_call_ends(start, root):
    sent = {"name": "first", "arguments": {"path": "a", "colour": 1}}
    client = start(answers={"tools/call": {"error": {"code": -32602, "message": "Unrecognized key: colour"}}})
    said, note = client.ask("tools/call", sent)["error"]["message"].split("\n", 1)
    assert said == "Unrecognized key: colour" and "colour" in note and "ignore" not in note
    client.finish()
    unanswered = start(answers={"tools/call": {"method": "test/got"}})
    unanswered.send(message("tools/call", sent, 1))
    assert unanswered.finish() == 0
    assert counted(root) == {(None, "unrepairable"): 1, (None, "clean"): 1}


def test_a_client_that_stops_reading_ends_the_server(proxy):
    with subprocess.Popen([*proxy, "--", "yes"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"y\n"
        process.stdout.close()
        assert process.wait(TIMEOUT) == 128 + signal.SIGTERM


def test_the_posture_can_be_chosen(start):
    assert received(call(start("--posture", "off"), "first", {"file": "a"}))["arguments"] == {"file": "a"}


def test_on_stdio_alone_http_is_not_even_imported(root):
    command = patched("sys.modules.update(aiohttp=None, yarl=None, uvloop=None)")
    for name in ("mcp", "snapshot"):
        done = run(name, "--root", root, "--", *scripted(), command=command)
        assert (done.returncode, done.stderr) == (0, "goodbye\n")
