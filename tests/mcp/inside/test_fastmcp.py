"""What only FastMCP has."""

from pathlib import Path

import pytest
from fastmcp import Context, FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.server.middleware import Middleware
from fastmcp.server.transforms.search import RegexSearchTransform
from pydantic import BaseModel

from argrepair_server.mcp.inside.judges import JUDGES
from tests.mcp.inside import servers
from tests.mcp.inside.servers import SLOPPY, TYPO, call, in_session, on_fastmcp, repair, texts

UNKNOWN_KEY = {"path": "a", "zebra": 1}


def tallies():
    [judge] = JUDGES._judges.values()
    judge.close()
    return judge._workspace.feed.tallies()


def test_a_rejected_key_gets_a_note_that_agrees_and_counts_as_refused(counts):
    [result] = call(repair(on_fastmcp()), UNKNOWN_KEY)
    own, note = texts(result)
    assert result.is_error and "Unexpected keyword argument" in own
    assert "was not run" in note and "zebra" in note and "may ignore" not in note
    assert counts() == {"unrepairable": 1}


@pytest.mark.parametrize("lines", [("parent",), ("child",), ("parent", "child")], ids="+".join)
def test_a_mounted_servers_calls_are_judged_once(lines, counts):
    family = {"parent": FastMCP("parent"), "child": on_fastmcp()}
    family["parent"].mount(family["child"], namespace="fs")
    for name in lines:
        repair(family[name])
    calls = [("fs_delete_file", arguments) for arguments in (SLOPPY, TYPO, UNKNOWN_KEY)]
    repaired, refused, rejected = call(family["parent"], *calls)
    assert texts(repaired)[0] == "would delete a" and len(repaired.content) == 2
    assert repaired.structured_content == {"result": "would delete a"}
    assert refused.is_error and "Did you mean dry_run?" in texts(refused)[0]
    assert rejected.is_error and "".join(texts(rejected)).count("was not run") == 1
    assert {item.location.uri for item in tallies()} == {Path(servers.__file__).resolve().as_uri()}
    assert counts() == {"repaired": 1, "unrepairable": 2}


def test_an_observing_parent_leaves_its_childs_repairs_on():
    parent = repair(FastMCP("parent"), observe=True)
    parent.mount(repair(on_fastmcp()))
    assert texts(call(parent, SLOPPY)[0])[0] == "would delete a"


def test_a_tool_behind_a_search_is_repaired_by_name_and_through_call_tool():
    server = repair(on_fastmcp(transforms=[RegexSearchTransform()]))
    through = [("call_tool", {"name": "delete_file", "arguments": arguments}) for arguments in (SLOPPY, TYPO)]
    direct, repaired, refused = call(server, SLOPPY, *through)
    assert texts(direct) == texts(repaired) and texts(direct)[0] == "would delete a" and len(direct.content) == 2
    assert refused.is_error and "Did you mean dry_run?" in texts(refused)[0]


def test_the_authors_own_calls_are_left_alone(counts):
    server = repair(on_fastmcp())

    @server.tool
    def stem(path: Path) -> str:
        return path.stem

    @server.tool
    async def outer() -> str:
        return (await server.call_tool("stem", {"path": Path("a.md")})).content[0].text

    assert texts(call(server, ("outer", {}))[0]) == ["a"]
    assert counts() == {"clean": 1}


def test_a_tool_that_one_session_enables_is_unknown_to_another():
    server = repair(on_fastmcp())
    server.disable(names={"delete_file"})

    @server.tool
    async def unlock(ctx: Context) -> None:
        await ctx.enable_components(names={"delete_file"})

    assert texts(call(server, ("unlock", {}), SLOPPY, mode="legacy")[1])[0] == "would delete a"
    assert texts(call(server, TYPO, mode="legacy")[0]) == [
        "Unknown tool: 'delete_file'",
        "Note on your call: Tools: unlock.",
    ]


def test_a_call_is_judged_against_the_version_that_it_asks_for():
    server = repair(FastMCP("files"))

    @server.tool(name="get", version="1")
    def old(user_id: int) -> str:
        return "old"

    @server.tool(name="get", version="2")
    def new(userId: int) -> str:
        return "new"

    async def work(client):
        metas = {"fastmcp": {"version": "1"}}, None
        return [texts(await client.call_tool("get", {"user-id": 1}, meta=meta))[0] for meta in metas]

    assert in_session(server, work) == ["old", "new"]


def test_middleware_sees_the_repaired_call_and_may_hide_a_tool():
    class Guard(Middleware):
        hides = False

        async def on_list_tools(self, context, call_next):
            return [] if self.hides else await call_next(context)

        async def on_call_tool(self, context, call_next):
            raise ToolError(f"No {context.message.name} of {context.message.arguments.get('path')}")

    server = repair(on_fastmcp(middleware=[Guard()]))
    assert texts(call(server, ("deleteFile", SLOPPY))[0])[0] == "No delete_file of a"
    Guard.hides = True
    assert texts(call(server, TYPO)[0]) == ["No delete_file of a"]


def test_a_refusal_outlives_a_clean_call_and_an_unnamed_server_keeps_one_name():
    class Edit(BaseModel):
        line: int

    server = repair(FastMCP())

    @server.tool
    def edit(change: Edit) -> None: ...

    call(server, ("edit", {"change": {}}), ("edit", {"change": {"line": 1}}))
    assert [(item.server, item.problem.path) for item in tallies()] == [("FastMCP", "/change/line")]
