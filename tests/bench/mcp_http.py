"""What the MCP proxy adds to a call over HTTP, on Linux: `python -m tests.bench.mcp_http`."""

import contextlib
import functools
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from urllib.parse import urlsplit

from tests.support.client import COMMAND, message, run

from .gateway import PAUSE_SECONDS, processor_seconds, receive, verdict
from .tables import duration, heading, line
from .timing import medians

ROUNDS, EACH = 20, 20
GOAL_SECONDS = 0.001
VERSION = "2026-07-28"
META = {"io.modelcontextprotocol/protocolVersion": VERSION, "io.modelcontextprotocol/clientCapabilities": {}}
CLEAN, FAULTY = {"path": "a.md", "limit": 20}, {"path": "a.md", "limit": "20"}


class OnHttp:
    def __init__(self, process):
        self.pid, self.session = process.pid, ""
        self.connection = socket.create_connection(("127.0.0.1", urlsplit(process.url).port), timeout=30)
        self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def frame(self, body):
        mirrors = f"MCP-Protocol-Version: {VERSION}\r\nMcp-Method: tools/call\r\nMcp-Name: tool_0\r\n"
        headers = "Host: 127.0.0.1\r\nAccept: application/json, text/event-stream\r\nContent-Type: application/json\r\n"
        headers += mirrors if VERSION.encode() in body else self.session
        return f"POST /mcp HTTP/1.1\r\n{headers}Content-Length: {len(body)}\r\n\r\n".encode() + body

    def exchange(self, sent):
        self.connection.sendall(sent)
        head, _, body = receive(self.connection, b"\r\n\r\n").partition(b"\r\n\r\n")
        while len(body) < int(re.search(rb"Content-Length: (\d+)", head)[1]):
            body += self.connection.recv(1 << 16)
        self.session = self.session or "".join(re.findall(r"Mcp-Session-Id: \w+\r\n", head.decode() + "\r\n"))
        return body


class OnStdio:
    def __init__(self, process):
        self.pid, self.process = process.pid, process

    def frame(self, body):
        return body + b"\n"

    def exchange(self, sent):
        os.write(self.process.stdin.fileno(), sent)
        return self.process.stdout.readline()


@contextlib.contextmanager
def started(*command, has_url=True):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            process.url = process.stdout.readline().split()[-1].decode() if has_url else None
            yield process
        finally:
            process.terminate()


def calls(side, body, wanted, _round):
    times, sent = [], side.frame(body)
    for _ in range(EACH + 1):
        start = time.perf_counter()
        answer = side.exchange(sent)
        times.append(time.perf_counter() - start)
        assert wanted in answer, answer
        time.sleep(PAUSE_SECONDS)
    return times[1:]  # the first may have to connect


def time_added(sides, work, arguments, **more):
    body = message("tools/call", {"name": "tool_0", "arguments": arguments, **more}, 1)
    turns = {}
    for name, side in sides.items():
        wanted = b"Note on your call" if arguments is FAULTY and name != "direct" else b"a line of a file"
        turns[name] = functools.partial(calls, side, body, wanted)
        turns[name](0)  # the first call lists the tools, and starts the daemon
    before = {name: processor_seconds(side) for name, side in sides.items()}
    times, cells = medians(turns, ROUNDS), []
    for name in ("url", "listen"):
        used = (processor_seconds(sides[name]) - before[name]) / ((ROUNDS + 1) * (EACH + 1))
        cells.append(f"+{duration(times[name] - times['direct'])} ({duration(used)})")
    is_reached = max(times.values()) - times["direct"] <= GOAL_SECONDS
    line(work, duration(times["direct"]), *cells, verdict("At most 1 ms", is_reached))


def main():
    with tempfile.TemporaryDirectory() as root, started(sys.executable, "-m", "tests.bench.mcp_peer") as peer:
        os.environ.update(ARGREPAIR_STATE_DIR=os.path.join(root, ".state"), NO_PROXY="127.0.0.1")
        proxy = [*COMMAND, "mcp", "--root", root, "--url", peer.url]
        try:
            with started(*proxy, has_url=False) as url, started(*proxy, "--listen", "0") as listen:
                sides = {"direct": OnHttp(peer), "url": OnStdio(url), "listen": OnHttp(listen)}
                for side in sides.values():
                    side.exchange(side.frame(message("initialize", {}, 0)))
                print("Medians. In brackets is the processor time of the proxy, without the daemon's.\n")
                heading("Work", "Direct", "`--url`", "`--listen` and `--url`", "Goal")
                time_added(sides, "A clean call, in a session", CLEAN)
                time_added(sides, "A repaired call, in a session", FAULTY)
                time_added(sides, "A clean call, with no session and `ttlMs: 0`", CLEAN, _meta=META)
                time_added(sides, "A repaired call, with the same: it lists the tools first", FAULTY, _meta=META)
            rows = json.loads(run("stats", "--json", "--root", root).stdout)["counters"]
            assert sum(row["count"] for row in rows if row["status"] == "clean") == 4 * (ROUNDS + 2) * (EACH + 1), rows
        finally:
            run("stop", "--all")


if __name__ == "__main__":
    main()
