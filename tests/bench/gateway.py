"""What the gateway costs beside the direct connection and a plain relay, on Linux: `python -m tests.bench.gateway`."""

import asyncio
import contextlib
import functools
import json
import re
import resource
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from tests.support.client import run
from tests.support.gateway import Gateway
from tests.support.raw_http import CHAT, DONE

from .gateway_peers import WHOLE, WORDS
from .tables import duration, heading, line
from .timing import medians

ROUNDS, EACH = 20, 10
STREAMS = 500
GOAL_SECONDS, GOAL_MEGABYTES = 0.001, 200
# Long enough for a core to go idle, after which every process is slower.
PAUSE_SECONDS = 0.002
LAST_CHUNK = b"0\r\n\r\n"


class Side(NamedTuple):
    port: int
    pid: int


@contextlib.contextmanager
def peer(*arguments):
    command = [sys.executable, "-m", "tests.bench.gateway_peers", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield Side(int(process.stdout.readline()), process.pid)
        finally:
            process.kill()


def request(kind, tools=10, history=4_000, **of_path):
    """`kind` tells the upstream what to answer. `history` is in bytes."""
    properties = {
        "path": {"type": "string", "description": "The file, relative to the root of the workspace.", **of_path},
        "limit": {"type": "integer", "minimum": 1, "description": "How many lines to take at most."},
        "mode": {"enum": ["read", "write", "append"], "description": "What to do with the file."},
    }
    function = {
        "description": "Works on one file of the workspace. " * 4,
        "parameters": {"type": "object", "properties": properties, "required": ["path"]},
    }
    message = {"role": "user", "content": 'print("a line of a file")\n' * 34}
    body = json.dumps(
        {
            "model": "m",
            "stream": kind not in WHOLE,
            "messages": [message] * (history // len(json.dumps(message))),
            "tools": [{"type": "function", "function": {"name": f"tool_{n}", **function}} for n in range(tools)],
        }
    )
    headers = "Host: 127.0.0.1\r\nAuthorization: Bearer key\r\nContent-Type: application/json"
    return f"POST {CHAT}?{kind} HTTP/1.1\r\n{headers}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


def receive(connection, wanted, data=b""):
    while wanted not in data:
        more = connection.recv(1 << 16)
        assert more, f"the answer ended with {data!r}"
        data += more
    return data


def exchanges(side, sent, timed_until, ending, pause, _round):
    times = []
    with socket.create_connection(("127.0.0.1", side.port), timeout=30) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for _ in range(EACH + 1):
            start = time.perf_counter()
            connection.sendall(sent)
            data = receive(connection, timed_until)
            times.append(time.perf_counter() - start)
            receive(connection, ending, data)
            time.sleep(pause)
    return times[1:]  # the first has to connect


def processor_seconds(side):
    """Of all its threads."""
    tasks = Path(f"/proc/{side.pid}/task").iterdir()
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def time_added(sides, work, sent, timed_until, ending=b"", *, pause=0, has_goal=True):
    before = {name: processor_seconds(side) for name, side in sides.items()}
    turns = {name: functools.partial(exchanges, side, sent, timed_until, ending, pause) for name, side in sides.items()}
    times, cells = medians(turns, ROUNDS), []
    for name in ("relay", "gateway"):
        used = (processor_seconds(sides[name]) - before[name]) / ((ROUNDS + 1) * (EACH + 1))
        cells.append(f"+{duration(times[name] - times['direct'])} ({duration(used)})")
    is_reached = times["gateway"] - times["direct"] <= GOAL_SECONDS
    line(work, duration(times["direct"]), *cells, verdict("At most 1 ms", is_reached) if has_goal else "")


async def many_streams(side):
    sent, all_open = request("long", tools=20, history=32_000), asyncio.Barrier(STREAMS)

    async def stream():
        reader, writer = await asyncio.open_connection("127.0.0.1", side.port)
        await all_open.wait()
        writer.write(sent)
        first = await reader.readuntil(WORDS[0])
        began = time.monotonic()
        rest = await reader.readuntil(DONE)
        assert all(word in first + rest for word in WORDS)
        writer.close()
        return began, time.monotonic()

    beginnings, ends = zip(*await asyncio.gather(*(stream() for _ in range(STREAMS))), strict=True)
    assert max(beginnings) < min(ends), "the streams were not all open at once"


def peak_megabytes(side):
    return int(re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{side.pid}/status").read_text())[1]) * 1024 / 1e6


def memory(sides):
    peaks, cells = {}, []
    for name in ("relay", "gateway"):
        before = processor_seconds(sides[name])
        asyncio.run(many_streams(sides[name]))
        used = (processor_seconds(sides[name]) - before) / (STREAMS * len(WORDS))
        peaks[name] = peak_megabytes(sides[name])
        cells.append(f"{peaks[name]:.0f} MB ({duration(used)} a token)")
    goal = verdict(f"Under {GOAL_MEGABYTES} MB", peaks["gateway"] < GOAL_MEGABYTES)
    line(f"Peak memory: {STREAMS} streams at once, each with 20 tools and 32 kB of history", "", *cells, goal)


def verdict(goal, is_reached):
    return f"{goal}: {'reached' if is_reached else 'missed'}"


def main():
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with tempfile.TemporaryDirectory() as folder, peer() as direct:
        origin = f"http://127.0.0.1:{direct.port}"
        with peer(origin) as relay, Gateway(origin, Path(folder)) as gateway:
            sides = {"direct": direct, "relay": relay, "gateway": Side(gateway.port, gateway.process.pid)}
            print("Medians. In brackets is the processor time of the process in the middle, without the daemon's.\n")
            heading("Work", "Direct", "Plain relay", "Gateway", "Goal")
            rows = [
                ("Prose, with 10 tools and 4 kB of history", request("prose"), WHOLE["prose"]),
                ("A clean call, with the same", request("call"), WHOLE["call"]),
                ("A clean call to a tool with a pattern", request("call", pattern="^[^*]+$"), WHOLE["call"]),
                ("The first token of a stream", request("short"), WORDS[0], LAST_CHUNK),
            ]
            for row in rows:
                time_added(sides, *row)
            for work, *row in rows:
                time_added(sides, f"{work}, after a pause", *row, pause=PAUSE_SECONDS)
            memory(sides)
            large = request("call", tools=200, history=1_000_000)
            time_added(sides, "A clean call, with 200 tools and 1 MB of history", large, WHOLE["call"], has_goal=False)
        rows = json.loads(run("stats", "--json", "--root", gateway.root, env=gateway.env).stdout)["counters"]
        assert [(row["status"], row["count"]) for row in rows] == [("clean", 5 * (ROUNDS + 1) * (EACH + 1))], rows


if __name__ == "__main__":
    main()
