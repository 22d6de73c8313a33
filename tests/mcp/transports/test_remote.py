"""`--url`, against a server with faults on demand."""

import base64
import json
import re
import signal
import threading
from urllib.parse import urlsplit

import pytest

from tests.mcp.peers import EVERYTHING_ON_HTTP, LIVE, call, needs_node, new_era, received, serving, shake_hands
from tests.mcp.peers.scripted_http import Handler
from tests.support.client import TIMEOUT, eventually, message, run
from tests.support.tools import PROJECT

ECHO = {"name": "echo", "arguments": {"path": "a"}}
FORGOTTEN = "had forgotten the session, so a new one is opened. The call was not run"


def test_a_session_from_a_pipe_keeps_its_order_and_its_headers(proxy, far):
    lines = [
        message("initialize", {}, 1),
        message("notifications/initialized"),
        message("tools/call", {"name": "echo", "arguments": {"file": "a"}}, 2),
        b"",
        b"[%s]" % message("ping", None, 3),
        b"hello",
    ]
    flags = ("--url", f"{far.url}?key=a%2Fb", "--header", "X-Key: ${KEY}$1", "--header", "user-agent:mine")
    done = run(*flags, command=["env", "KEY=k\n", *proxy], stdin=b"\r\n".join(lines).decode())
    answers = {answer["id"]: answer for answer in map(json.loads, done.stdout.splitlines())}
    assert (done.returncode, done.stderr, set(answers)) == (0, "", {1, 2, 3, None})
    assert received(answers[2]["result"]) == ECHO and answers[None]["error"]["code"] == -32700
    first, second, *later = far.seen
    assert (first.body["method"], second.body["method"]) == ("initialize", "notifications/initialized")
    for seen in (second, *later):
        assert ({seen.headers["Mcp-Session-Id"]}, seen.headers["MCP-Protocol-Version"]) == (far.sessions, "2025-06-18")
    assert {(s.path, s.headers["X-Key"], s.headers["User-Agent"]) for s in far.seen} == {
        ("/mcp?key=a%2Fb", "k$1", "mine")
    }
    assert len(far.got("DELETE")) == 1


def test_without_sessions_the_headers_follow_the_repair_and_hanging_up_cancels(host, far):
    client = host("--url", far.url)
    call(client, "Echo", {"n": "5", "place": {"City": "Köln"}}, _meta=new_era())
    mirrored = {
        name: text for name, text in far.got("tools/call")[0].headers.items() if name.lower().startswith("mcp-")
    }
    assert mirrored == {
        "MCP-Protocol-Version": "2026-07-28",
        "Mcp-Method": "tools/call",
        "Mcp-Name": "echo",
        "Mcp-Param-N": "5",
        "Mcp-Param-City": "=?base64?S8O2bG4=?=",
    }
    hung_up = threading.Event()
    far.faults["resources/read"] = [lambda handler: handler.rfile.read(1) or hung_up.set()]
    client.send(message("resources/read", {"uri": "a:b", "_meta": new_era()}, "r"))
    assert eventually(lambda: far.got("resources/read"))[0].headers["Mcp-Name"] == "a:b"
    client.notify("notifications/cancelled", {"requestId": "r"})
    assert hung_up.wait(TIMEOUT)
    client.process.terminate()
    assert client.process.wait(TIMEOUT) == 128 + signal.SIGTERM
    assert not far.got("notifications/cancelled") and {seen.verb for seen in far.seen} == {"POST"}


def test_a_list_that_is_stale_at_once_holds_up_no_clean_call_and_decides_no_repair(host, far):
    far.page, client = {"ttlMs": 0}, host("--url", far.url)
    call(client, "echo", {"n": 1}, _meta=new_era())
    far.properties = {"n": {"type": "string"}}
    assert received(call(client, "echo", {"n": "1"}, _meta=new_era()))["arguments"] == {"n": "1"}
    # This one would be repaired, if it waited for the next list.
    far.properties = {"n": {"type": "integer"}}
    assert received(call(client, "echo", {"n": "2"}, _meta=new_era()))["arguments"] == {"n": "2"}
    eventually(lambda: received(call(client, "echo", {"n": "3"}, _meta=new_era()))["arguments"] == {"n": 3})


@pytest.mark.parametrize("page", [{"ttlMs": 0}, {"ttlMs": 1e9}, {}])
def test_no_list_from_before_list_changed_is_used_even_for_a_call_that_it_finds_clean(host, far, page):
    def announce(handler):
        messages = {"method": "notifications/tools/list_changed"}, {"id": handler.body["id"], "result": {}}
        handler.stream("".join(f"data: {json.dumps({'jsonrpc': '2.0', **one})}\n\n" for one in messages).encode())

    far.page, far.properties, client = page, {"n": {"type": "string"}}, host("--url", far.url)
    assert received(call(client, "echo", {"n": "1"}, _meta=new_era()))["arguments"] == {"n": "1"}
    far.properties, far.faults = {"n": {"type": "integer"}}, {"ping": [announce]}
    client.request("ping", {"_meta": new_era()})
    assert received(call(client, "echo", {"n": "1"}, _meta=new_era()))["arguments"] == {"n": 1}


def test_a_lost_session_or_stream_costs_one_error_at_most_and_no_call_is_sent_twice(host, far):
    client = shake_hands(host("--url", far.url))
    call(client, **ECHO)

    def fails(why):
        before = len(far.got("tools/call"))
        assert why in client.ask("tools/call", ECHO)["error"]["message"]
        assert received(call(client, **ECHO)) == ECHO
        assert len(far.got("tools/call")) == before + 2

    as_the_reference_server = {
        "id": 1,
        "error": {"code": -32000, "message": "Bad Request: No valid session ID provided"},
    }
    for far.forgotten in [(404,), (400, as_the_reference_server)]:
        far.sessions.clear()
        fails(FORGOTTEN)
        far.sessions.clear()
        assert client.request("ping") == {} and call(client, **ECHO)
    assert [seen.body for seen in far.got("initialize")] == [far.seen[0].body] * 5
    assert len(far.got("notifications/initialized")) == 5

    progress = b'data: {"method": "notifications/progress"}\n\n'
    for fault, why in [
        (Handler.hang_up, "gave no HTTP answer. The call may have run, and is not sent again"),
        (lambda handler: handler.stream(progress), "ended its stream before it answered tools/call. The call may have"),
        (lambda handler: handler.stream(b"id: 1\nretry: 0\n\n"), "ended its stream before it answered"),
        (lambda handler: handler.stream(b"data: \xff\n\n"), "is not UTF-8"),
        (lambda handler: handler.send(502, b"<html>"), "answered with HTTP 502"),
        (lambda handler: handler.send(202), "answered with HTTP 202"),
        (lambda handler: handler.send(307, Location="/mcp/"), "has moved the endpoint. The call was not run"),
        (lambda handler: handler.send(307, Location="http://127.0.0.1:1/"), "redirects elsewhere"),
    ]:
        far.faults["tools/call"] = [fault]
        fails(why)
    assert far.seen[-1].path == "/mcp/"
    far.faults["tools/list"] = [Handler.hang_up]
    assert client.request("tools/list")["tools"]
    assert client.unclaimed == [{"method": "notifications/progress"}]


@pytest.mark.parametrize("is_slow", [False, True])
def test_after_a_crash_a_forgotten_session_costs_an_error_only_if_the_listing_is_slow(host, far, is_slow):
    client, has_started = shake_hands(host("--url", far.url)), threading.Event()
    far.faults["tools/call"] = [Handler.hang_up]
    assert "The call may have run" in client.ask("tools/call", ECHO)["error"]["message"]
    far.sessions.clear()
    if is_slow:
        far.faults["tools/list"] = [lambda handler: has_started.wait(TIMEOUT) and handler.send(404)]
        assert FORGOTTEN in client.ask("tools/call", ECHO)["error"]["message"]
        has_started.set()
    assert received(call(client, **ECHO)) == ECHO
    assert (len(far.got("tools/call")), len(far.got("initialize"))) == (3 if is_slow else 2, 2)


def test_the_recipe_in_the_docs(host, far, root):
    recipe = re.findall(r"```json\n(.*?)```", (PROJECT / "docs" / "mcp.md").read_text(), re.DOTALL)[1]
    (entry,) = json.loads(recipe)["mcpServers"].values()
    real = {"/srv/project": str(root), "https://tracker.example/mcp": far.url}
    client = shake_hands(host(*(real.get(word, word) for word in entry["args"][1:]), env=entry["env"]))
    assert received(call(client, "echo", {"file": "a"})) == ECHO
    assert far.got("tools/call")[0].headers["Authorization"] == "Bearer the token"


def test_streams_are_resumed(host, far):
    news = b'id: 7\nretry: 0\ndata: {"method":\r\ndata: "notifications/tools/list_changed"}\r\n\r\n'
    far.faults["GET"] = [lambda handler: handler.stream(news), lambda handler: handler.send(405)]
    client = shake_hands(host("--url", far.url))
    client.wait_for(lambda found: found.get("method") == "notifications/tools/list_changed")
    assert eventually(lambda: far.got("GET")[1:])[0].headers["Last-Event-ID"] == "7"

    def rest(handler):
        if handler.headers["Last-Event-ID"] != "a":
            far.faults["GET"].append(rest)
            return handler.send(405)
        return handler.stream(b'data: {"id": 0, "result": {}}\n\ndata: {"id": "c", "result": {"content": []}}\n\n')

    far.faults = {"tools/call": [lambda handler: handler.stream(b"id: a\nretry: 0\ndata:\n\n")], "GET": [rest]}
    client.send(message("tools/call", {"name": "echo", "arguments": {"file": "a"}}, "c"))
    assert "Use path, not file" in client.answer_to("c")["result"]["content"][0]["text"]
    assert len(far.got("tools/call")) == 1 and client.unclaimed == []


def test_the_servers_objections_reach_the_client_with_no_secret(host, far, state):
    url = far.url.replace("//", "//me:secret-1@") + "?key=secret-2"
    client = host("--url", url, "--header", "X-Key: secret-3")
    unsupported = {"code": -32022, "message": "No.", "data": {"supported": ["2026-07-28"]}}
    far.faults["tools/list"] = [
        lambda handler: handler.send(400, {"id": None, "error": unsupported}),
        lambda handler: handler.send(401, {"error": {"code": 1, "message": "secret-3 has expired"}}),
        lambda handler: handler.send(404, b"no /mcp?key=secret-2"),
    ]
    errors = [client.ask("tools/call", {**ECHO, "_meta": new_era("2031-01-01")})["error"] for _ in range(3)]
    assert errors[0] == unsupported
    assert "refused the credentials (HTTP 401)" in errors[1]["message"] and "--header" in errors[1]["message"]
    assert "Check --url" in errors[2]["message"]
    assert base64.b64decode(far.seen[0].headers["Authorization"].split()[1]) == b"me:secret-1"
    client.finish()
    said = client.process.stderr.read()
    assert b"HTTP 401" in said and not far.got("tools/call")
    stored = [path.read_bytes() for path in state.rglob("*") if path.is_file()]
    assert b"secret" not in b"".join([said, *client.bodies, *stored])


@pytest.mark.extended
@pytest.mark.parametrize(
    ("command", "tool", "arguments"),
    [
        (lambda port: [*LIVE, "http", port], "delete_file", {"file": "a"}),
        pytest.param(lambda _: EVERYTHING_ON_HTTP, "get-sum", {"a": "1", "b": 2}, marks=needs_node),
    ],
    ids=["fastmcp", "everything"],
)
def test_a_real_server_restarts(host, command, tool, arguments):
    with serving(command("0")) as server:
        client = shake_hands(host("--url", server.url))
        before = call(client, tool, arguments)
        server.kill()
    error = client.ask("tools/call", {"name": tool, "arguments": arguments})["error"]
    assert "cannot be reached: Connection refused. The call was not run" in error["message"]
    port = str(urlsplit(server.url).port)
    with serving(command(port), PORT=port):
        answer = client.ask("tools/call", {"name": tool, "arguments": arguments})
        # A server that is still starting holds up the listing, so the call may be the first to find the session gone.
        if "error" in answer:
            assert FORGOTTEN in answer["error"]["message"]
            answer = client.ask("tools/call", {"name": tool, "arguments": arguments})
        assert answer["result"] == before
        client.finish()
