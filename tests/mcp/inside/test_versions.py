"""What an author is told whose SDK lacks a part that the line needs."""

import re
import sys
import tomllib

import pytest
from fastmcp.server.dependencies import FastMCPRequestContext
from fastmcp.server.providers.fastmcp_provider import FastMCPProviderTool
from mcp.server import MCPServer
from mcp_types import SERVER_INFO_META_KEY, Icon

from argrepair_server.mcp.inside.versions import SUPPORTED
from tests.mcp.inside.servers import SLOPPY, TYPO, call, delete_file, on_fastmcp, on_low_level, on_sdk, repair
from tests.support.client import run
from tests.support.tools import PROJECT


def names_the_versions(package, cause):
    return f"supports {package}{re.escape(SUPPORTED[package])}, and [0-9][^ ]* is installed .*{cause}"


def test_the_supported_versions_are_those_of_the_extras():
    extras = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert [extras[package] for package in SUPPORTED] == [
        [package + versions] for package, versions in SUPPORTED.items()
    ]


@pytest.mark.parametrize(
    ("make", "package", "name"),
    [(on_fastmcp, "fastmcp", "_mcp_server"), (on_sdk, "mcp", "_tool_manager"), (on_low_level, "mcp", "middleware")],
)
def test_a_server_without_a_part(make, package, name):
    server = make()
    delattr(server, name)
    with pytest.raises(ImportError, match=names_the_versions(package, f"has no {name}")):
        repair(server)
    assert repair(server, posture="off") is server


@pytest.mark.parametrize(
    ("kind", "name"),
    [(FastMCPRequestContext, "_srctx"), (FastMCPProviderTool, "_server"), (FastMCPProviderTool, "_original_name")],
)
def test_a_part_that_only_a_later_call_would_need_is_missed_at_once(monkeypatch, kind, name):
    monkeypatch.delitem(kind.__annotations__, name)
    if kind is FastMCPProviderTool:
        monkeypatch.delitem(kind.__private_attributes__, name)
    with pytest.raises(ImportError, match=names_the_versions("fastmcp", f"has no {name}")):
        repair(on_fastmcp())


@pytest.mark.parametrize(
    ("line", "package", "module", "name"),
    [
        ("fastmcp", "fastmcp", "fastmcp.server.dependencies", "fastmcp_request_ctx"),
        ("mcp_sdk", "mcp", "mcp.server", "MCPServer"),
    ],
)
def test_an_import_that_the_major_version_before_lacks(line, package, module, name):
    code = f"import {module}\ndel {module}.{name}\nimport argrepair_server.{line}"
    last_line = run("-c", code, command=[sys.executable]).stderr.splitlines()[-1]
    assert re.search(names_the_versions(package, name), last_line)


def test_a_refusal_describes_the_server_as_the_sdk_does():
    server = MCPServer("files", title="Files", version="1", website_url="https://a.example", icons=[Icon(src="a.png")])
    server.add_tool(delete_file)
    ran, refused = call(repair(server), SLOPPY, TYPO)
    assert refused.is_error and refused.meta[SERVER_INFO_META_KEY] == ran.meta[SERVER_INFO_META_KEY]
    assert len(ran.meta[SERVER_INFO_META_KEY]) == 5
