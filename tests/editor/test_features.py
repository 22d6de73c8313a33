"""Lints, hover, completion, symbols, lenses and calls files, in the real process."""

import json

import pytest

from tests.support.editor import Editor
from tests.support.tools import INTEGER, WRITE, obj, tool

TOOLS = """// 😀 tools\r
[{name: "edit", description: "Edit 😀.", inputSchema: {type: "object", additionalProperties: false,\r
  properties: {/* 😀 */ path: {type: "string", description: "A file."},\r
    dryRun: {type: "boolean", description: "😀", default: "no"}},\r
  required: ["path"], /* é😀 */ $defs: {old: {}, /* kept */}}}]\r
"""


@pytest.fixture
def editor(server):
    return Editor(server, workspace={"codeLens": {"refreshSupport": True}})


@pytest.fixture
def path(root):
    return root / "a.tools.json5"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_lint_has_an_exact_range_and_its_fix_keeps_the_rest(server, path, encoding):
    editor = Editor(server, encoding)
    found = {item["code"]: item for item in editor.type(path, TOOLS)}
    assert {code: editor.text_in(path, item["range"]) for code, item in found.items()} == {
        "bad-default": '"no"',
        "unused-def": "old",
    }
    (action,) = editor.actions(path.as_uri(), found["unused-def"]).values()
    editor.apply(action)
    assert editor.texts[path] == TOOLS.replace(", /* é😀 */ $defs: {old: {}, /* kept */}", " /* é😀 */ ")


def test_unsaved_text_changes_only_the_editors_own_connection(spawn, path, root):
    path.write_text(json.dumps(tool(obj(n=INTEGER))))
    editor, agent = Editor(spawn("--shared")), spawn("--shared")
    agent.request("repair/subscribe")
    editor.type(path, json.dumps(tool(obj("m", m=INTEGER))))
    editor.type(root / "argrepair.json5", "{tools: {t: {aliases: {n: 'm'}}}}")
    assert editor.client.call("t", {"n": "1"})["arguments"] == {"m": 1}
    assert editor.client.call("t", {})["status"] == "unrepairable"
    assert agent.call("t", {"n": "1"})["arguments"] == {"n": 1}
    assert [row["status"] for row in agent.request("repair/stats")["counters"]] == [
        "repaired"
    ] and agent.unclaimed == []
    for closed in (path, root / "argrepair.json5"):
        editor.client.notify("textDocument/didClose", {"textDocument": {"uri": closed.as_uri()}})
    assert editor.client.call("t", {"n": "1"})["arguments"] == {"n": 1}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tools.json5", TOOLS.replace("inputSchema", '"x-repair": {aliases: {f: "path"}}, inputSchema')),
        (
            "argrepair.json5",
            "{tools: {write: {aliases: {a: 'path'}, disable: ['key-alias']}}, models: {'*': {tools: ['write']}}}",
        ),
        ("a.calls.jsonl", '{"name": "write", "arguments": {"file": "😀"}, "expect": {"status": "clean"}}\n'),
    ],
    ids=["tools", "settings", "calls"],
)
@pytest.mark.extended
def test_every_prefix_gets_an_answer(editor, root, state, name, text):
    (root / "tools.json").write_text(json.dumps(WRITE))
    path = root / name
    for end in range(len(text) + 1):
        for diagnostic in editor.type(path, text[:end]):
            editor.actions(path.as_uri(), diagnostic)
        for method, at in (("hover", end), ("completion", end), ("documentSymbol", None), ("codeLens", None)):
            editor.ask(method, path, at)
    assert not (state / "argrepair.log").exists()


def test_hover_has_the_spellings_and_the_keys_that_models_send(editor, path, root):
    path.write_bytes(TOOLS.encode())
    editor.type(path, TOOLS)
    editor.save(path)
    editor.client.call("edit", {"path": "a", "dryRum": True, "colour": 1})
    editor.type(root / "argrepair.json5", "{tools: {edit: {aliases: {preview: 'dryRun'}, disable: ['key-typo']}}}")
    said = editor.ask("hover", path, "dryRun")
    assert editor.text_in(path, said["range"]) == "dryRun"
    assert all(f"`{key}`" in said["contents"]["value"] for key in ("dry_run", "DryRun", "preview", "dryRum"))
    assert (
        "colour" not in said["contents"]["value"]
        and "`colour`" in editor.ask("hover", path, '"edit"')["contents"]["value"]
    )
    assert "`filepath`" in editor.ask("hover", path, "path: {")["contents"]["value"]
    assert "near miss" in editor.ask("hover", root / "argrepair.json5", "key-typo")["contents"]["value"]
    assert editor.ask("hover", path, "tools") is None


@pytest.mark.parametrize(
    ("name", "text", "has", "lacks"),
    [
        ("argrepair.json5", "{telemetry: true, |}", "tools", "telemetry"),
        ("argrepair.json5", '{tools: {"|', "write", "origin"),
        ("argrepair.json5", "{tools: {write: {disable: ['key-|']}}}", "key-alias", "truncated"),
        ("argrepair.json5", "{tools: {write: {aliases: {a: |", "content", "write"),
        ("argrepair.json5", "{models: {m: {posture: |}}}", "lenient", "posture"),
        ("b.tools.json", '[{"name": "a", |', "inputSchema", "name"),
        ("b.tools.json", '{"parameters": {"properties": {"type": {"type": "|"}}}}', "integer", "enum"),
        ("b.tools.json", '{"inputSchema": {"anyOf": [{"items": {"|', "enum", "name"),
        ("b.tools.json", '{"inputSchema": {"required": ["|"], "properties": {"a": {}}}}', "a", "type"),
        ("b.tools.json", '{"inputSchema": {"$defs": {"a": {}}, "items": {"$ref": |}}}', "#/$defs/a", "a"),
        ("b.tools.json", '{"x-repair": {"origin": |', "zod", "origin"),
        ("a.calls.jsonl", '{}\n{"name": "write", "arguments": {"path": "a", "|', "content", "path"),
    ],
)
def test_completion(editor, root, name, text, has, lacks):
    (root / "tools.json").write_text(json.dumps(WRITE))
    editor.type(root / "tools.json", json.dumps(WRITE))
    editor.type(root / name, text.replace("|", ""))
    items = {item["label"]: item for item in editor.ask("completion", root / name, text.index("|"))}
    assert has in items and lacks not in items
    assert items[has]["textEdit"]["newText"] in (has, f'"{has}"')


def test_symbols_and_lenses(editor, path):
    editor.type(path, TOOLS)
    editor.save(path)
    (symbol,) = editor.ask("documentSymbol", path)
    assert (symbol["name"], [child["name"] for child in symbol["children"]]) == ("edit", ["path", "dryRun"])
    for arguments in ({"path": "a"}, {"file": "a"}, {"file": "b"}, {}):
        editor.client.call("edit", arguments)
    editor.client.wait_for(lambda found: found.get("method") == "workspace/codeLens/refresh")
    (lens,) = editor.ask("codeLens", path)
    assert (lens["command"]["title"], editor.text_in(path, lens["range"])) == (
        "1 clean, 2 repaired, 1 refused",
        '"edit"',
    )


def test_each_line_of_a_calls_file_shows_what_comes_of_it(editor, root, path):
    calls = root / "a.calls.jsonl"
    lines = [
        '{"name": "edit", "arguments": {"path": "a"}}',
        "// a comment",
        '{"name": "edit", "arguments": "{file: \'a\'}", "expect": {"status": "repaired", "arguments": {"path": "b"}}}',
        '{"name": "edit", "arguments": {"path": "a", "n": 1}, "expect": {"status": "unrepairable"}}',
        '{"name": ',
    ]
    editor.type(path, TOOLS)
    found = editor.type(calls, "\r\n".join(lines))
    assert [(item["range"]["start"]["line"], item["severity"], item["message"][:47]) for item in found] == [
        (0, 3, "clean"),
        (2, 3, "repaired: relaxed-json, key-alias at /path"),
        (2, 1, "the arguments are not those expected, at path"),
        (3, 3, "unrepairable: unknown-key at /n"),
        (4, 1, "column 9: it ends where a JSON value should be"),
    ]
    assert "edit has no parameter n." in editor.ask("hover", calls, '"n": 1')["contents"]["value"]
    assert editor.client.request("repair/stats")["counters"] == []


def test_the_settings_are_linted_against_the_tools(editor, root, path):
    editor.type(path, TOOLS)
    (found,) = editor.type(root / "argrepair.json5", "{tools: {edit: {aliases: {f: 'nothing'}}, elsewhere: {}}}")
    assert (found["code"], editor.text_in(root / "argrepair.json5", found["range"])) == ("bad-entry", "'nothing'")


def test_a_tool_in_source_code_is_linted_until_it_changes(spawn):
    editor, agent, uri = spawn("--shared"), spawn("--shared"), "file:///project/tools.py"
    twins = obj(user_id=INTEGER, userId=INTEGER)
    agent.request(
        "repair/registerTools",
        {"tools": [tool(twins, location={"uri": uri}), tool(obj(a={"pattern": "("}), "bad", location={"uri": uri})]},
    )
    agent.finish()
    editor.initialize()
    found = editor.diagnostics(bool, uri)["diagnostics"]
    assert {item["code"] for item in found} == {"indistinct-properties", "invalid-pattern"}
    spawn("--shared").register(tool(obj(user_id=INTEGER), location={"uri": uri}))
    editor.diagnostics(lambda found: not found, uri)
