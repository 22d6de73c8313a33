import pytest

from argrepair_server.mcp.inside.judges import JUDGES
from argrepair_server.rpc import address
from argrepair_server.system.environment import find_root
from argrepair_server.workspace.workspace import Workspace


@pytest.fixture(autouse=True)
def without_a_daemon(root, state, monkeypatch):
    """Servers in this process are in the test's workspace, on a system that can have no daemon."""
    monkeypatch.chdir(root)
    monkeypatch.setattr(address, "is_supported", lambda: False)
    yield
    JUDGES.close()


@pytest.fixture
def counts(root):
    def read():
        JUDGES.close()
        totals = {}
        for row in Workspace(find_root(str(root))).stats()["counters"]:
            totals[row["status"]] = totals.get(row["status"], 0) + row["count"]
        return totals

    return read
