"""The measured processes, behind a client that adds as little as it can."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

from tests.support.client import COMMAND, frame, message, run
from tests.support.tools import EXAMPLES

HERE = Path(__file__).parent
ECHO = [sys.executable, str(HERE / "echo_server.py")]
FLOOR = [sys.executable, str(HERE / "floor_server.py")]
TOOLS = json.loads(EXAMPLES.read_text(encoding="utf-8"))


@contextlib.contextmanager
def workspace(shared=False):
    """An empty root with a state folder of its own, and none of the user's variables that change the work done."""
    ignored = ("ARGREPAIR_", "OTEL_", "PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ignored)}
    with (
        tempfile.TemporaryDirectory() as root,
        tempfile.TemporaryDirectory() as state,
        mock.patch.dict(os.environ, {**kept, "ARGREPAIR_STATE_DIR": state}, clear=True),
    ):
        try:
            yield Path(root).resolve()
        finally:
            if shared:
                run("stop", "--root", root)


def serve(root, *options):
    return [*COMMAND, "serve", "--root", str(root), *options]


def call(name, arguments, **more):
    params = {"name": name, "arguments": arguments, "model": "provider/model", "finishReason": "tool_calls", **more}
    return frame(message("repair/toolCall", params, 1))


def check(body, status, arguments):
    result = json.loads(body)["result"]
    assert (result["status"], result.get("arguments")) == (status, arguments), body[:1000]
    return result


class Server(contextlib.AbstractContextManager):
    def __init__(self, command):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __exit__(self, *_):
        self.process.communicate()

    def send(self, request):
        self.process.stdin.write(request)
        self.process.stdin.flush()

    def receive(self):
        output = self.process.stdout
        header = output.readline()
        assert header, "the server closed its output"
        while output.readline().strip():
            pass
        return output.read(int(header.partition(b":")[2]))

    def exchange(self, request):
        self.send(request)
        return self.receive()

    def request(self, method, params):
        return json.loads(self.exchange(frame(message(method, params, 0))))["result"]

    def register(self, tools):
        assert self.request("repair/registerTools", {"tools": tools})["rejected"] == []

    def counted(self):
        return sum(counter["count"] for counter in self.request("repair/stats", {})["counters"])
