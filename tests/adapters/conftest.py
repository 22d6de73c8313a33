import functools
from typing import Any

import agents
import pytest

from argrepair_client import Client
from tests.adapters.hosts import HOSTS


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PYDANTIC_AI_NO_VERSION_CHECK", "1")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    agents.set_tracing_disabled(True)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("adapters")
    with Client(root=folder, shared=False, env={"ARGREPAIR_STATE_DIR": str(folder / "state")}) as client:
        yield client


@pytest.fixture(params=[f"{name}-{mode}" for name, (_, modes) in HOSTS.items() for mode in modes])
def host(request, client):
    """Runs an agent in each framework, in each of the ways that it can be run."""
    name, mode = request.param.split("-")
    run = functools.partial(HOSTS[name][0], mode, client=client)
    run.mode = mode
    return run


class Tools:
    """Functions that note their calls in `ran`."""

    def __init__(self):
        self.ran = ran = []

        def write(path: str, content: str = "", dry_run: bool = False) -> str:
            """Write a file."""
            ran.append(("write", {"path": path, "content": content, "dry_run": dry_run}))
            return "written"

        def clean(folder: str = "everything") -> str:
            """Delete build products."""
            ran.append(("clean", {"folder": folder}))
            return "cleaned"

        def task(task: str) -> str:
            """Hand work to another agent."""
            ran.append(("task", {"task": task}))
            return "started"

        def give(result: Any) -> str:
            """Hand back a result."""
            ran.append(("yield", {"result": result}))
            return "taken"

        give.__name__ = "yield"
        self.write, self.all = write, [write, clean, task, give]


@pytest.fixture
def tools():
    return Tools()
