"""`--listen`, with raw HTTP clients."""

import contextlib
import http.client
import json
import os
import signal
from urllib.parse import urlsplit

import pytest

from tests.mcp.peers import new_era, received, scripted, serving
from tests.mcp.peers.scripted_http import PROPERTIES
from tests.support.client import COMMAND, TIMEOUT, eventually, message, patched, run

FIRST = {"name": "first", "arguments": {"path": "a"}}


class Web:
    """One client. With `meta` it is of the era without sessions."""

    def __init__(self, url, meta=None, **headers):
        self.url, self.meta = urlsplit(url), meta
        self.headers = {"Content-Type": "application/json", **{k.replace("_", "-"): v for k, v in headers.items()}}

    def begin(self, verb, body=None, headers=(), path=None):
        connection = http.client.HTTPConnection(self.url.netloc, timeout=TIMEOUT)
        connection.request(verb, path or self.url.path, body, {**self.headers, **dict(headers)})
        return connection

    def send(self, verb, body=None, headers=(), path=None):
        with contextlib.closing(self.begin(verb, body, headers, path)) as connection:
            response = connection.getresponse()
            response.body = response.read()
            return response

    def framed(self, method, params=None, id=1, **headers):
        if self.meta:
            params = {**(params or {}), "_meta": self.meta}
            version = self.meta["io.modelcontextprotocol/protocolVersion"]
            headers = {
                "MCP-Protocol-Version": version,
                "Mcp-Method": method,
                "Mcp-Name": params.get("name", ""),
                **headers,
            }
        return "POST", message(method, params, id), headers

    def ask(self, method, params=None):
        return json.loads(self.send(*self.framed(method, params)).body)

    def request(self, method, params=None):
        return self.ask(method, params)["result"]

    def opened(self):
        self.headers["Mcp-Session-Id"] = self.send(*self.framed("initialize", {})).headers["Mcp-Session-Id"]
        assert self.send("POST", message("notifications/initialized")).status == 202
        return self


def events(response):
    return (json.loads(line[5:]) for line in response if line.startswith(b"data:"))


def is_running(pid):
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, 0)
        return True
    return False


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("listen")
    (folder / "run").write_text("in the way of a daemon")
    command = [*COMMAND, "mcp", "--root", folder, "--listen", "0", "--", *scripted(versions=["2026-07-28"])]
    with serving(command, ARGREPAIR_STATE_DIR=str(folder)) as listener:
        yield listener.url


def test_each_session_has_its_own_server_and_its_own_tools(url):
    one, other = Web(url).opened(), Web(url, Authorization="Bearer b").opened()
    news = one.begin("GET").getresponse()
    call = {"name": "first", "arguments": {"path": "a", "n": 1}}
    one.request("tools/call", call)
    one.request("test/change", {"announce": True})
    assert next(events(news))["method"] == "notifications/tools/list_changed"
    assert [received(client.request("tools/call", call))["arguments"]["n"] for client in (one, other)] == ["1", 1]
    assert other.send(*other.framed("ping", Authorization="Bearer c")).status == 404
    pid = one.request("test/pid")["pid"]
    assert one.send("DELETE").status == 200 and list(events(news)) == []
    eventually(lambda: not is_running(pid))
    assert one.send(*one.framed("ping")).status == 404 and other.request("ping") == {}


def test_a_server_that_dies_costs_one_error_and_the_session_goes_on(url):
    client = Web(url).opened()
    error = client.ask("tools/call", {"name": "first", "arguments": {"path": "exit"}})["error"]
    assert "the server ended before it answered tools/call. The call may have run" in error["message"]
    assert received(client.request("tools/call", FIRST)) == FIRST
    methods = client.request("test/pid")["methods"]
    assert methods[:2] == ["initialize", "notifications/initialized"] and methods.count("tools/call") == 1


def test_without_sessions_clients_may_use_the_same_ids_and_cannot_cancel_each_other(url):
    client = Web(url, new_era(progressToken="t"))
    client.request("ping")
    connections = [client.begin(*client.framed("test/hold", {"name": name})) for name in "abc"]
    streams = [events(connection.getresponse()) for connection in connections]
    for name, stream in zip("abc", streams, strict=True):
        assert next(stream)["params"] == {"progressToken": "t", "message": name}
    assert client.send(*client.framed("notifications/cancelled", {"requestId": 1}, None)).status == 202
    streams.pop().close()
    connections.pop().close()
    eventually(lambda: client.request("test/pid")["held"] == ["a", "b"])
    client.request("test/release")
    assert [list(stream) for stream in streams] == [[{"jsonrpc": "2.0", "id": 1, "result": {"name": n}}] for n in "ab"]
    stranger = Web(url, new_era(**{"io.modelcontextprotocol/clientInfo": {"name": "other"}}))
    assert stranger.request("test/pid")["pid"] != client.request("test/pid")["pid"]


def test_without_sessions_what_names_no_request_reaches_nobody(url):
    meta = new_era(**{"io.modelcontextprotocol/clientInfo": {"name": "twin"}})
    one, other = Web(url, {**meta, "progressToken": "t"}), Web(url, meta)
    other.request("ping")
    with contextlib.closing(one.begin(*one.framed("test/hold", {"name": "secret"}))) as connection:
        next(events(connection.getresponse()))
    eventually(lambda: other.request("test/pid")["held"] == [])
    late = [
        {"method": "notifications/message", "params": {"level": "info", "data": "secret"}},
        {"method": "notifications/progress", "params": {"message": "secret"}},
        {"method": "elicitation/create", "id": "q", "params": {"message": "secret"}},
    ]
    response = other.send(*other.framed("test/say", {"messages": late}))
    assert b"secret" not in response.body and json.loads(response.body)["result"] == {}
    assert None in other.request("test/pid")["methods"]  # the server's request has had an answer
    alone = Web(url).opened()
    assert alone.send(*alone.framed("test/say", {"messages": late})).body.count(b"secret") == 3


@pytest.fixture(scope="module")
def mirroring_url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mirroring")
    (folder / "run").write_text("in the way of a daemon")
    server = scripted(tools=[{"name": "echo", "inputSchema": {"properties": PROPERTIES}}])
    command = [*COMMAND, "mcp", "--root", folder, "--listen", "0", "--", *server]
    with serving(command, ARGREPAIR_STATE_DIR=str(folder)) as listener:
        yield listener.url


@pytest.mark.parametrize(
    ("arguments", "headers", "runs"),
    [
        ({"n": 5}, {"Mcp-Param-N": "5"}, True),
        ({"n": 5}, {"mcp-param-n": "5.0"}, True),
        ({"n": 5.0}, {"Mcp-Param-N": "5"}, True),
        ({"n": "5"}, {"Mcp-Param-N": "5"}, True),
        ({"place": {"city": "Köln"}}, {"Mcp-Param-City": "=?base64?S8O2bG4=?="}, True),
        ({"path": "a"}, {"Mcp-Param-Unknown": "b"}, True),
        ({"n": 5}, {"Mcp-Param-N": "6"}, False),
        ({"n": "5"}, {"Mcp-Param-N": "6"}, False),
        ({"n": 5}, {}, False),
        ({"N": 5}, {"Mcp-Param-N": "6"}, False),
        ({}, {"Mcp-Param-N": "5"}, False),
        ({"n": 5}, {"Mcp-Param-N": "5", "MCP-PARAM-N": "6"}, False),
        ({"place": {"city": "5"}}, {"Mcp-Param-City": "5.0"}, False),
        ({"place": {}}, {"Mcp-Param-City": "=?base64?!?="}, False),
    ],
)
def test_an_arguments_header_must_agree_with_the_call_as_written(mirroring_url, arguments, headers, runs):
    client = Web(mirroring_url, new_era())
    before = client.request("test/pid")["methods"].count("tools/call")
    response = client.send(*client.framed("tools/call", {"name": "echo", "arguments": arguments}, **headers))
    code = json.loads(response.body).get("error", {}).get("code")
    assert (response.status, code) == ((200, None) if runs else (400, -32020))
    assert client.request("test/pid")["methods"].count("tools/call") == before + runs


def test_before_an_http_server_a_repair_hides_no_wrong_header_and_a_missing_one_is_its_affair(proxy, far):
    with serving([*proxy, "--listen", "0", "--url", far.url]) as listener:
        wrong = Web(listener.url, new_era(), Mcp_Param_N="5")
        assert wrong.ask("tools/call", {"name": "echo", "arguments": {"n": "6"}})["error"]["code"] == -32020
        assert not far.got("tools/call")
        assert Web(listener.url, new_era()).request("tools/call", {"name": "echo", "arguments": {"n": 6}})


def test_without_sessions_errors_have_their_statuses(url):
    client = Web(url, new_era("2031-01-01"))
    response = client.send(*client.framed("tools/call", {"name": "first", "arguments": {}}, 5))
    error = {"code": -32022, "message": "not that version", "data": {"supported": ["2026-07-28"]}}
    assert (response.status, json.loads(response.body)) == (400, {"jsonrpc": "2.0", "id": 5, "error": error})
    for header in ("MCP-Protocol-Version", "Mcp-Method", "Mcp-Name"):
        response = client.send(*client.framed("tools/call", FIRST, **{header: "other"}))
        assert (response.status, json.loads(response.body)["error"]["code"]) == (400, -32020)


@pytest.mark.parametrize(
    ("sent", "status", "why"),
    [
        (("POST", message("initialize", {}, 1), {"Origin": "https://example.com"}), 403, "another Origin"),
        (("POST", message("initialize", {}, 1), {"Origin": "null"}), 403, "another Origin"),
        (("POST", message("initialize", {}, 1), {"Host": "example.com"}), 403, "another Host"),
        (("POST", message("initialize", {}, 1), {"Content-Type": "text/plain"}), 415, "application/json"),
        (("POST", None, {"Content-Length": str(65 << 20)}), 413, "limit of 64 MiB"),
        (("POST", b"[%s]" % message("tools/call", FIRST, 1)), 400, "one JSON-RPC message"),
        (("POST", b'{"id": 1, "method": "\xff"}'), 400, "in UTF-8"),
        (("POST", b'{"id": 1, "method": "initialize", "params": {"a": "two\nlines"}}'), 400, "one JSON-RPC message"),
        (("POST", message("tools/call", FIRST, 1)), 400, "send initialize first"),
        (("GET", None, {"Mcp-Session-Id": "a"}), 404, "send initialize again"),
        (("GET", None, {}, "/sse"), 404, "is /mcp"),
        (("GET",), 405, ""),
    ],
)
def test_a_bad_request_is_told_why(url, sent, status, why):
    response = Web(url).send(*sent)
    assert response.status == status and why in response.body.decode()


def test_before_an_http_server_each_client_keeps_its_own_credentials_and_session(proxy, far):
    with serving([*proxy, "--listen", "127.0.0.1:0", "--url", far.url, "--header", "X-Key: ours"]) as listener:
        far.faults["initialize"] = [lambda handler: handler.send(401, WWW_Authenticate="Bearer realm=far")]
        nobody = Web(listener.url)
        refusal = nobody.send(*nobody.framed("initialize", {}))
        assert (refusal.status, refusal.headers["WWW-Authenticate"]) == (401, "Bearer realm=far")
        assert "Mcp-Session-Id" not in refusal.headers
        far.reset()
        clients = [Web(listener.url, Authorization=name, X_Key="theirs", Cookie="a=b").opened() for name in "ab"]
        clients += [Web(listener.url, new_era(), Authorization=name, Mcp_Param_N="6", Mcp_Param_X="x") for name in "cd"]
        for client in clients:
            client.request("tools/call", {"name": "echo", "arguments": {"n": "6"}})
        for method in ("tools/list", "tools/call"):
            assert [seen.headers["Authorization"] for seen in far.got(method)] == list("abcd")
        assert {seen.headers["Mcp-Session-Id"] for seen in far.got("tools/call")[:2]} == far.sessions
        assert {(seen.headers["X-Key"], seen.headers["Cookie"]) for seen in far.seen} == {("ours", None)}
        assert [far.seen[-1].headers.get_all(f"Mcp-Param-{name}") for name in "NX"] == [["6"], ["x"]]
        news = clients[0].begin("GET").getresponse()
        listener.send_signal(signal.SIGINT)
        assert list(events(news)) == [] and listener.wait(TIMEOUT) == 0
        assert len(far.got("DELETE")) == 2


SLOW_JUDGE = """
import os, time
from argrepair_server.mcp import judge
from argrepair_server.mcp.transports import sessions
sessions.MAX_PROCESSES, sessions.IDLE_SECONDS, decide = 2, 1, judge.Judge.decide
def slowly(self, listed, name, *more):
    if name == "second":
        print("judging", flush=True)
        while not os.path.exists(os.environ["GO"]):
            time.sleep(0.01)
    return decide(self, listed, name, *more)
judge.Judge.decide = slowly
"""


def test_a_slow_judgement_stalls_nobody_and_sessions_are_bounded(proxy, root):
    command = [*patched(SLOW_JUDGE), *proxy[len(COMMAND) :], "--listen", "0", "--", *scripted()]
    with serving(command, GO=str(root / "go")) as listener:
        slow = Web(listener.url).opened()
        slow.request("tools/call", FIRST)
        waiting = slow.begin(*slow.framed("tools/call", {"name": "second", "arguments": {"path": "a" * 5000}}, "slow"))
        assert listener.stdout.readline() == "judging\n"
        quick, third = Web(listener.url).opened(), Web(listener.url)
        assert received(quick.request("tools/call", FIRST)) == FIRST and slow.request("ping") == {}
        refusal = third.send(*third.framed("initialize", {}))
        assert refusal.status == 503 and b"already 2 clients" in refusal.body
        pids = [client.request("test/pid")["pid"] for client in (quick, slow)]
        eventually(lambda: not is_running(pids[0]))
        third.opened()
        (root / "go").touch()
        assert b"second" in waiting.getresponse().read()
    assert not is_running(pids[1])


def test_a_port_that_cannot_be_used_is_named(url):
    for flags, why in [
        (["--listen", "localhost", "--", "python"], "--listen takes a port"),
        (["--listen", "0", "--", "no-such-program"], "no-such-program cannot be started"),
        (["--listen", urlsplit(url).port, "--", *scripted()], "Address already in use"),
    ]:
        done = run("mcp", *flags)
        assert done.returncode == 2 and why in done.stderr
