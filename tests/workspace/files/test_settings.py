import json
from pathlib import Path

import jsonschema
import pytest

from argrepair_server.core.cascade.order import MAY_BE_DISABLED
from argrepair_server.core.policy.posture import Posture
from argrepair_server.workspace.files.settings import SCHEMA_FILE, Settings, read_settings
from argrepair_server.workspace.files.source import FileError
from tests.support.client import eventually, run
from tests.support.tools import STRING, WRITE, obj, tool

BASH = tool(obj("command", closed=True, command=STRING), "bash")
SETTINGS = """// Ours, and so on...
{
  tools: {
    bash: {origin: 'zod', aliases: {script: "command"},},
  },
  models: {
    "ollama/*": {posture: "lenient", tools: ["bash"]},
    "openai/*": {unknownKeys: "refuse", disable: ["key-alias"]},
    "google/*": {posture: "off"},
  },
}
"""


def read(text):
    return read_settings(Path("s"), text.encode())


def code(result):
    return result["problems"][0]["code"] if result["problems"] else result["status"]


def test_the_shipped_schema_is_valid_and_knows_every_rule():
    schema = json.loads(SCHEMA_FILE.read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    assert tuple(schema["$defs"]["disable"]["items"]["enum"]) == MAY_BE_DISABLED, "run tests.docs.rule_reference"
    assert tuple(schema["properties"]["toolFiles"]["default"]) == Settings().tool_files


@pytest.mark.parametrize(
    ("model", "posture"),
    [("a/b", "off"), ("a/bc", "minimal"), ("a/x", "lenient"), ("m[1m]", "minimal"), ("m1", "off"), (None, "off")],
)
def test_an_exact_id_wins_then_the_longest_glob(model, posture):
    postures = {"*": "off", "a/*": "lenient", "a/b*": "minimal", "a/b": "off", "?[1m]": "minimal"}
    models = read(json.dumps({"models": {key: {"posture": value} for key, value in postures.items()}})).models
    assert str(models.profile(model).posture) == posture
    assert models.profile(model, Posture.STANDARD).posture == Posture.STANDARD
    assert models.profile(model, Posture.STANDARD, disabled=True).posture == Posture.OFF


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{\n  telemetri: false}", "line 2, column 3: telemetri is not a setting; did you mean telemetry?"),
        ('{telemetry: "no"}', "line 1, column 13: telemetry must be true or false"),
        ('{models: {m: {posture: "lax"}}}', 'column 24: models.m.posture must be one of "off", "minimal"'),
        ('{tools: {t: {disable: ["key-aliases"]}}}', "column 24: tools.t.disable[0] must be a rule .* mean key-alias"),
        ('{tools: {t: {fields: {"a[0]": "unescape"}}}}', "column 23: .* must be a path such as steps"),
        ('{toolFiles: ["../x.json"]}', "toolFiles[0] must be a glob for files inside the root"),
        ('{toolFiles: ["/x.json"]}', "toolFiles[0] must be a glob for files inside the root"),
        ('{toolFiles: ["a/*.{json,json5}"]}', "toolFiles[0] must be a glob"),
        ('{toolFiles: ["a/"]}', "toolFiles[0] must be a glob"),
        ("{version: 2}", "version must be 1: .* needs an upgrade"),
        ("{telemetry: true, telemetry: false}", "column 19: .* two different values"),
        ("[]", "the settings must be an object"),
        ("{tools: {", "column 10: it ends where"),
    ],
)
def test_a_wrong_setting_is_reported_with_its_place(text, message):
    with pytest.raises(FileError, match=message.replace("[", r"\[").replace("?", r"\?")):
        read(text)


@pytest.mark.parametrize("text", ["", " \n", "// nothing yet", "{}", "{version: 1, $schema: 'x', providers: ['mcp']}"])
def test_settings_that_say_nothing(text):
    assert (read(text).tools, read(text).telemetry) == ({}, True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_settings_apply_however_they_are_saved(spawn, root, encoding):
    (root / "argrepair.json5").write_bytes(SETTINGS.replace("\n", "\r\n").encode(encoding))
    server = spawn()
    server.register({**BASH, "x-repair": {"origin": "authored", "aliases": {"line": "command"}}}, WRITE)
    assert server.call("bash", {"script": "ls", "x": ""})["arguments"] == {"command": "ls", "x": ""}
    assert server.call("bash", {"line": "ls"})["arguments"] == {"command": "ls"}
    assert code(server.call("bash", {"where": "ls"}, model="ollama/q")) == "repaired"
    assert code(server.call("bash", {"where": "ls"}, model="ollama/q", posture="standard")) == "invalid"
    assert code(server.call("bash", {"command": "ls", "x": 1}, model="openai/g")) == "unknown-key"
    assert code(server.call("write", {"file": "a"}, model="openai/g")) == "unknown-key"
    assert code(server.call("write", "{path: 'a'}", model="google/g")) == "unparseable"
    outside = server.call("Write", {"path": "a"}, model="ollama/q")
    assert code(outside) == "tool-not-allowed" and "Tools: bash." in outside["error"]
    assert [item["name"] for item in server.request("repair/listTools", {"model": "ollama/q"})["tools"]] == ["bash"]
    assert len(server.request("repair/listTools")["tools"]) == 2


def test_a_change_reaches_running_clients_and_wrong_settings_leave_the_last_good(server, root):
    path = root / "argrepair.json5"
    server.initialize()
    server.register(BASH)
    assert code(server.call("bash", {"script": "ls"})) == "unknown-key"
    server.diagnostics(bool)
    path.write_text(SETTINGS)
    server.diagnostics(lambda found: not found)
    assert (
        code(server.call("bash", {"script": "ls"}))
        == code(server.call("bash", {"script": "ls"}, tool=BASH))
        == "repaired"
    )
    path.write_text(SETTINGS.replace("origin", "orgin"))
    (diagnostic,) = server.diagnostics(bool, path.as_uri())["diagnostics"]
    assert (diagnostic["code"], diagnostic["range"]["start"]) == ("bad-settings", {"line": 3, "character": 11})
    assert code(server.call("bash", {"script": "ls"})) == "repaired"
    path.unlink()
    eventually(lambda: code(server.call("bash", {"script": "ls"})) == "unknown-key")


def test_a_refusal_by_the_allowlist_goes_with_the_allowlist(spawn, root):
    (root / "argrepair.json5").write_text("{models: {'*': {tools: []}}}")
    server = spawn()
    server.initialize()
    assert code(server.call("write", {"path": "a"}, tool=WRITE)) == "tool-not-allowed"
    server.diagnostics(bool)
    (root / "argrepair.json5").write_text("{}")
    server.diagnostics(lambda found: not found)


def test_settings_that_were_never_good_stop_no_repair_and_count_nothing(spawn, root, state):
    (root / "argrepair.json5").write_text("{telemetry: false,, }")
    server = spawn()
    assert code(server.call("write", {"file": "a"}, tool=WRITE)) == "repaired"
    assert server.finish() == 0 and b"line 1, column 19" in server.process.stderr.read()
    assert list(state.iterdir()) == []


def test_commands_use_the_workspaces_settings_and_tool_files(root):
    (root / "argrepair.json5").write_text(SETTINGS)
    (root / "src").mkdir()
    (root / "src" / "tools.json").write_text(json.dumps(BASH))
    assert json.loads(run("repair", "bash", '{"script": "ls"}', cwd=root / "src").stdout) == {"command": "ls"}
    assert run("repair", "--model", "google/g", "bash", '{"script": "ls"}', cwd=root).returncode == 1
    call = '{"name": "bash", "arguments": {"script": "ls"}}'
    assert json.loads(run("replay", "--json", "--root", root, "-", stdin=call).stdout)["repaired"] == 1
    (root / "argrepair.json5").write_text("{tool: {}}")
    done = run("repair", "bash", "{}", cwd=root)
    assert done.returncode == 2 and "did you mean tools?" in done.stderr
