"""The Python client, with the real server."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from argrepair_client import AsyncClient, ToolRejected
from tests.client.crashes import kill_daemon
from tests.support.tools import INTEGER, STRING, WRITE, obj, tool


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
