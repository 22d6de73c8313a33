"""Names and globs in the settings that match nothing."""

import pytest

from argrepair_server.core.lint.run import LINTS
from argrepair_server.workspace.files.settings import TOOL_FILES, settings_schema
from tests.support.tools import STRING, WRITE, obj, tool

NEAR = {
    "tool": ({"tools": {"raed_file": {}}}, "read_file"),
    "spelling": ({"tools": {"readFile": {}}}, "read_file"),
    "a-servers-tool": ({"tools": {"serach": {}}}, "search"),
    "label": ({"tools": {"github/serach": {}}}, "github/search"),
    "server": ({"tools": {"githb/search": {}}}, "github/search"),
    "not-in-the-snapshot": ({"tools": {"github/search_all": {}}}, "github/search"),
    "far-from-the-snapshots": ({"tools": {"github/merge": {}}}, None),
    "under-another-server": ({"tools": {"files/read_fiel": {}}}, "files/read_file"),
    "glob-as-a-tool": ({"tools": {"github/*": {}}}, None),
    "allowlist": ({"models": {"m": {"tools": ["search", "read_fil"]}}}, "read_file"),
    "label-in-an-allowlist": ({"models": {"m": {"tools": ["github/search"]}}}, "search"),
    "origin": ({"tools": {"bash": {"origin": "genrated"}}}, "generated"),
    "short-origin": ({"tools": {"bash": {"origin": "zdo"}}}, "zod"),
    "tool-files": ({"toolFiles": ["**/tools.json", "specs/*.jsno"]}, "specs/*.json"),
    "tool-file": ({"toolFiles": ["spec/git.tools.json"]}, "specs/git.tools.json"),
    "no-such-files": ({"toolFiles": ["**/*.yaml"]}, None),
    "ignored-tool": ({"ignoreLints": {"read_flie": []}}, "read_file"),
    "ignored-glob": ({"ignoreLints": {"gihtub/*": []}}, "github/*"),
    "ignored-lint": ({"ignoreLints": {"*": ["open-objects"]}}, "open-object"),
}
QUIET = {
    "right": {"tools": {"read_file": {"origin": "Zod"}, "search": {}, "github/search": {}}},
    "an-agents-own": {"tools": {"bash": {}, "jira/search": {}}, "models": {"m/*": {"tools": ["bash"]}}},
    "another-verb-or-version": {"tools": {"lead_file": {}, "read_file2": {}}},
    "both-are-named": {"tools": {"read_file": {}, "read_files": {}}},
    "authored": {"tools": {"a": {"origin": "authored"}, "b": {"origin": "typebox"}}},
    "the-default-globs": {"toolFiles": TOOL_FILES},
    "ignored": {"tools": {"read_files": {"origin": "zod4"}}, "ignoreLints": {"read_files": ["unknown-name"]}},
}


@pytest.fixture
def warnings(check):
    check.write("tools.json", tool(obj("path", path=STRING), "read_file"))
    check.write("specs/git.tools.json", {"x-repair": {"server": "github"}, "tools": [tool(obj(), "search")]})

    def of(settings):
        check.write("argrepair.json5", settings)
        found = check.findings("--no-hints")
        assert all((item["code"], item["severity"]) == ("unknown-name", "warning") for item in found)
        return found

    return of


@pytest.mark.parametrize(("settings", "near"), NEAR.values(), ids=NEAR)
def test_a_warning_has_the_near_name(warnings, settings, near):
    (found,) = warnings(settings)
    assert found["message"].endswith(f'Did you mean "{near}"?') if near else "Did you mean" not in found["message"]


@pytest.mark.parametrize("settings", QUIET.values(), ids=QUIET)
def test_what_may_be_right_is_left_alone(warnings, settings):
    assert warnings(settings) == []


def test_the_counters_know_tools_and_models_that_no_file_does(warnings, server):
    settings = {"tools": {"wirte": {}, "delete": {}}, "models": {"olama/*": {}, "openai/*": {}, "ollama/qwen2": {}}}
    assert warnings(settings) == []
    server.register(WRITE)
    for name in ("write", "delte"):
        server.call(name, {"path": "a"}, model="ollama/qwen3")
    server.finish()
    assert [item["fix"] for item in warnings(settings)] == ['Change to "write"', 'Change to "ollama/*"']


def test_an_origin_in_a_tool_file(check):
    check.write("tools.json", tool(obj(), origin="arktpye"))
    assert [item["fix"] for item in check.findings("--no-hints")] == ['Change to "arktype"']


def test_the_schema_offers_each_lint_that_can_be_ignored():
    offered = settings_schema()["properties"]["ignoreLints"]["additionalProperties"]["items"]["examples"]
    assert offered == [lint.name for lint in LINTS if lint.severity != "error"]
