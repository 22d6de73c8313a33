import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from argrepair_server.core.syntax.outline import outline
from argrepair_server.workspace.files.document import read_document
from argrepair_server.workspace.files.tool_file import read_tool_file
from tests.core.syntax.test_reader import json_values
from tests.support.client import eventually
from tests.support.tools import BOOLEAN, INTEGER, STRING, WRITE, array, obj, tool

SCHEMA = {
    **obj(
        path=STRING,
        dryRun=BOOLEAN,
        edits=array({"$ref": "#/$defs/edit"}),
        env={"additionalProperties": obj(on=BOOLEAN)},
    ),
    "$defs": {"edit": {"anyOf": [obj(oldText=STRING), {"type": "null"}]}},
}
FORMATS = [
    tool(SCHEMA),
    {"tools": [{"type": "function", "function": {"name": "t", "parameters": SCHEMA}}]},
    [WRITE, {"functionDeclarations": [{"name": "t", "parametersJsonSchema": SCHEMA}]}],
    {"toolConfig": {"tools": [{"toolSpec": {"name": "t", "inputSchema": {"json": SCHEMA}}}]}},
]
PLACES = {
    "": "t",
    "/colour": "t",
    "/path": "path",
    "/file": "path",
    "/dryRum": "dryRun",
    "/edits/*": "edits",
    "/edits/*/oldText": "oldText",
    "/edits/*/colour": "edits",
    "/env/*/on": "on",
}


def names(server):
    return sorted(item.get("name") for item in server.request("repair/listTools")["tools"])


@given(json_values, st.sampled_from([None, 1]))
def test_every_value_is_placed(value, indent):
    text = "// [\n" + json.dumps(value, indent=indent) + " /* } */"

    def check(spot, item):
        assert json.loads(text[slice(*spot.value)]) == item
        children = item.items() if isinstance(item, dict) else enumerate(item) if isinstance(item, list) else ()
        for key, child in children:
            check(spot.children[key], child)

    check(outline(text), value)


def test_a_file_may_use_all_of_json5s_strings():
    assert read_document(r'"\0\ud83d\ude00"') == "\0😀"
    assert read_document("""['a\\\nb', "\\x41\\0", "it\\'s 'x'", 'a\tb']""") == ["ab", "A\0", "it's 'x'", "a\tb"]


@pytest.mark.parametrize("written", FORMATS)
def test_a_refusal_is_placed_at_the_property_that_it_concerns(tmp_path, written):
    text = json.dumps(written, indent=1)
    found = read_tool_file(tmp_path, text.encode(), {}).tools["t"]
    assert {path: json.loads(text[slice(*found.span(path))]) for path in PLACES} == PLACES


@pytest.mark.parametrize(("encoding", "column"), [("utf-16", 33), ("utf-8", 37), ("utf-32", 32)])
@pytest.mark.parametrize("saved_as", ["utf-8-sig", "utf-16"])
def test_a_column_counts_the_editors_units(server, root, encoding, column, saved_as):
    text = "// one\r\n{name: 't', inputSchema: {\r\n"
    text += "title: '😀\u2028', type: 'object', properties: {n: {type: 'integer'}}}}"
    (root / "a.tools.json5").write_bytes(text.encode(saved_as))
    server.initialize(capabilities={"general": {"positionEncodings": [encoding]}})
    server.call("t", {"n": "x"})
    (diagnostic,) = server.diagnostics(bool, (root / "a.tools.json5").as_uri())["diagnostics"]
    start = column + len("erties: {") + 1
    assert diagnostic["range"] == {"start": {"line": 2, "character": start}, "end": {"line": 2, "character": start + 1}}


def test_files_are_followed_as_they_come_change_break_and_go(server, root):
    path = root / "deep" / "er" / "tools.json"
    server.initialize()
    assert names(server) == []
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps([WRITE, tool(obj(n=INTEGER))]))
    eventually(lambda: names(server) == ["t", "write"])
    server.call("t", {"n": "x"})
    server.call("write", {})
    server.diagnostics(lambda found: len(found) == 2, path.as_uri())

    path.write_text("\n" + json.dumps([WRITE, tool(obj(n=STRING))]))
    server.diagnostics(
        lambda found: [(d["data"]["tool"], d["range"]["start"]["line"]) for d in found if "data" in d] == [("write", 1)]
    )
    assert server.call("t", {"n": "x"})["status"] == "clean"

    path.write_text('[\n{"name": "t" "inputSchema": {}}]')
    broken = server.diagnostics(lambda found: found and "comma" in found[0]["message"])["diagnostics"][0]
    assert (broken["code"], broken["range"]["start"]) == ("bad-tool-file", {"line": 1, "character": 13})
    assert names(server) == ["t", "write"]

    path.write_text(json.dumps([tool(obj(n={"type": "strin"})), tool(obj(), "new")]))
    server.diagnostics(lambda found: [item["code"] for item in found] == ["invalid-schema"])
    assert names(server) == ["new", "t"] and server.call("t", {"n": 1})["arguments"] == {"n": "1"}

    path.unlink()
    eventually(lambda: names(server) == [])


def test_of_two_tools_of_one_name_the_nearer_stands_and_the_other_is_reported(server, root):
    (root / "a").mkdir()
    (root / "a" / "tools.json").write_text(json.dumps(tool(obj(n=STRING))))
    (root / "tools.json").write_text(json.dumps(tool(obj(n=INTEGER))))
    server.initialize()
    assert server.call("t", {"n": "1"})["arguments"] == {"n": 1}
    (diagnostic,) = server.diagnostics(bool, (root / "a" / "tools.json").as_uri())["diagnostics"]
    assert diagnostic["code"] == "duplicate-tool" and "tools.json, line 1" in diagnostic["message"]


def test_a_client_that_registers_sees_its_own_tools_alone(server, root):
    (root / "tools.json").write_text(json.dumps(WRITE))
    assert names(server) == ["write"]
    server.register()
    assert names(server) == []


def test_tool_files_follow_the_settings(server, root):
    (root / "tools.json").write_text(json.dumps(WRITE))
    (root / "api.json").write_text(json.dumps(tool(obj())))
    assert names(server) == ["write"]
    (root / "argrepair.json5").write_text("{toolFiles: ['api.json']}")
    eventually(lambda: names(server) == ["t"])


@pytest.mark.parametrize("flags", [(), ("--shared",)])
def test_only_the_top_of_an_unmarked_folder_is_searched(spawn, open_folder, flags):
    (open_folder / "a").mkdir()
    (open_folder / "a" / "tools.json").write_text(json.dumps(tool(obj())))
    (open_folder / "tools.json").write_text(json.dumps(WRITE))
    assert names(spawn(*flags, cwd=open_folder)) == ["write"]
    assert names(spawn(*flags, "--root", str(open_folder), cwd="/")) == ["t", "write"]


def test_an_editor_that_came_through_a_link_gets_its_own_uris(server, root, open_folder):
    (root / "tools.json").write_text("[")
    (open_folder / "link").symlink_to(root)
    server.initialize(rootUri=(open_folder / "link").as_uri())
    assert server.diagnostics(bool)["uri"] == (open_folder / "link" / "tools.json").as_uri()
