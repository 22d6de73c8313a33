"""Editors that are newer than the server, and editors that can do less."""

import json

from tests.support.editor import Editor
from tests.support.tools import STRING, obj, tool

BASH = tool(obj("command", closed=True, command=STRING), "bash")
ALIAS = 'Add "script" as an alias of "command" in "bash"'
LITERALS = {"codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}}}


def refusal(server):
    server.call("bash", {"script": "ls"}, tool=BASH)
    published = server.diagnostics(bool)
    return published["uri"], published["diagnostics"][-1]


def test_values_from_a_later_lsp_are_passed_over(server, root, state):
    later = {
        "publishDiagnostics": {"tagSupport": {"valueSet": [1, 99]}},
        "hover": {"contentFormat": ["html", "markdown"]},
        "completion": {"completionItemKind": {"valueSet": [99]}},
    }
    editor = Editor(server, textDocument=later)
    uri, diagnostic = refusal(server)
    context = {
        "diagnostics": [{**diagnostic, "tags": [99], "severity": 9}],
        "triggerKind": 9,
        "only": ["x", "quickfix"],
    }
    place = {"textDocument": {"uri": uri}, "range": diagnostic["range"]}
    assert server.request("textDocument/codeAction", {**place, "context": context})[0]["title"] == ALIAS
    server.notify("$/setTrace", {"value": "compact"})
    editor.type(root / "argrepair.json5", "{telemetry: true, }")
    place = {"textDocument": {"uri": uri}, "position": {"line": 0, "character": 18}}
    items = server.request("textDocument/completion", {**place, "context": {"triggerKind": 9}})
    assert "tools" in [item["label"] for item in items] and not any("kind" in item for item in items)
    assert editor.ask("hover", root / "argrepair.json5", "telemetry")["contents"]["kind"] == "markdown"
    assert not (state / "argrepair.log").exists()


def test_plain_hovers_and_flat_symbols(server, root):
    editor = Editor(server, textDocument={"hover": {"contentFormat": ["plaintext"]}, "documentSymbol": {}})
    tools, calls, settings = root / "tools.json", root / "a.calls.jsonl", root / "argrepair.json5"
    editor.type(tools, json.dumps(BASH))
    editor.type(calls, '{"name": "bash", "arguments": {"cmd": "ls"}}')
    editor.type(settings, "{tools: {bash: {disable: ['key-typo']}}}")
    for path, at, start in (
        (tools, '"command": {', "command\n\nRepaired from Command, cmd"),
        (calls, "cmd", 'repaired\n\n{"command": "ls"}\n\n- key-alias'),
        (settings, "key-typo", "key-typo\n\n"),
    ):
        said = editor.ask("hover", path, at)["contents"]
        assert said["kind"] == "plaintext" and said["value"].startswith(start) and "`" not in said["value"]
    symbols = editor.ask("documentSymbol", settings)
    assert [(item["name"], item.get("containerName"), item["kind"]) for item in symbols] == [
        ("tools", None, 7),
        ("bash", "tools", 7),
    ]
    assert symbols[0]["location"]["uri"] == settings.as_uri()


def test_an_editor_that_takes_only_commands(server, root):
    declared = {"textDocument": {"codeAction": {}}, "workspace": {"applyEdit": True}}
    offered = server.initialize(capabilities=declared)["capabilities"]
    assert offered["codeActionProvider"] is True
    uri, diagnostic = refusal(server)
    params = {"textDocument": {"uri": uri}, "range": diagnostic["range"], "context": {"diagnostics": [diagnostic]}}
    command = server.request("textDocument/codeAction", params)[0]
    assert command.pop("title") == ALIAS and offered["executeCommandProvider"]["commands"] == [command["command"]]
    server.request("workspace/executeCommand", command)
    edit = server.pushed("workspace/applyEdit")["edit"]
    assert list(edit) == ["changes"] and 'script: "command"' in edit["changes"][uri][0]["newText"]
    assert (root / "argrepair.json5").read_text() == ""
    assert server.ask("workspace/executeCommand", command)["error"]["code"] == -32602


def test_an_editor_that_cannot_create_a_file(server, root):
    editor = Editor(
        server, textDocument=LITERALS, workspace={"applyEdit": True, "workspaceEdit": {"documentChanges": True}}
    )
    uri, diagnostic = refusal(server)
    action = editor.actions(uri, diagnostic)[ALIAS]
    assert "edit" not in action and action["command"]["command"] == "argrepair.applyFix"
    editor.type(root / "argrepair.json5", "{}")
    assert list(editor.actions(uri, diagnostic)[ALIAS]["edit"]) == ["changes"]


def test_an_editor_that_can_do_all_is_declared_no_command(server):
    workspace = {"applyEdit": True, "workspaceEdit": {"documentChanges": True, "resourceOperations": ["create"]}}
    offered = server.initialize(capabilities={"textDocument": LITERALS, "workspace": workspace})["capabilities"]
    assert not offered.get("executeCommandProvider", {}).get("commands")
