"""From a running agent's refusal, through the editor, back to that agent."""

import json
import subprocess
import sys

import pytest

from tests.mcp.test_real_servers import PYTHON_SERVER
from tests.support.client import Client, eventually
from tests.support.editor import Editor
from tests.support.tools import INTEGER, STRING, array, obj, tool

BASH = tool(
    obj("command", closed=True, timeout=INTEGER, command=STRING, steps=array(obj(closed=True, n=INTEGER))), "bash"
)
ALIAS = 'Add "script" as an alias of "command" in "bash"'
GENERATED = 'Mark "bash" as generated, so that unknown keys pass'


@pytest.fixture
def editor(spawn):
    return Editor(spawn("--shared"))


def offered(editor, code, uri=None):
    published = editor.client.diagnostics(lambda found: any(item["code"] == code for item in found), uri)
    return editor.actions(published["uri"], next(item for item in published["diagnostics"] if item["code"] == code))


def test_the_alias_fix_creates_the_settings_and_counts_once_saved(editor, spawn, root):
    agent = spawn("--shared")
    agent.register(BASH)
    agent.call("bash", {"script": "ls"})
    actions = offered(editor, "unknown-key")
    assert next(iter(actions)) == ALIAS and GENERATED in actions
    settings = editor.apply(actions[ALIAS])
    assert agent.call("bash", {"script": "ls"})["status"] == "unrepairable"
    editor.save(settings)
    assert agent.call("bash", {"script": "ls"})["arguments"] == {"command": "ls"}
    editor.client.diagnostics(lambda found: not found)


def test_a_fix_keeps_the_settings_comments_and_layout(editor, root):
    text = "// Ours 😀\r\n{\r\n\ttools: {\r\n\t\tbash: {disable: []}, // keep\r\n\t},\r\n}\r\n"
    editor.type(root / "argrepair.json5", text)
    editor.save(root / "argrepair.json5")
    editor.client.call("bash", {"command": "ls", "x": 1}, tool=BASH)
    settings = editor.apply(offered(editor, "unknown-key")[GENERATED])
    assert editor.texts[settings] == text.replace("[]", '[], origin: "generated"')
    editor.type(settings, "{tools: ")
    editor.client.call("bash", {"command": "ls", "x": 1}, tool=BASH)
    assert editor.actions(settings.as_uri(), editor.type(settings, "{tools: {")[-1]) == {}


def test_in_a_tool_file_the_key_can_become_a_property(editor, spawn, root):
    path = root / "tools.json"
    editor.type(path, json.dumps(BASH, indent=2))
    editor.save(path)
    agent, call = spawn("--shared"), {"command": "ls", "steps": [{"retries": 2}]}
    agent.call("bash", call)
    editor.save(editor.apply(offered(editor, "unknown-key", path.as_uri())['Add "retries" as a property of "bash"']))
    assert agent.call("bash", call)["status"] == "clean"
    assert editor.texts[path] == json.dumps(json.loads(editor.texts[path]), indent=2)


AGENT = '''
import json, sys
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from argrepair_client.langchain import RepairMiddleware

def bash(command: str) -> str:
    """Run a command."""
    return f"ran {command}"

class Scripted(GenericFakeChatModel):
    def bind_tools(self, *_, **__):
        return self

def replies():
    while True:
        yield AIMessage("", tool_calls=[{"name": "bash", "args": {"script": "ls"}, "id": "c"}])
        yield AIMessage("done")

agent = create_agent(Scripted(messages=replies()), [bash], middleware=[RepairMiddleware()])
for _ in sys.stdin:
    print(json.dumps(agent.invoke({"messages": ["go"]})["messages"][2].content), flush=True)
'''


@pytest.mark.extended
def test_a_langchain_agent_in_a_subfolder_and_a_proxy_in_a_bare_environment(editor, root, state):
    source = root / "app" / "agent.py"
    source.parent.mkdir()
    source.write_text(AGENT)
    bare = {"ARGREPAIR_STATE_DIR": str(state)}
    proxy = Client(["mcp", "--root", str(root), "--", *PYTHON_SERVER], lines=True, cwd="/", env=bare)
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, source], cwd=source.parent, stdin=pipe, stdout=pipe, text=True) as agent:

        def agents_turn():
            print(file=agent.stdin, flush=True)
            return json.loads(agent.stdout.readline())

        assert "command: Field required" in agents_turn()
        published = editor.client.diagnostics(bool, source.as_uri())
        (diagnostic,) = published["diagnostics"]
        assert AGENT.splitlines()[diagnostic["range"]["start"]["line"]].startswith("def bash")
        assert "Models sent script instead." in diagnostic["message"]
        settings = editor.apply(editor.actions(source.as_uri(), diagnostic)['Add "script" as an alias of "command"'])
        editor.save(settings)
        assert agents_turn().startswith("ran ls")
    try:
        proxy.request(
            "initialize",
            {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}},
        )
        proxy.notify("notifications/initialized")
        call = {"name": "delete_file", "arguments": {"target": "a"}}
        assert proxy.request("tools/call", call)["isError"]
        fixes = offered(editor, "invalid", settings.as_uri())
        (alias,) = (fix for title, fix in fixes.items() if title.startswith('Add "target" as an alias of "path" in'))
        editor.save(editor.apply(alias))
        eventually(lambda: proxy.request("tools/call", call)["content"][0]["text"] == "deleted a 0")
    finally:
        proxy.kill()


def test_a_snapshot_gets_only_fixes_that_reach_its_own_server(editor, spawn, root):
    agent, call = spawn("--shared"), {"name": "bash", "arguments": {"command": "ls", "colour": 1}}
    for server in "ab":
        snapshot = {"x-repair": {"server": server}, "tools": [BASH]}
        editor.type(root / f"{server}.tools.json", json.dumps(snapshot))
        editor.save(root / f"{server}.tools.json")
        agent.request("repair/registerTools", {"tools": snapshot})
    agent.request("repair/mcpCall", {**call, "server": "b", "answer": {}})
    (action,) = offered(editor, "passed-key", (root / "b.tools.json").as_uri()).values()
    editor.save(editor.apply(action))
    answers = [agent.request("repair/mcpCall", {**call, "server": name}) for name in "aabb"]
    assert ["refusal" in answer for answer in answers] == [True, False, True, True]


@pytest.mark.parametrize(
    ("call", "title"),
    [
        ({"files": ["a"]}, 'Add "files" as an alias of "paths" in "send"'),
        ({"paths": ["a"], "body": {"a": 1, "b": 2}}, 'Turn JSON sent for "body" into its text in "send"'),
    ],
)
def test_the_advised_setting_is_a_quick_fix_that_mends_the_call(editor, spawn, call, title):
    agent = spawn("--shared")
    agent.register(tool(obj("paths", paths=array(STRING), body=STRING), "send"))
    assert agent.call("send", call)["status"] == "unrepairable"
    editor.save(editor.apply(offered(editor, "invalid")[title]))
    assert agent.call("send", call)["status"] == "repaired"
