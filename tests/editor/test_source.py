"""Tools that arrive with no location, shown in the workspace's source by the real process."""

import json
import subprocess
import sys

import pytest

from tests.support.client import eventually
from tests.support.editor import Editor
from tests.support.tools import INTEGER, PROJECT, STRING, array, obj

SERVER = """from models import Filter
mcp = FastMCP("docs")

@mcp.tool
def search(é: "😀", query: str, filters: list[Filter], limit: int = 5): ...
"""
MODELS = "class Filter(BaseModel):\r\n    tag: str\r\n"
SCHEMA = {
    **obj("query", é=STRING, query=STRING, filters=array({"$ref": "#/$defs/F"}), limit={**INTEGER, "maximum": 9}),
    "$defs": {"F": obj(tag={"enum": ["a"], "default": "b"})},
}
SEARCH = {"name": "search", "inputSchema": SCHEMA}


@pytest.fixture
def path(root):
    (root / "models.py").write_bytes(MODELS.encode())
    (root / "server.py").write_text(SERVER, encoding="utf-8")
    return root / "server.py"


def call(client, arguments, server="docs", **more):
    client.request("repair/registerTools", {"tools": {"x-repair": {"server": server}, "tools": [SEARCH]}})
    return client.request("repair/mcpCall", {"server": server, "name": "search", "arguments": arguments, **more})


def shown(editor, path, text):
    """Each serious diagnostic's message, by the text that it is on."""
    found = [item for item in editor.type(path, text) if item["severity"] != 4]
    return {editor.text_in(path, item["range"]): item["message"] for item in found}


def arrives(client, path, words):
    return client.diagnostics(lambda found: any(words in item["message"] for item in found), path.as_uri())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_refusals_and_lints_show_at_their_parameters_and_follow_edits(server, path, root, encoding):
    editor = Editor(server, encoding)
    call(server, {"query": "a", "limit": 10}, model="m1")
    call(server, {"query": "a", "filterss": 1}, observe=True)
    arrives(server, path, "filterss")
    for text in (SERVER, "\r\n" + SERVER.replace("search(", "search( "), f"def unfinished(\n{SERVER}"):
        found = shown(editor, path, text)
        assert found.pop("limit") == 'docs/search: /limit fails the keyword "maximum". (1 call passed on, from m1)'
        assert found.pop("filters").endswith("It may mean filters. (1 call would have been held for a question)")
        assert not found
    assert shown(editor, root / "models.py", MODELS)["tag"].startswith("docs/search ($defs.F.tag.default): ")
    call(server, {"query": "a", "filters": [{"tag": "c"}]})
    (refusal,) = [item for item in editor.type(root / "models.py", MODELS) if item["code"] == "invalid"]
    assert (editor.text_in(root / "models.py", refusal["range"]), refusal["data"]["server"]) == ("tag", "docs")


def test_the_order_of_places(server, path, root):
    settings, snapshot, authored = root / "argrepair.json5", root / "docs.tools.json", root / "tools.json"
    server.initialize()
    call(server, {}, server="web")
    assert len(arrives(server, settings, "web/search")["diagnostics"]) == 1
    snapshot.write_text(json.dumps({"x-repair": {"server": "docs"}, "tools": [SEARCH]}))
    server.diagnostics(bool, snapshot.as_uri())
    call(server, {})
    assert not any("web/" in item["message"] for item in arrives(server, path, "docs/search")["diagnostics"])
    path.rename(root / "moved.py")
    arrives(server, root / "moved.py", "required")
    (root / ".gitignore").write_text("moved.py")
    arrives(server, snapshot, "required")
    (root / "moved.py").rename(path)
    snapshot.rename(authored)
    authored.write_text(json.dumps(SEARCH))
    arrives(server, authored, "required")


def test_a_gateways_tool_and_one_with_a_location(server, root):
    path, text = root / "agent.ts", "const t = tool({ inputSchema: z.object({ n: z.number() }) });\nf({ add: t });"
    path.write_text(text)
    (root / "agent.py").write_text("\ndef run(n): ...")
    editor = Editor(server)
    reply = {"choices": [{"message": {"tool_calls": [{"id": "1", "function": {"name": "add", "arguments": "{}"}}]}}]}
    tools = [{"type": "function", "function": {"name": "add", "parameters": obj("n", n=INTEGER)}}]
    server.request("repair/reply", {"reply": reply, "tools": tools})
    start = {"line": 1, "character": 4}
    location = {"uri": (root / "agent.py").as_uri(), "range": {"start": start, "end": start}}
    server.call("sum", {}, tool={"name": "sum", "inputSchema": obj("n", n=INTEGER), "x-repair": {"location": location}})
    arrives(server, root / "agent.py", "sum: /n")
    assert shown(editor, path, text) == {"n": "add: /n is required but missing. (1 call refused)"}
    assert list(shown(editor, root / "agent.py", "\n\n\ndef run(n): ...")) == ["n"]


def test_hover_outlives_the_server(spawn, path, root):
    agent = spawn()
    for model in ("small", "small", "[a](b)"):
        call(agent, {"keywords": "secret"}, model=model)
    call(agent, {"query": "a", "filters": [{"tag": "c"}]})
    call(agent, {"query": "a", "limit": 10}, server="web")
    assert agent.finish() == 0
    editor, models = Editor(spawn()), root / "models.py"
    for file, text in ((path, SERVER), (models, MODELS)):
        editor.texts[file] = text
        document = {"uri": file.as_uri(), "version": 1, "languageId": "python", "text": text}
        editor.client.notify("textDocument/didOpen", {"textDocument": document})
    said = editor.ask("hover", path, "query")["contents"]["value"]
    assert r"3 passed, from small (2), \[a\](b) (1)" in said and 'Add "keywords" as an alias of "query".' in said
    assert "enum" not in said and "secret" not in said
    assert "tag is not an allowed value (enum): 1 passed" in editor.ask("hover", models, "tag")["contents"]["value"]
    whole = editor.ask("hover", path, "search")["contents"]["value"]
    assert (
        whole.startswith("**docs/search**: 0 clean, 0 repaired, 0 refused, 4 passed on")
        and "keywords" in whole
        and "enum" in whole
    )
    assert editor.ask("hover", path, "limit") is None
    snapshot = root / "docs.tools.json"
    editor.type(snapshot, json.dumps({"x-repair": {"server": "docs"}, "tools": [SEARCH]}))
    assert "3 passed, from small" in editor.ask("hover", snapshot, '"query": {')["contents"]["value"]


@pytest.mark.extended
def test_a_real_servers_refusal_is_fixed_from_its_source(spawn, root, monkeypatch):
    fixtures, path = PROJECT / "tests/editors", root / "server.py"
    path.write_bytes((fixtures / "fastmcp_server.py").read_bytes())
    monkeypatch.setenv("FASTMCP_CHECK_FOR_UPDATES", "off")
    editor, pipe = Editor(spawn("--shared")), subprocess.PIPE
    with subprocess.Popen([sys.executable, fixtures / "host.py", path], cwd=root, stdin=pipe, stdout=pipe) as host:

        def answer():
            host.stdin.write(json.dumps(["search", '{"keywords": "x"}']).encode() + b"\n")
            host.stdin.flush()
            return host.stdout.readline().strip()

        assert answer() == b"refused"
        (found,) = [
            item for item in arrives(editor.client, path, "required")["diagnostics"] if item["code"] == "invalid"
        ]
        editor.texts[path] = path.read_text()
        assert editor.text_in(path, found["range"]) == "query"
        editor.save(editor.apply(editor.actions(path.as_uri(), found)['Add "keywords" as an alias of "query"']))
        eventually(lambda: answer() == b"found x")


def test_the_workspaces_files_are_never_run(spawn, path, root):
    for name in ("ast_grep_py.py", "pathspec.py", "models.py"):
        (root / name).write_text("open('was-run', 'w')")
    server = spawn(command=[sys.executable, "-P", "-m", "argrepair_server"], cwd=root)
    server.initialize()
    call(server, {})
    arrives(server, path, "required")
    assert not (root / "was-run").exists()
