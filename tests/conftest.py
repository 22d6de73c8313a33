import pytest
from hypothesis import HealthCheck, settings

from tests.support.client import Client

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=200, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("seeded"), derandomize=False, max_examples=5000)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def state(tmp_path_factory, monkeypatch):
    """No test sees the user's own state or switches."""
    folder = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("ARGREPAIR_STATE_DIR", str(folder))
    monkeypatch.delenv("ARGREPAIR_DISABLE", raising=False)
    return folder


@pytest.fixture
def root(tmp_path):
    (tmp_path / ".git").mkdir()
    return tmp_path.resolve()


@pytest.fixture
def spawn(root):
    """Starts real servers, and ends them after the test."""
    clients = []

    def start(*flags, **options):
        rooted = [] if "cwd" in options else ["--root", str(root)]
        clients.append(Client(["serve", *rooted, *flags], **options))
        return clients[-1]

    yield start
    for client in clients:
        client.kill()


@pytest.fixture
def server(spawn):
    return spawn()
