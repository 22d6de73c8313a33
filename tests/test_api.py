import pytest

import argrepair_server
from argrepair_server import Repairer, ToolError
from tests.support.tools import STRING, WRITE, tool


def test_the_public_names():
    names = ["Problem", "Repair", "Repairer", "ReplyCall", "ReplyResult", "Result", "ToolError", "__version__"]
    assert sorted(argrepair_server.__all__) == names
    assert all(getattr(argrepair_server, name) for name in argrepair_server.__all__)


@pytest.mark.parametrize("arguments", ["{file: 'a'}", {"path": "a"}, {"mode": 1}])
def test_the_api_and_the_server_agree(server, arguments):
    assert Repairer([WRITE]).repair("write", arguments).to_dict() == server.call("write", arguments, tool=WRITE)


def test_a_definition_is_copied():
    definition = tool({"properties": {"path": dict(STRING)}})
    repairer = Repairer(definition)
    definition["inputSchema"]["properties"]["path"]["type"] = "integer"
    assert repairer.repair("t", {"path": 1}).arguments == {"path": "1"}


def test_bad_use_is_named():
    with pytest.raises(ToolError, match=r"^a: .*; b: "):
        Repairer([tool(STRING, "a"), WRITE, tool(STRING, "b")])
    with pytest.raises(ValueError, match="posture must be one of"):
        Repairer(WRITE).repair("write", {}, posture="loose")


def test_the_environment_forces_off(monkeypatch):
    monkeypatch.setenv("ARGREPAIR_DISABLE", "true")
    assert Repairer(WRITE).repair("write", {"file": "a"}, posture="lenient").status == "unrepairable"
