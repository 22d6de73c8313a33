"""The clients and servers that stand on either side of the proxy."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.client import TIMEOUT, run
from tests.support.tools import PROJECT

HERE = Path(__file__).parent
ENVIRONMENT = {"NODE_PATH": str(PROJECT / ".ci/mcp/node_modules"), "FASTMCP_CHECK_FOR_UPDATES": "off"}
LIVE = [sys.executable, str(HERE / "live_server.py")]
EVERYTHING = [shutil.which("mcp-server-everything")]
EVERYTHING_ON_HTTP = ["node", "-r", str(HERE / "loopback.cjs"), *EVERYTHING, "streamableHttp"]
needs_node = pytest.mark.skipif(not EVERYTHING[0], reason="mcp-server-everything is not on PATH; .ci/run installs it")


def write_strict_settings(root, tools=None):
    """The settings under which every repair runs and every refusal blocks, with these entries for tools."""
    models = {"*": {"invalid": "refuse", "unknownKeys": "pass", "renames": "run"}}
    (root / "argrepair.json5").write_text(json.dumps({"models": models, "tools": tools or {}}))


def scripted(**options):
    return [sys.executable, str(HERE.parent / "scripted_server.py"), json.dumps(options)]


@contextlib.contextmanager
def serving(command, **env):
    """A process whose first line ends in its URL, which becomes its `url`."""
    env = {**os.environ, **ENVIRONMENT, "PORT": "0", **env}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=env) as process:
        try:
            first_line = process.stdout.readline()
            assert first_line, process.stderr.read()
            process.url = first_line.split()[-1]
            yield process
        finally:
            process.terminate()
            try:
                process.wait(TIMEOUT)
            finally:
                process.kill()


def take_steps(client, target, steps):
    """`client` is `typescript`, or the Python client's mode. `target` is a URL or a command."""
    if client != "typescript":
        from . import python_client

        return python_client.take_steps(target, steps, client)
    command = ["node", HERE / "client.cjs", json.dumps({"target": target, "steps": steps})]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, timeout=2 * TIMEOUT, check=True).stdout)


def new_era(version="2026-07-28", **more):
    """A request's `_meta`."""
    return {
        "io.modelcontextprotocol/protocolVersion": version,
        "io.modelcontextprotocol/clientCapabilities": {},
        **more,
    }


def call(client, name, arguments, **more):
    return client.request("tools/call", {"name": name, "arguments": arguments, **more})


def received(result):
    """The params of the call, as a scripted server got it."""
    echoed = json.loads(result["content"][0]["text"])
    return echoed.get("params", echoed)


def shake_hands(client):
    opening = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    client.request("initialize", opening)
    client.notify("notifications/initialized")
    return client


def counters(root):
    """By server too."""
    return json.loads(run("stats", "--json", "--root", root).stdout).get("calls", [])
