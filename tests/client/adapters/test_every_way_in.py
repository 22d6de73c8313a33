"""One table of calls and replies goes through every way in, and the same calls run in each.

The TypeScript client's `ai-every-way-in.test.ts` reads the same table.
"""

import contextlib
import json
import os
from pathlib import Path

import pytest
from fastmcp import FastMCP
from mcp.server import MCPServer

from argrepair_client import Dispatcher
from argrepair_server import Repairer
from argrepair_server.mcp.inside.judges import JUDGES
from argrepair_server.rpc import address
from tests.client.adapters.hosts import Reply, Script
from tests.client.adapters.provider import STREAMED, WHOLE, chat_reply, talk
from tests.mcp import peers
from tests.mcp.inside import servers
from tests.support import upstream
from tests.support.client import COMMAND, Client
from tests.support.every_api import EVERY_AGENT, every_rig_in
from tests.support.tools import BOOLEAN, STRING, obj, tool

pytestmark = pytest.mark.filterwarnings("ignore:`stream_events")

SCHEMA = obj("path", path=STRING, content=STRING, dry_run=BOOLEAN)
WRITE = tool(SCHEMA, "write")
ROWS = json.loads(Path(__file__).with_name("every_way_in.json").read_text())
TABLE = {
    name: (
        Reply(*row.get("calls", ()), text=row.get("text"), reason=row["reason"], is_cut_off=row["reason"] == "length"),
        row["runs"],
    )
    for name, row in ROWS.items()
}
# A way in that sees no reply gets the rows that are one call.
CALLS = {row: case for row, case in TABLE.items() if len(case[0].calls) == 1 and case[0].reason == "tool_calls"}
# Behind MCP, a move is otherwise left to the model.
SETTINGS = '{models: {"*": {renames: "run"}}}'


def agrees(table, run):
    """`run(reply)` gives the arguments of each call that runs."""
    ran = {
        row: [{key: item for key, item in call.items() if item} for call in run(case[0])] for row, case in table.items()
    }
    assert ran == {row: case[1] for row, case in table.items()}


def with_objects(table):
    """The rows whose arguments are all strict JSON."""
    rows = {}
    for row, case in table.items():
        with contextlib.suppress(ValueError):
            if all(isinstance(json.loads(text), dict) for _, text in case[0].calls):
                rows[row] = case
    return rows


def as_response(reply):
    return json.loads(chat_reply(0, Script(reply).next({})[0], reply, False)[1])


def that_run(results):
    return [result["arguments"] for result in results if "arguments" in result]


def taken(tools):
    ran = [arguments for _, arguments in tools.ran]
    tools.ran.clear()
    return ran


def test_both_methods(server):
    server.register(WRITE)
    agrees(CALLS, lambda reply: that_run([server.call(*reply.calls[0])]))
    agrees(TABLE, lambda reply: that_run(server.request("repair/reply", {"reply": as_response(reply)})["calls"]))


def test_the_api():
    repairer = Repairer(WRITE)
    agrees(CALLS, lambda reply: that_run([repairer.repair(*reply.calls[0]).to_dict()]))
    agrees(TABLE, lambda reply: that_run(repairer.reply(as_response(reply)).to_dict()["calls"]))


def test_the_dispatchers_two_methods(client, tools):
    def dispatch(reply):
        calls = as_response(reply)["choices"][0]["message"]["tool_calls"]
        Dispatcher([tools.write], client=client).dispatch(calls, finish_reason=reply.reason)
        return taken(tools)

    def dispatch_reply(reply):
        Dispatcher([tools.write], client=client).dispatch_reply(as_response(reply))
        return taken(tools)

    agrees({row: case for row, case in TABLE.items() if case[0].calls}, dispatch)
    agrees(TABLE, dispatch_reply)


@pytest.mark.parametrize("way", WHOLE + STREAMED)
def test_the_adapters(way, client, tools):
    def run(reply):
        talk(way, [tools.write], reply, client=client)
        return taken(tools)

    agrees(TABLE, run)


@pytest.fixture(scope="module")
def rigs(tmp_path_factory):
    with every_rig_in(tmp_path_factory.mktemp("every-way")) as rigs:
        yield rigs


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize("api", EVERY_AGENT)
def test_the_gateway(rigs, api, streams):
    def run(reply):
        parts = [upstream.Call(*call) for call in reply.calls] or [reply.text]
        stop = {"length": "length", "content_filter": "void"}.get(reply.reason)
        rigs[api].upstream.play(upstream.Reply(*parts, stop=stop), upstream.Reply("Done."))
        agent = EVERY_AGENT[api](rigs[api], streams=streams)
        agent.tools = [agent.tool("write", SCHEMA)]
        return [arguments for _, arguments in agent.ask().calls]

    has_text = api in ("chat", "responses") or (api == "messages" and streams)
    table = TABLE if has_text else with_objects(TABLE)
    # Ollama has no filter.
    agrees({row: case for row, case in table.items() if (api, row) != ("ollama", "void")}, run)


def test_the_proxy(root, state):
    (root / "argrepair.json5").write_text(SETTINGS)
    (state / "run").write_text("in the way of a daemon")
    command = [*COMMAND, "mcp", "--root", str(root)]
    host = Client(["--", *peers.scripted(tools=[WRITE])], lines=True, command=command, env=dict(os.environ))

    def run(reply):
        name, sent = reply.calls[0]
        with contextlib.suppress(ValueError):
            sent = json.loads(sent)
        result = peers.call(host, name, sent)
        got = None if result.get("isError") else peers.received(result)["arguments"]
        return [got] if isinstance(got, dict) else []  # this server has no validator to reject a string

    try:
        agrees(CALLS, run)
    finally:
        host.kill()


@pytest.mark.parametrize("kind", [FastMCP, MCPServer])
def test_the_lines(kind, root, tools, monkeypatch):
    (root / "argrepair.json5").write_text(SETTINGS)
    monkeypatch.setattr(address, "is_supported", lambda: False)
    server = kind("files")
    server.add_tool(tools.write)
    servers.repair(server, root=root)

    def run(reply):
        name, text = reply.calls[0]
        servers.call(server, (name, json.loads(text)))
        return taken(tools)

    try:
        agrees(with_objects(CALLS), run)  # the SDK's client sends only objects
    finally:
        JUDGES.close()
