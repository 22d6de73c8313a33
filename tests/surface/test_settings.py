"""The released settings, `x-repair` keys and environment variables."""

import json
from importlib import resources

import jsonschema
import pytest

from argrepair_server import Repairer
from tests.support.tools import STRING, WRITE, array, obj, tool
from tests.surface.released import RELEASED

ENTRIES = RELEASED["settings"]["tools"]
# One more model, to disable every name there too.
MODELS = RELEASED["settings"]["models"] | {"d": {"disable": ENTRIES["zod"]["disable"]}}
SETTINGS = RELEASED["settings"] | {"models": MODELS}
SCHEMA = obj(command=STRING, data={}, steps=array(obj(note=STRING)))
ENVIRONMENT = RELEASED["environment"]


def test_the_settings_fit_the_shipped_schema():
    schema = json.loads(resources.files("argrepair_server").joinpath("settings.schema.json").read_text("utf-8"))
    assert [error.message for error in jsonschema.Draft202012Validator(schema).iter_errors(SETTINGS)] == []


def test_the_settings_load_without_complaint(spawn, root):
    (root / "argrepair.json5").write_text(json.dumps(SETTINGS))
    server = spawn()
    server.register(*(tool(SCHEMA, name) for name in ENTRIES))
    # Wrong settings give way to the defaults, which have no allowlist.
    assert [item["name"] for item in server.request("repair/listTools", {"model": "a"})["tools"]] == ["zod"]
    assert (server.finish(), server.process.stderr.read()) == (0, b"")


def test_each_entry_is_taken_as_x_repair(server):
    tools = [tool(SCHEMA, name, **entry) for name, entry in ENTRIES.items()]
    answer = server.request("repair/registerTools", {"tools": tools})
    assert (answer["registered"], answer["rejected"]) == ([*ENTRIES], [])


@pytest.mark.parametrize("value", ENVIRONMENT["disable"]["values"])
def test_the_variable_that_turns_repairs_off(monkeypatch, value):
    assert Repairer(WRITE).repair("write", "{path: 'a'}").status == "repaired"
    monkeypatch.setenv(ENVIRONMENT["disable"]["name"], value)
    assert Repairer(WRITE).repair("write", "{path: 'a'}").status == "unrepairable"


def test_the_variable_that_names_the_state_folder(monkeypatch, spawn, root):
    monkeypatch.setenv(ENVIRONMENT["state_folder"], str(root / "chosen"))
    server = spawn()
    server.call("write", {"path": "a"}, tool=WRITE)
    server.finish()
    assert list((root / "chosen" / "counters").iterdir())
