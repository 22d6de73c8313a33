"""One table of calls and replies goes through every way in, and the same calls run in each."""

import contextlib
import json
import os

import pytest
from fastmcp import FastMCP
from mcp.server import MCPServer
from openai import OpenAI

from argrepair_client import Dispatcher
from argrepair_server import Repairer
from argrepair_server.mcp.inside.judges import JUDGES
from argrepair_server.rpc import address
from tests.client.adapters.hosts import Reply, Script
from tests.client.adapters.provider import STREAMED, WHOLE, chat_reply, serving, talk
from tests.mcp import peers
from tests.mcp.inside import servers
from tests.support.client import COMMAND, Client
from tests.support.gateway import Gateway
from tests.support.tools import BOOLEAN, STRING, obj, tool

pytestmark = pytest.mark.filterwarnings("ignore:`stream_events")

SCHEMA = obj("path", path=STRING, content=STRING, dry_run=BOOLEAN)
WRITE = tool(SCHEMA, "write")
A, DRY = {"path": "a.md"}, {"path": "a.md", "dry_run": True}
WHOLE_CALL = ("write", json.dumps(A))
IN_TEXT = '<tool_call>{"name": "write", "arguments": {"path": "a.md"}}</tool_call>'

TABLE = {
    "clean": (Reply(WHOLE_CALL), [A]),
    "value": (Reply(("write", '{"path": "a.md", "dry_run": "true"}')), [DRY]),
    "keys": (Reply(("write", '{"file_path": "a.md", "dryRun": true}')), [DRY]),
    "name": (Reply(("write_file", json.dumps(A))), [A]),
    "syntax": (Reply(("write", "{path: 'a.md', dry_run: True,}")), [DRY]),
    "no-effect-flag": (Reply(("write", '{"path": "a.md", "simulate": true}')), []),
    "key-left-over": (Reply(("write", "{path: 'a.md', mode: 'a'}")), []),
    "token": (Reply(("write", '{"path": "a.md", "content": "b</s>"}')), []),
    "cut-off": (Reply(("write", '{"path": "a.m')), []),
    "limit": (Reply(WHOLE_CALL, ("write", '{"path": "b.md"}'), is_cut_off=True), [A]),
    "void": (Reply(WHOLE_CALL, reason="content_filter"), []),
    "text": (Reply(text=IN_TEXT), [A]),
    "narrated-text": (Reply(text=f"The file holds:\n{IN_TEXT}"), []),
    "question": (Reply(text=f"Shall I?\n{IN_TEXT}"), []),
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


@pytest.mark.parametrize("is_streamed", [False, True])
def test_the_gateway(tmp_path, is_streamed):
    script = Script()
    tools = [{"type": "function", "function": {"name": "write", "parameters": SCHEMA}}]
    request = {"model": "m", "messages": [{"role": "user", "content": "Go."}], "tools": tools}

    def run(reply):
        script.__init__(reply)
        if is_streamed:
            chunks = agent.chat.completions.create(**request, stream=True)
            calls = [call for chunk in chunks for choice in chunk.choices for call in choice.delta.tool_calls or ()]
        else:
            calls = agent.chat.completions.create(**request).choices[0].message.tool_calls or ()
        texts = {}
        for place, call in enumerate(calls):
            index = getattr(call, "index", place)
            texts[index] = texts.get(index, "") + (call.function.arguments or "")
        return list(map(json.loads, texts.values()))

    with serving(script) as (url, _), Gateway(url, tmp_path) as gateway:
        agent = OpenAI(base_url=gateway.url, api_key="none", max_retries=0)
        agrees(TABLE, run)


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
    as_objects = {}
    for row, case in CALLS.items():
        with contextlib.suppress(ValueError):  # the SDK's client sends only objects
            json.loads(case[0].calls[0][1])
            as_objects[row] = case

    def run(reply):
        name, text = reply.calls[0]
        servers.call(server, (name, json.loads(text)))
        return taken(tools)

    try:
        agrees(as_objects, run)
    finally:
        JUDGES.close()
