"""The manual's recipes as they are written, and other servers in processes of their own."""

import asyncio
import os
import re
import socket
import sys
import threading

import pytest
import uvicorn
from mcp import Client, StdioServerParameters

from tests.mcp.inside.servers import SERVERS, SLOPPY, TYPO, call, repair, texts
from tests.support.client import run
from tests.support.tools import PROJECT

MANUAL = (PROJECT / "docs" / "mcp-servers.md").read_text(encoding="utf-8")
RECIPES = dict(re.findall(r"^## ([^\n]+)\n\n[^#]*?```python\n(.*?)^```", MANUAL, re.M | re.S))
# The manual shows the tool only once.
RECIPES["Python SDK"] += RECIPES["FastMCP"].partition("repair_tool_calls(mcp)\n")[2]
ANSWER = re.search(r"```text\n(.*?)```", MANUAL, re.S)[1].splitlines()


def test_every_recipe_is_run():
    assert list(RECIPES) == ["FastMCP", "Python SDK"] and MANUAL.count("```python") == len(RECIPES)


@pytest.mark.parametrize("name", RECIPES)
@pytest.mark.extended
def test_the_recipe_repairs_a_call_and_an_editor_gets_its_refusal_at_the_function(name, root, spawn):
    async def session():
        env = {"ARGREPAIR_STATE_DIR": os.environ["ARGREPAIR_STATE_DIR"], "FASTMCP_CHECK_FOR_UPDATES": "off"}
        async with Client(
            StdioServerParameters(command=sys.executable, args=[str(source)], env=env, cwd=root)
        ) as client:
            assert (await client.call_tool("delete_file", TYPO)).is_error
            return await client.call_tool("delete_file", {"path": "a.md", "dry_run": "true"})

    source = root / "server.py"
    source.write_text(RECIPES[name])
    editor = spawn("--shared")
    editor.initialize()
    assert texts(asyncio.run(session())) == ANSWER
    published = editor.diagnostics(
        lambda found: any(item["code"] == "near-miss-key" for item in found), source.as_uri()
    )
    lines = {RECIPES[name].splitlines()[item["range"]["start"]["line"]] for item in published["diagnostics"]}
    assert lines == {"def delete_file(path: str, dry_run: bool = False) -> str:"}


@pytest.mark.extended
def test_a_forked_child_repairs_and_each_process_saves_its_own_counts(root, counts):
    done = run(root, command=[sys.executable, "-m", "tests.mcp.inside.forking_server"], cwd=PROJECT)
    assert (done.returncode, done.stdout) == (0, "would delete a\n"), done.stderr
    assert counts() == {"repaired": 2}


@pytest.mark.parametrize("kind", SERVERS)
def test_over_http_in_either_era(kind):
    server = repair(SERVERS[kind]())
    app = server.http_app() if kind == "fastmcp" else server.streamable_http_app()
    web = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=web.run, args=([listener],))
        thread.start()
        try:
            for mode in ("legacy", "auto"):
                repaired, refused = call(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", SLOPPY, TYPO, mode=mode)
                assert texts(repaired)[0] == "would delete a" and "Did you mean dry_run?" in texts(refused)[0]
        finally:
            web.should_exit = True
            thread.join()
