"""The official SDK's servers."""

import asyncio
import json

import mcp_types as types
import pytest
from mcp import MCPError
from mcp.server.mcpserver import Context

from tests.mcp.inside.servers import (
    SCHEMA,
    SLOPPY,
    TYPO,
    call,
    connect,
    in_session,
    on_low_level,
    on_sdk,
    repair,
    texts,
)


def test_tools_may_be_added_changed_and_removed():
    server = repair(on_sdk())

    def delete_file(path: str, dryRun: bool = False) -> str:
        return f"new {dryRun}"

    assert texts(call(server, {"path": "a", "dry_run": True})[0]) == ["would delete a"]
    server.remove_tool("delete_file")
    assert texts(call(server, SLOPPY)[0])[0] == "Unknown tool: delete_file"
    server.add_tool(delete_file)
    assert texts(call(server, {"path": "a", "dry_run": True})[0])[0] == "new True"


def test_progress_and_a_request_for_input_work_on_a_repaired_call():
    server, progress = repair(on_sdk()), []

    @server.tool()
    async def ask(dry_run: bool, ctx: Context) -> str | types.InputRequiredResult:
        if ctx.request_state is None:
            return types.InputRequiredResult(request_state="asked")
        await ctx.report_progress(1, 2)
        return f"{ctx.request_state} {dry_run}"

    async def report(done, total, message):
        progress.append((done, total))

    result = in_session(server, lambda client: client.call_tool("ask", {"dryRun": True}, progress_callback=report))
    assert texts(result)[0] == "asked True" and len(result.content) == 2
    assert progress == [(1, 2)]


def test_a_cancelled_call_is_counted(counts):
    server, started = repair(on_sdk()), asyncio.Event()

    @server.tool()
    async def wait(path: str) -> None:
        started.set()
        await asyncio.Event().wait()

    async def work(client):
        waiting = asyncio.create_task(client.call_tool("wait", {"path": "a", "zebra": 1}))
        await started.wait()
        waiting.cancel()
        await asyncio.wait([waiting])

    in_session(server, work, mode="legacy")
    assert sum(counts().values()) == 1


def test_a_tool_that_middleware_hides_is_not_described():
    async def hide(ctx, call_next):
        if ctx.method == "tools/call":
            raise MCPError(-32001, "Forbidden")
        result = await call_next(ctx)
        return {**result, "tools": []} if ctx.method == "tools/list" else result

    async def work(client):
        for name in ("delete_file", "delete_fil"):
            with pytest.raises(MCPError, match=r"^Forbidden$"):
                await client.call_tool(name, TYPO)

    server = repair(on_sdk())
    server.middleware.append(hide)
    in_session(server, work)


def test_each_session_has_its_own_tools():
    async def list_tools(ctx, params):
        key = ctx.session.client_params.client_info.name
        schema = {"type": "object", "properties": {key: {"type": "integer"}}}
        return types.ListToolsResult(tools=[types.Tool(name="get", input_schema=schema)])

    async def ask(name):
        async with connect(server, mode="legacy", client_info=types.Implementation(name=name, version="1")) as client:
            return [texts(await client.call_tool("get", {"user-id": 1}))[1] for _ in range(2)]

    async def both():
        return await asyncio.gather(ask("user_id"), ask("userId"))

    server = repair(on_low_level(list_tools))
    first, second = asyncio.run(both())
    assert all("Use user_id," in note for note in first) and all("Use userId," in note for note in second)


def test_an_unlisted_tool_is_reached_unless_it_is_a_near_miss():
    unlisted, near = call(repair(on_low_level()), ("reboot", {}), ("delete_fil", {"path": "a"}))
    assert texts(unlisted) == ["ran reboot"]
    assert near.is_error and "delete_file" in texts(near)[0]

    server = repair(on_low_level())
    server.get_tool_input_schema = lambda name: SCHEMA
    assert texts(call(server, ("deleteFile", {"path": "a"}))[0]) == ["ran deleteFile"]


def test_a_failed_listing_lets_the_call_go_on(capfd):
    async def list_tools(ctx, params):
        raise MCPError(-32001, "Not now")

    async def work(client):
        request = types.CallToolRequest(params=types.CallToolRequestParams(name="delete_file", arguments={"path": "a"}))
        return [await client.session.send_request(request, types.CallToolResult) for _ in range(2)]

    assert [texts(result) for result in in_session(repair(on_low_level(list_tools)), work)] == [["deleted a"]] * 2
    assert capfd.readouterr().err.count("went on unchecked") == 1


def test_a_key_that_is_rejected_with_a_protocol_error_gets_a_note_that_agrees(counts):
    async def call_tool(ctx, params):
        params.arguments.clear()
        raise MCPError(-32602, "Additional properties are not allowed ('zebra' was unexpected)", {"kept": True})

    async def work(client):
        with pytest.raises(MCPError) as caught:
            await client.call_tool("delete_file", {"path": "a", "zebra": 1})
        return caught.value

    server = repair(on_low_level())
    server.add_request_handler("tools/call", types.CallToolRequestParams, call_tool)
    error = in_session(server, work)
    assert (error.code, error.data) == (-32602, {"kept": True})
    assert "was not run" in error.message and "may ignore" not in error.message
    assert counts() == {"unrepairable": 1}


def test_a_tasks_note_comes_with_its_result():
    class Get(types.RequestParams):
        task_id: str

    async def call_tool(ctx, params):
        return {"resultType": "task", "taskId": json.dumps(params.arguments), "status": "working"}

    async def get_task(ctx, params):
        return {"status": "completed", "result": {"content": [{"type": "text", "text": params.task_id}]}}

    async def work(client):
        meta = {types.PROTOCOL_VERSION_META_KEY: "2026-07-28", types.CLIENT_CAPABILITIES_META_KEY: {}}
        send = client.session._dispatcher.send_raw_request
        handle = await send("tools/call", {"name": "delete_file", "arguments": SLOPPY, "_meta": meta})
        assert "content" not in handle
        return await send("tasks/get", {"taskId": handle["taskId"], "_meta": meta})

    server = repair(on_low_level())
    server.add_request_handler("tools/call", types.CallToolRequestParams, call_tool)
    server.add_request_handler("tasks/get", Get, get_task)
    ran, note = in_session(server, work)["result"]["content"]
    assert json.loads(ran["text"]) == {"path": "a", "dry_run": True} and "Use path, not file" in note["text"]


def test_a_call_nested_to_the_limit_is_repaired_within_pythons_own_recursion_limit():
    node = {"type": "object", "properties": {"next": {"$ref": "#"}, "size": {"type": "integer"}}}

    async def list_tools(ctx, params):
        return types.ListToolsResult(tools=[types.Tool(name="walk", input_schema=node)])

    arguments = {"size": "1"}
    for _ in range(120):
        arguments = {"next": arguments}
    assert texts(call(repair(on_low_level(list_tools)), ("walk", arguments))[0])[0] == "ran walk"
