import compileall
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.client import Client, run
from tests.support.tools import PROJECT

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=200, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("seeded"), derandomize=False, max_examples=5000)
settings.load_profile("seeded")

SLOW = (
    "cli",
    "client",
    "core/reply",
    "editor",
    "gateway",
    "mcp",
    "rpc",
    "surface",
    "telemetry",
    "test_fast_paths.py",
    "test_laws.py",
    "test_limits.py",
)


def pytest_configure(config):
    # Hundreds of servers start, and under PYTHONDONTWRITEBYTECODE each would compile the source again.
    if not hasattr(config, "workerinput"):
        for package in ("argrepair_server", "clients/python"):
            compileall.compile_dir(PROJECT / package, quiet=2)


def pytest_itemcollected(item):
    # `-m "not slow"` replaces the default `-m "not extended"`, so it must leave those out too.
    if item.get_closest_marker("extended") or item.path.relative_to(PROJECT / "tests").as_posix().startswith(SLOW):
        item.add_marker("slow")


@pytest.fixture(autouse=True)
def state(tmp_path_factory, monkeypatch):
    """No test sees the user's own state or switches."""
    folder = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("ARGREPAIR_STATE_DIR", str(folder))
    monkeypatch.delenv("ARGREPAIR_DISABLE", raising=False)
    for name in [name for name in os.environ if name.startswith("OTEL_")]:
        monkeypatch.delenv(name)
    return folder


@pytest.fixture
def root(tmp_path):
    (tmp_path / ".git").mkdir()
    return tmp_path.resolve()


@pytest.fixture
def spawn(root, state):
    """Starts real servers, and ends them and their daemons after the test."""
    clients = []

    def start(*flags, **options):
        rooted = [] if "cwd" in options else ["--root", str(root)]
        clients.append(Client(["serve", *rooted, *flags], **options))
        return clients[-1]

    yield start
    for client in clients:
        client.kill()
    if (state / "run").is_dir():
        run("stop", "--all")


@pytest.fixture
def server(spawn):
    return spawn()


@pytest.fixture
def open_folder():
    """A folder that other users can reach, as pytest's own are not."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder).resolve()
