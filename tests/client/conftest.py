import pytest

from argrepair_client import Client
from tests.support.tools import WRITE


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    """One server for all the tests that send their tools with each call. A test that changes it uses `connect`."""
    folder = tmp_path_factory.mktemp("client")
    with Client(root=folder, shared=False, env={"ARGREPAIR_STATE_DIR": str(folder / "state")}) as client:
        yield client


@pytest.fixture
def connect(root, spawn):
    """Makes clients for one test. It asks for `spawn`, which stops their daemons afterwards."""
    clients = []

    def connect(tools=WRITE, **options):
        clients.append(Client(tools, root=root, **options))
        return clients[-1]

    yield connect
    for client in clients:
        client.close()
