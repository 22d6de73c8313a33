"""A daemon that answers with JSON-RPC errors has counted nothing, so whoever told it of a call must count it.

It also keeps what it is sent, which must hold no value of a call.
"""

import contextlib
import json
import socketserver
import sys
import threading

import pytest

from argrepair_server.rpc import address
from argrepair_server.system.environment import find_root
from tests.mcp import peers
from tests.support import raw_http
from tests.support.client import Client, eventually, run
from tests.support.gateway import Gateway

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="no Unix sockets")

SENT = [{"path": "a"}, {"file": "a"}]
SECRET = "s3cr3t v4lu3"
WITH_SECRETS = [
    {"path": SECRET},
    {"Path": SECRET},
    {"path": [SECRET, SECRET]},
    {"path": "a", "colour": SECRET},
    {"path": "a", SECRET: {SECRET: SECRET}},
]


class LetsClientsAttachAndNoMore(socketserver.StreamRequestHandler):
    def handle(self):
        for request in map(json.loads, self.rfile):
            answer = {"result": {"warnings": []}}
            if not request["method"].endswith("/attach"):
                answer = {"error": {"code": -32603, "message": "result"}}
                self.server.refused.append(request)
            self.wfile.write(json.dumps({"jsonrpc": "2.0", "id": request.get("id"), **answer}).encode() + b"\n")


@contextlib.contextmanager
def unwilling_daemon(root):
    address.make_run_folder()
    with address.short_name(address.socket_path(find_root(str(root)))) as name:
        daemon = socketserver.ThreadingUnixStreamServer(name, LetsClientsAttachAndNoMore)
    daemon.daemon_threads, daemon.refused = True, []
    threading.Thread(target=daemon.serve_forever, args=(0.01,), daemon=True).start()
    with daemon:
        try:
            yield daemon
        finally:
            daemon.shutdown()


def counted(root):
    """`stats` asks the daemon too, and must not take its error for an answer."""
    return [
        (row["status"], row["count"]) for row in json.loads(run("stats", "--json", "--root", root).stdout)["counters"]
    ]


def test_the_proxy_counts_each_call_once(root):
    with unwilling_daemon(root) as daemon:
        client = Client(["mcp", "--root", str(root), "--", *peers.scripted()], lines=True)
        try:
            for arguments in SENT:
                peers.call(client, "first", arguments)
            eventually(lambda: daemon.refused)
            assert client.finish() == 0
        finally:
            client.kill()
        assert [count for _, count in counted(root)] == [1, 1]


def test_the_gateway_counts_each_call_once(tmp_path, monkeypatch):
    monkeypatch.setenv("ARGREPAIR_STATE_DIR", str(tmp_path.resolve() / "state"))
    with (
        raw_http.RawUpstream() as upstream,
        Gateway(upstream.url, tmp_path) as gateway,
        unwilling_daemon(gateway.root) as daemon,
    ):
        for arguments in SENT:
            agent = raw_http.send(gateway, raw_http.CHAT, raw_http.asking())
            upstream.take().answer(raw_http.completion(raw_http.call("read", arguments)))
            assert raw_http.answer_of(agent)[0] == 200
        eventually(lambda: daemon.refused)
        gateway.process.terminate()
        gateway.wait()
        assert counted(gateway.root) == [("clean", 1), ("repaired", 1)]


def assert_holds_no_value(daemon, calls):
    eventually(lambda: len(daemon.refused) >= calls)
    sent = json.dumps(daemon.refused)
    assert "colour" in sent and "s3cr3t" not in sent and "v4lu3" not in sent


def test_the_proxy_sends_the_daemon_no_value(root):
    with unwilling_daemon(root) as daemon:
        client = Client(["mcp", "--root", str(root), "--", *peers.scripted()], lines=True)
        try:
            for arguments in WITH_SECRETS:
                peers.call(client, "first", arguments)
            assert_holds_no_value(daemon, len(WITH_SECRETS))
        finally:
            client.kill()


def test_the_gateway_sends_the_daemon_no_value(tmp_path, monkeypatch):
    monkeypatch.setenv("ARGREPAIR_STATE_DIR", str(tmp_path.resolve() / "state"))
    calls = [raw_http.call("read", arguments) for arguments in WITH_SECRETS] + [raw_http.call(SECRET, {})]
    tools = [*json.loads(raw_http.asking())["tools"], {"type": "mcp", "authorization": SECRET}]
    with (
        raw_http.RawUpstream() as upstream,
        Gateway(upstream.url, tmp_path, "--retries", 0) as gateway,
        unwilling_daemon(gateway.root) as daemon,
    ):
        for call in calls:
            agent = raw_http.send(gateway, raw_http.CHAT, raw_http.asking(tools=tools))
            upstream.take().answer(raw_http.completion({**call, "content": SECRET}))
            raw_http.answer_of(agent)
        assert_holds_no_value(daemon, len(calls))
