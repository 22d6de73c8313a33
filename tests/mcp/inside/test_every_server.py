"""What holds on FastMCP and on both of the official SDK's servers."""

import asyncio
import threading

import mcp_types as types
import pytest
from mcp import MCPError

from argrepair_server import fastmcp, mcp_sdk
from argrepair_server.mcp.judge import Judge
from tests.mcp.inside.servers import SERVERS, SLOPPY, TYPO, call, in_session, on_fastmcp, on_sdk, repair, texts


@pytest.fixture(params=SERVERS)
def make(request):
    return SERVERS[request.param]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_calls_are_repaired_refused_and_counted(make, mode, counts, capfd):
    calls = SLOPPY, ("deleteFile", {"path": "a"}), TYPO, {"path": "a"}
    repaired, renamed, refused, clean = call(repair(make()), *calls, mode=mode)
    [expected] = call(make(), {"path": "a", "dry_run": True}, mode=mode)
    assert texts(repaired)[0] == "would delete a" and "Use dry_run, not dryRun" in texts(repaired)[1]
    assert repaired.model_copy(update={"content": repaired.content[:1]}) == expected
    assert texts(renamed)[0] == "deleted a"
    assert refused.is_error and "Did you mean dry_run?" in texts(refused)[0]
    assert (refused.meta or {}).get(types.SERVER_INFO_META_KEY) == (expected.meta or {}).get(types.SERVER_INFO_META_KEY)
    assert texts(clean) == ["deleted a"]
    assert counts() == {"repaired": 2, "unrepairable": 1, "clean": 1}
    assert capfd.readouterr().out == ""


def test_arguments_sent_as_text_are_read_before_the_sdk_rejects_them(make):
    async def work(client):
        params = types.CallToolRequestParams.model_construct(name="delete_file", arguments="{path: 'a',}")
        with pytest.warns(UserWarning, match="serializ"):
            return await client.session.send_request(types.CallToolRequest(params=params), types.CallToolResult)

    assert texts(in_session(repair(make()), work))[0] == "deleted a"


def test_a_refused_call_with_task_is_answered_like_any_other_where_tasks_are_not_served(make):
    async def work(client):
        params = types.CallToolRequestParams(name="delete_file", arguments=TYPO, task=types.TaskMetadata())
        return await client.session.send_request(types.CallToolRequest(params=params), types.CallToolResult)

    assert "Did you mean dry_run?" in texts(in_session(repair(make()), work, mode="legacy"))[0]


@pytest.mark.parametrize("switch", ["observe", "off", "settings", "variable"])
def test_a_switch_leaves_the_server_as_it_is(make, switch, root, monkeypatch, counts):
    def answers(server):
        seen = []

        async def watch(ctx, call_next):
            seen.append((ctx.method, (ctx.params or {}).get("arguments")))
            return await call_next(ctx)

        getattr(server, "_mcp_server", server).middleware.append(watch)
        return call(server, SLOPPY, TYPO, {"path": "a", "zebra": 1}, ("deleteFile", {"path": "a"})), seen

    if switch == "variable":
        monkeypatch.setenv("ARGREPAIR_DISABLE", "1")
    if switch == "settings":
        (root / "argrepair.json5").write_text('{models: {"acme/m": {posture: "off"}}}')
    options = {"observe": {"observe": True}, "off": {"posture": "off"}, "settings": {"model": "acme/m"}}
    assert answers(repair(make(), **options.get(switch, {}))) == answers(make())
    assert sum(counts().values()) == (4 if switch in ("observe", "settings") else 0)


def test_the_settings_of_the_given_root_know_the_tool_by_its_server(make, root):
    (root / "other").mkdir()
    (root / "other/argrepair.json5").write_text('{tools: {"files/delete_file": {aliases: {victim: "path"}}}}')
    assert texts(call(repair(make(), root=root / "other"), {"victim": "a"})[0])[0] == "deleted a"


def test_middleware_that_was_there_first_approves_the_call_that_runs(make):
    async def guard(ctx, call_next):
        if ctx.method == "tools/call" and ctx.params["name"] == "delete_file" and "path" in ctx.params["arguments"]:
            raise MCPError(-32001, "Forbidden")
        return await call_next(ctx)

    async def work(client):
        with pytest.raises(MCPError, match="Forbidden"):
            await client.call_tool("deleteFile", SLOPPY)

    server = make()
    getattr(server, "_mcp_server", server).middleware.append(guard)
    in_session(repair(server), work)


def test_a_long_judgement_holds_up_no_other_call(make, monkeypatch):
    started, release, decide = threading.Event(), threading.Event(), Judge.decide

    def slowly(self, listed, name, arguments, *more):
        if arguments["path"] == "slow":
            started.set()
            assert release.wait(60)
        return decide(self, listed, name, arguments, *more)

    async def work(client):
        slow = asyncio.create_task(client.call_tool("delete_file", {"path": "slow"}))
        await asyncio.to_thread(started.wait, 60)
        quick = await client.call_tool("delete_file", {"path": "quick"})
        assert not slow.done()
        release.set()
        return texts(quick) + texts(await slow)

    monkeypatch.setattr(Judge, "decide", slowly)
    assert in_session(repair(make()), work) == ["deleted quick", "deleted slow"]


def test_a_bug_lets_the_call_go_on_and_logs_no_value(make, monkeypatch, state):
    def fail(self, listed, name, arguments, *more):
        raise KeyError(arguments)

    monkeypatch.setattr(Judge, "decide", fail)
    assert texts(call(repair(make()), {"path": "secret"})[0]) == ["deleted secret"]
    log = (state / "argrepair.log").read_text()
    assert "KeyError" in log and "secret" not in log


def test_mistakes_in_the_line_are_named():
    with pytest.raises(TypeError, match=r"FastMCP has argrepair_server\.fastmcp"):
        mcp_sdk.repair_tool_calls(on_fastmcp())
    with pytest.raises(TypeError, match=r"argrepair_server\.mcp_sdk"):
        fastmcp.repair_tool_calls(on_sdk())
    with pytest.raises(ValueError, match="posture must be one of"):
        repair(on_sdk(), posture="strict")
    with pytest.raises(ValueError, match="root must be a folder"):
        repair(on_sdk(), root="nowhere")
    with pytest.raises(ValueError, match="already"):
        repair(repair(on_sdk()))
