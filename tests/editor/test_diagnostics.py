"""The real process, as an editor sees it."""

import pytest

from tests.support.tools import STRING, WRITE, obj, tool

RANGE = {"start": {"line": 3, "character": 0}, "end": {"line": 3, "character": 9}}
SOURCE = "file:///project/tools.py"


def codes(diagnostics):
    return sorted(item["code"] for item in diagnostics)


def test_an_alias_refusal_and_a_strict_key_refusal_arrive_as_diagnostics(server, root):
    assert server.initialize()["serverInfo"]["name"] == "argrepair"
    server.request("repair/subscribe")
    server.register(WRITE)
    server.call("write", {"path": "a", "filepath": "b"}, model="m1")
    server.call("write", {"path": "a", "mode": "x"})
    published = server.diagnostics(lambda found: codes(found) == ["ambiguous-alias", "unknown-key"])
    assert published["uri"] == (root / "argrepair.json5").as_uri()
    assert published["diagnostics"][1]["message"].startswith("write: The key /mode is not a parameter")
    alias, strict = server.pushed("repair/didRefuse"), server.pushed("repair/didRefuse")
    assert (alias["tool"], alias["model"], alias["problems"][0]["path"]) == ("write", "m1", "/filepath")
    assert (strict["model"], strict["problems"][0]["code"]) == (None, "unknown-key")


def test_repeats_merge_and_a_later_editor_gets_them(server):
    server.register({**WRITE, "x-repair": {"location": {"uri": SOURCE, "range": RANGE}}})
    for model in ("m1", "m2", "m1"):
        server.call("write", {"path": "a", "mode": "x"}, model=model)
    server.initialize()
    (diagnostic,) = server.diagnostics(bool, SOURCE)["diagnostics"]
    assert (diagnostic["range"], diagnostic["severity"]) == (RANGE, 1)
    assert diagnostic["message"].endswith("(3 calls refused, from m2, m1)")


def test_a_diagnostic_follows_its_tool_and_goes_when_the_tool_changes(server):
    server.initialize()
    server.register({**WRITE, "x-repair": {"location": {"uri": SOURCE}}})
    server.call("write", {})
    server.diagnostics(bool)
    server.register({**WRITE, "x-repair": {"location": {"uri": SOURCE, "range": RANGE}}})
    server.diagnostics(lambda found: [item["range"] for item in found] == [RANGE])
    server.register(tool(obj(), "write", location={"uri": SOURCE}))
    assert server.diagnostics(lambda found: not found)["uri"] == SOURCE


def test_a_passed_key_is_a_warning_and_no_refusal(server):
    server.initialize()
    server.request("repair/subscribe")
    assert server.call("t", {"path": "a", "colour": 1}, tool=tool(obj(path=STRING)))["status"] == "clean"
    (diagnostic,) = server.diagnostics(bool)["diagnostics"]
    assert (diagnostic["code"], diagnostic["severity"]) == ("passed-key", 2)
    assert not any(b"didRefuse" in body for body in server.bodies)


def test_nothing_is_pushed_to_a_client_that_did_not_ask(server):
    server.call("write", {}, tool=WRITE)
    server.request("repair/info")
    assert server.finish() == 0 and len(server.bodies) == 2


def test_the_root_is_found_from_the_editors_folder(spawn, root, tmp_path_factory):
    (root / "a b").mkdir()
    editor = spawn(cwd=tmp_path_factory.mktemp("elsewhere"))
    editor.initialize(workspaceFolders=[{"uri": (root / "a b").as_uri(), "name": "a"}])
    editor.call("nothing", {})
    assert editor.diagnostics(bool)["uri"] == (root / "argrepair.json5").as_uri()


@pytest.mark.parametrize(("shuts_down", "status"), [(True, 0), (False, 1)])
def test_lifecycle(server, shuts_down, status):
    server.initialize()
    assert server.ask("initialize", {"processId": None, "capabilities": {}})["error"]["code"] == -32600
    position = {"textDocument": {"uri": SOURCE}, "position": RANGE["start"]}
    assert server.ask("textDocument/definition", position)["error"]["code"] == -32601
    server.notify("$/cancelRequest", {"id": 99})
    server.notify("textDocument/didOpen", {"textDocument": 5})
    if shuts_down:
        assert server.request("shutdown") is None
        assert server.ask("textDocument/definition", position)["error"]["code"] == -32600
    server.notify("exit")
    assert (server.process.wait(60), server.process.stderr.read()) == (status, b"")
