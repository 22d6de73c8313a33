"""The Python client, with the real server."""

import asyncio
import json
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from argrepair_client import ArgrepairError, AsyncClient, Client, ServerUnavailable, ToolRejected
from tests.support.client import eventually, patched, run
from tests.support.tools import INTEGER, STRING, WRITE, obj, tool


@pytest.fixture
def connect(root, spawn):
    """`spawn` stops the daemons afterwards."""
    clients = []

    def connect(tools=WRITE, **options):
        clients.append(Client(tools, root=root, **options))
        return clients[-1]

    yield connect
    for client in clients:
        client.close()


def kill_daemon():
    (daemon,) = json.loads(run("status", "--json").stdout)["daemons"]
    os.kill(daemon["pid"], signal.SIGKILL)


def test_by_default_an_editor_sees_the_refusal(connect, spawn):
    editor = spawn("--shared")
    editor.initialize()
    client = connect()
    assert client.repair("Write", "{file: 'a'}").arguments == {"path": "a"}
    refused = client.repair("write", {"path": "a"}, model="p/m", finish_reason="length")
    assert (refused.arguments, refused.problems[0].code) == (None, "truncated") and "cut off" in refused.error
    assert editor.diagnostics(bool)["diagnostics"][0]["data"]["models"] == ["p/m"]


def test_which_tools_a_call_is_checked_against(connect, root):
    (root / "tools.json").write_text(json.dumps(tool(obj(), "in_file")))
    client, other = connect(None, shared=False), tool(obj(n=INTEGER), "other")
    assert client.repair("OTHER", {"n": "1"}, tools=[other]).arguments == {"n": 1}
    assert [item["name"] for item in client.list_tools()] == ["in_file"]
    client.set_tools([WRITE])
    with pytest.raises(ToolRejected, match="the tool bad is rejected: the schema's root"):
        client.set_tools([other, tool(STRING, "bad")])
    assert client.list_tools() == [WRITE]
    assert client.repair("write", {"path": "a"}, tools=[WRITE, tool(STRING, "bad")]).status == "clean"
    with pytest.raises(ToolRejected):
        client.repair("bad", {}, tools=[WRITE, tool(STRING, "bad")])


def test_a_kill_between_calls_loses_nothing(connect):
    client = connect()
    refusals = client.refusals()
    for _ in range(2):
        kill_daemon()
        assert client.repair("write", {"file": "a"}).arguments == {"path": "a"}
        client.repair("write", {})
        assert next(refusals).problems[0].code == "invalid"


def test_a_listener_that_makes_no_calls_reconnects(connect):
    heard, listener = [], connect(None)
    refusals = listener.refusals()
    thread = threading.Thread(target=lambda: heard.extend(refusals))
    thread.start()
    kill_daemon()
    agent = connect()
    eventually(lambda: agent.repair("write", {}, model="m") and heard)
    listener.close()
    thread.join()
    assert (heard[0].tool, heard[0].model) == ("write", "m")


def dying(marks, times):
    """A server that kills itself in the middle of its first few calls."""
    return patched(f"""
import os
from argrepair_server.rpc import methods
repair = methods.repair
def die(*arguments):
    if (deaths := len(os.listdir({str(marks)!r}))) < {times}:
        open(os.path.join({str(marks)!r}, str(deaths)), "w").close()
        print("last words", file=sys.stderr, flush=True)
        os.kill(os.getpid(), 9)
    return repair(*arguments)
methods.repair = die""")


def test_a_kill_during_a_call_loses_nothing(connect, open_folder):
    client = connect(shared=False, command=dying(open_folder, 2))
    assert client.repair("write", {"file": "a"}).arguments == {"path": "a"}
    assert len(list(open_folder.iterdir())) == 2


def test_a_call_that_cannot_be_checked_raises(connect, open_folder):
    with pytest.raises(ServerUnavailable, match="ended 4 times without answering: last words"):
        connect(shared=False, command=dying(open_folder, 100)).repair("write", {})
    with pytest.raises(ServerUnavailable, match="cannot be started as no-such-program"):
        connect(command=["no-such-program"])
    deaf = connect(None, command=[sys.executable, "-c", "import time; time.sleep(600)"], timeout=0.2)
    with pytest.raises(ServerUnavailable, match="did not answer within"):
        deaf.repair("write", {"path": "a" * 1_000_000})
    client = connect(shared=False)
    with pytest.raises(ArgrepairError, match="a bytes is no JSON value"):
        client.repair("write", {"path": b"a"})
    with pytest.raises(ArgrepairError, match="posture must be"):
        client.repair("write", {}, posture="loose")
    client.close()
    with pytest.raises(ArgrepairError, match="closed"):
        client.repair("write", {})


def test_threads_with_different_tools_share_a_client(connect):
    client = connect(shared=False)

    def work(index):
        return client.repair("t", {"n": ["1"]}, tools=tool(obj(n=INTEGER if index % 2 else STRING))).arguments["n"]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(100))) == ["1", 1] * 50


def test_async(root, spawn):
    async def main():
        async with AsyncClient(WRITE, root=root) as client:
            refusals = await client.refusals()
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(anext(refusals), 0.01)
            kill_daemon()
            results = await asyncio.gather(*(client.repair("write", {"file": str(n)}) for n in range(20)))
            assert [result.arguments for result in results] == [{"path": str(n)} for n in range(20)]
            await client.repair("write", {})
            assert (await anext(refusals)).tool == "write" and await client.list_tools() == [WRITE]
        assert [refusal async for refusal in refusals] == []

    asyncio.run(main())
