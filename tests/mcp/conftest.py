import os

import pytest

from tests.mcp.peers import ENVIRONMENT, write_strict_settings
from tests.mcp.peers.scripted_http import scripted_http
from tests.support.client import COMMAND, Client


@pytest.fixture(autouse=True)
def settings(request, root):
    """Most of these tests are of how a repair or a refusal travels, so each is to take effect at once."""
    if not request.node.get_closest_marker("default_settings"):
        write_strict_settings(root)


@pytest.fixture
def proxy(root, state, monkeypatch):
    """The start of its command. It is kept from starting a daemon, which is slow, and so does its own counting."""
    (state / "run").write_text("in the way")
    for name, text in {**ENVIRONMENT, "NO_PROXY": "127.0.0.1"}.items():
        monkeypatch.setenv(name, text)
    return [*COMMAND, "mcp", "--root", str(root)]


@pytest.fixture
def host(proxy):
    """Starts a proxy, with a raw client on its standard input and output."""
    clients = []

    def start(*flags, env=None):
        clients.append(Client(flags, lines=True, command=proxy, env={**os.environ, **(env or {})}))
        return clients[-1]

    yield start
    for client in clients:
        client.kill()


@pytest.fixture
def far():
    with scripted_http() as server:
        yield server
