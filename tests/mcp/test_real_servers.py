"""The official client, through the proxy, to real servers."""

import asyncio
import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.mcp.peers import ENVIRONMENT, HERE, LIVE, counters, write_strict_settings
from tests.support.client import run
from tests.support.tools import PROJECT

PYTHON_SERVER = [sys.executable, str(HERE / "python_server.py")]
FILESYSTEM = shutil.which("mcp-server-filesystem")
needs_node = pytest.mark.skipif(not FILESYSTEM, reason="mcp-server-filesystem is not on PATH; .ci/run installs it")
FASTMCP_SERVER = [sys.executable, str(HERE / "fastmcp_server.py")]
ZOD_SERVER = ["node", str(HERE / "zod_server.cjs")]


def call(command, *calls, mode="auto", cwd=None):
    async def session():
        env = {"ARGREPAIR_STATE_DIR": os.environ["ARGREPAIR_STATE_DIR"], **ENVIRONMENT}
        async with Client(
            StdioServerParameters(command=command[0], args=command[1:], env=env, cwd=cwd), mode=mode
        ) as client:
            return [await client.call_tool(name, arguments) for name, arguments in calls]

    return asyncio.run(session())


def texts(result):
    return [item.text for item in result.content]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.extended
def test_a_python_server_in_either_era(proxy, mode):
    repaired, refused, clean = call(
        [*proxy, "--", *PYTHON_SERVER],
        ("delete_file", {"file": "a", "dryRun": "true", "file_id": "1187654321098765433"}),
        ("delete_file", {"path": "a", "dry_rum": True}),
        ("delete_file", {"path": "a"}),
        mode=mode,
    )
    assert (
        texts(repaired)[0] == "would delete a 1187654321098765433" and "Use dry_run, not dryRun" in texts(repaired)[1]
    )
    assert refused.is_error and "Did you mean dry_run?" in texts(refused)[0]
    assert texts(clean) == ["deleted a 0"]


@needs_node
def test_dry_run_leaves_the_file_alone_where_without_the_proxy_it_is_edited(proxy, root):
    path = root / "a.txt"
    path.write_text("old")
    edit = ("edit_file", {"path": str(path), "edits": [{"oldText": "old", "newText": "new"}], "dry_run": True})
    (result,) = call([*proxy, "--", FILESYSTEM, str(root)], edit)
    assert not result.is_error and "+new" in texts(result)[0] and path.read_text() == "old"
    call([FILESYSTEM, str(root)], edit)
    assert path.read_text() == "new"


@pytest.mark.parametrize(
    ("server", "name"),
    [(PYTHON_SERVER, "delete_file"), pytest.param([FILESYSTEM, "."], "get_file_info", marks=needs_node)],
)
@pytest.mark.extended
def test_a_snapshot_is_a_tool_file(root, server, name):
    (root / "tools.json").write_text(run("snapshot", "--", *server, cwd=root).stdout, encoding="utf-8")
    assert json.loads(run("repair", name, "{file: 'a'}", cwd=root).stdout) == {"path": "a"}


@pytest.mark.parametrize(
    ("server", "own"),
    [
        (FASTMCP_SERVER, {"digits": "٣"}),
        pytest.param(ZOD_SERVER, {"lines": "a\nb\nc", "digits": " 1 "}, marks=needs_node),
    ],
    ids=["fastmcp", "zod"],
)
@pytest.mark.extended
def test_no_call_that_the_server_takes_is_refused_for_a_pattern_or_a_length(proxy, server, own):
    sent = [own, {"word": "José"}, {"short": " ab "}, {"colours": ["#FF0000"]}, {"word": "no good"}]
    calls = [("echo", arguments) for arguments in sent]
    direct, proxied = call(server, *calls), call([*proxy, "--", *server], *calls)
    assert [result.is_error for result in direct] == [False, False, False, False, True]
    assert [(result.is_error, texts(result)[0]) for result in proxied] == [
        (result.is_error, texts(result)[0]) for result in direct
    ]
    assert "the tool may refuse it" in texts(proxied[2])[1]


@pytest.mark.parametrize(
    ("server", "label", "name", "arguments"),
    [
        pytest.param(FASTMCP_SERVER, "people", "echo", {"word": "a"}, marks=pytest.mark.extended),
        pytest.param(ZOD_SERVER, "paint", "paint", {"wall": "a"}, marks=needs_node),
    ],
    ids=["fastmcp", "zod"],
)
def test_an_unknown_key_that_the_server_rejects_is_explained_and_counted(proxy, root, server, label, name, arguments):
    (result,) = call([*proxy, "--", *server], (name, {**arguments, "ladder": True}))
    said, note = texts(result)
    assert result.is_error and "ladder" in said and "ladder" in note and "ignore" not in note
    (row,) = counters(root)
    assert (row["server"], row["tool"], row["status"], row["count"]) == (label, name, "unrepairable", 1)


@pytest.mark.extended
def test_the_tools_behind_a_search_can_be_called(proxy):
    calls = [("route", {"region": "north"}), ("delete_fiel", {"path": "a"}), ("fly", {})]
    hidden, near_miss, unknown = call([*proxy, "--", *LIVE, "search"], *calls)
    assert texts(hidden) == ["north"] and "Did you mean delete_file?" in texts(near_miss)[0]
    assert unknown.is_error and "fly" in texts(unknown)[0]


def test_one_tool_can_be_switched_off(proxy, root):
    write_strict_settings(root, {"delete_file": {"posture": "off"}})
    calls = [("delete_file", {"path": "a", "dry_rum": True}), ("delete_file", {"path": "a", "file_id": "1"})]
    assert list(map(texts, call([*proxy, "--", *PYTHON_SERVER], *calls))) == [["deleted a 0"], ["deleted a 1"]]


@pytest.mark.extended
def test_the_recipe_in_the_docs(root, spawn):
    recipe = re.search(r"```json\n(.*?)```", (PROJECT / "docs" / "mcp.md").read_text(), re.DOTALL)[1]
    real = {
        "/opt/argrepair/bin/argrepair": Path(sys.executable).with_name("argrepair"),
        "/srv/project/.venv/bin/python": PYTHON_SERVER[0],
        "/srv/project/server.py": PYTHON_SERVER[1],
        "/srv/project": root,
    }
    (entry,) = json.loads(recipe)["mcpServers"].values()
    editor = spawn("--shared")
    editor.initialize()
    command = [str(real.get(word, word)) for word in (entry["command"], *entry["args"])]
    (result,) = call(command, ("delete_file", {"path": "a", "file": "b"}), cwd="/")
    assert result.is_error
    (diagnostic,) = editor.diagnostics(bool, (root / "argrepair.json5").as_uri())["diagnostics"]
    assert (diagnostic["code"], diagnostic["data"]["models"]) == ("ambiguous-alias", ["anthropic/claude"])
