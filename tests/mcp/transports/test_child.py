"""A server's process: it ends with its session, whatever started it, and its messages have a limit."""

import contextlib
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys

import pytest

from tests.mcp.peers import HERE, call, received, scripted, serving
from tests.mcp.transports.test_listen import FIRST, Web
from tests.support.client import COMMAND, TIMEOUT, Client, eventually, message, patched, run

SHORT_WAITS = """
from argrepair_server.mcp.transports import child, process_group, stdio
child._LAST_WORDS_SECONDS = stdio._LEAVING_SECONDS = 0.5
process_group.GRACE_SECONDS = 1.5
"""


class Lingering:
    """A server with a timer, behind a shell that waits for it and passes on no signal."""

    def __init__(self, file):
        self._file = file

    def command(self, **options):
        return [
            "sh",
            "-c",
            f"{shlex.join([sys.executable, str(HERE / 'lingering_server.py'), json.dumps(options)])}; :",
        ]

    def words(self):
        return self._file.read_text().split() if self._file.exists() else []

    def signals(self):
        return self.words()[1:]

    def is_running(self):
        """An orphan that has ended stays in the list of processes until the system collects it."""
        state = subprocess.run(["ps", "-o", "stat=", "-p", self.words()[0]], capture_output=True, text=True).stdout
        return state.strip()[:1] not in ("", "Z")


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("LINGERING", str(tmp_path / "lingering"))
    server = Lingering(tmp_path / "lingering")
    yield server
    if server.words() and server.is_running():
        os.kill(int(server.words()[0]), signal.SIGKILL)


@pytest.fixture
def hasty(proxy):
    return [*patched(SHORT_WAITS), *proxy[len(COMMAND) :]]


@pytest.fixture
def on_stdio(hasty, server):
    """Starts a proxy as a terminal does, as the leader of a process group."""
    with contextlib.ExitStack() as stack:

        def start():
            client = Client(["--", *server.command()], lines=True, command=hasty, start_new_session=True)
            stack.callback(client.kill)
            client.request("ping")
            return client

        yield start


@pytest.mark.parametrize("survives", ["", "SIGTERM"])
def test_a_server_ends_with_its_session(hasty, server, survives):
    with serving([*hasty, "--listen", "0", "--", *server.command()], SURVIVES=survives) as listener:
        assert Web(listener.url).opened().send("DELETE").status == 200
        eventually(lambda: not server.is_running())
        assert server.signals() == ["SIGTERM"] and listener.poll() is None


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP", "SIGKILL"])
def test_a_server_ends_with_a_proxy_that_listens(hasty, server, name):
    with serving([*hasty, "--listen", "0", "--", *server.command()], SURVIVES="SIGTERM") as listener:
        Web(listener.url).opened()
        listener.send_signal(signal.Signals[name])
        eventually(lambda: not server.is_running())
        assert server.signals() == ["SIGTERM"]


@pytest.mark.skipif(not shutil.which("npx"), reason="npx is not on PATH")
def test_a_server_behind_npx_ends_with_its_session(hasty, server, tmp_path):
    npx = ["npx", "--offline", "--no-update-notifier", "-c", server.command()[-1]]
    with serving([*hasty, "--listen", "0", "--", *npx], npm_config_cache=str(tmp_path / "npm")) as listener:
        Web(listener.url).opened().send("DELETE")
        eventually(lambda: not server.is_running())


@pytest.mark.parametrize("survives", ["", "SIGTERM"])
def test_on_stdio_a_server_has_ended_when_the_proxy_has(on_stdio, server, monkeypatch, survives):
    monkeypatch.setenv("SURVIVES", survives)
    process = on_stdio().process
    process.terminate()
    assert process.wait(TIMEOUT) == 128 + signal.SIGTERM
    assert server.signals() == ["SIGTERM"] and not server.is_running()


def test_on_stdio_a_server_ends_after_the_input(on_stdio, server):
    client = on_stdio()
    client.send(message("tools/call", FIRST, "last"))
    client.finish()
    assert received(client.answer_to("last")["result"]) == FIRST and not server.is_running()


def test_on_stdio_an_open_request_outlasts_the_input(hasty):
    late = """read request; sleep 1.5; echo '{"id": 1, "result": {}}'"""
    done = run("--", "sh", "-c", late, command=hasty, stdin=message("ping", {}, 1).decode() + "\n")
    assert (done.returncode, json.loads(done.stdout)) == (0, {"id": 1, "result": {}})


def test_a_host_that_kills_the_proxys_whole_group_ends_the_server(on_stdio, server):
    os.killpg(on_stdio().process.pid, signal.SIGKILL)
    eventually(lambda: not server.is_running())


def test_ctrl_c_ends_a_server_and_the_proxy(on_stdio, server):
    process = on_stdio().process
    os.killpg(process.pid, signal.SIGINT)
    process.wait(TIMEOUT)
    assert server.signals() == ["SIGINT"] and not server.is_running()


def test_ctrl_c_reaches_a_server_once_and_it_may_go_on(on_stdio, server, monkeypatch):
    monkeypatch.setenv("SURVIVES", "SIGINT")
    client = on_stdio()
    os.killpg(client.process.pid, signal.SIGINT)
    eventually(server.signals)
    assert client.request("ping") == {} and server.signals() == ["SIGINT"]


@pytest.mark.parametrize("command", ["snapshot", "check"])
def test_a_server_ends_once_its_tools_are_listed(server, root, command):
    done = run(command, "--root", root, "--", *server.command(), command=patched(SHORT_WAITS))
    assert done.returncode in (0, 1) and "odd" in done.stdout and not server.is_running()


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_server_ends_with_a_snapshot_that_is_cut_short(server, name):
    command = [*patched(SHORT_WAITS), "snapshot", "--", *server.command(answered_pages=0)]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        eventually(server.words)
        process.send_signal(signal.Signals[name])
        eventually(lambda: not server.is_running())


@pytest.mark.parametrize("order", [["jsonrpc", "id", "result"], ["result", "jsonrpc", "id"]])
def test_an_answer_over_the_limit_becomes_an_error(proxy, order):
    with serving([*proxy, "--listen", "0", "--", *scripted()]) as listener:
        client = Web(listener.url).opened()
        answer = client.ask("test/large", {"size": 64 << 20, "order": order})
        assert [*answer] == ["jsonrpc", "id", "error"] and "over the limit of 64 MiB" in answer["error"]["message"]
        assert received(client.request("tools/call", FIRST)) == FIRST


def test_on_stdio_the_limit_holds_both_ways(host):
    client = host("--", *scripted())
    answer = client.ask("test/large", {"size": 64 << 20, "order": ["id", "result"]})
    assert "result" not in answer and "over the limit of 64 MiB" in answer["error"]["message"]
    error = client.ask("tools/call", {"name": "first", "arguments": {"path": "a" * (64 << 20)}})["error"]
    assert "over the limit of 64 MiB" in error["message"]
    assert received(call(client, **FIRST)) == FIRST and client.request("test/pid")["methods"].count("tools/call") == 1
