import json

import pytest

from argrepair_server.mcp.message import Message
from argrepair_server.mcp.names import name_in, name_of_command


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("/usr/bin/github-mcp stdio --token secret", "github-mcp"),
        ("python -u weather/server.py", "weather"),
        ("uv run --with a weather/../weather/server.py", "weather"),
        ("node --max-old-space-size=9 notes/dist/index.js", "notes"),
        ("python3 -m mcp_server_time", "mcp_server_time"),
        ("npx -y @scope/files@1.2.3 /home", "@scope/files"),
        ("uvx mcp-server-git==2 --repository .", "mcp-server-git"),
        ("npx https://me:secret@example.com/a.tgz", "npx"),
        ("docker run -e TOKEN=secret.py -m secret image", "docker"),
    ],
)
def test_a_commands_name_is_stable_and_holds_no_secret(tmp_path, monkeypatch, command, name):
    monkeypatch.chdir(tmp_path)
    for path in (tmp_path / "weather/server.py", tmp_path / "notes/dist/index.js"):
        path.parent.mkdir(parents=True)
        path.touch()
    assert name_of_command(command.split()) == name


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("a/b c", "a/b c"),
        (" \x1bx\n", "x"),
        ("x" * 999, "x" * 100),
        ("FastMCP-0a1f", None),
        ("mcp-server", None),
        (1, None),
    ],
)
def test_a_servers_own_name_is_used_unless_it_is_an_sdks_placeholder(given, name):
    assert name_in(Message(json.dumps({"result": {"serverInfo": {"name": given}}}).encode())) == name
