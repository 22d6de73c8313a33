import functools
import os
from typing import Any

import agents
import pytest

from tests.client.adapters.hosts import HOSTS
from tests.support.client import run


@pytest.fixture(autouse=True)
def offline(monkeypatch, state):
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PYDANTIC_AI_NO_VERSION_CHECK", "1")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    # Every HTTP client loads a file of certificates afresh, which takes longer than most tests. None here uses TLS.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(state))
    agents.set_tracing_disabled(True)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """A root and an environment whose daemon one module's tests share, since a daemon is slow to start."""
    root = tmp_path_factory.mktemp("workspace").resolve()
    (root / ".git").mkdir()
    env = {"ARGREPAIR_STATE_DIR": str(root / "state"), "ARGREPAIR_DISABLE": "", "OTEL_SDK_DISABLED": "true"}
    yield root, env
    run("stop", "--all", env=os.environ | env)


@pytest.fixture(params=[f"{name}-{mode}" for name, (_, modes) in HOSTS.items() for mode in modes])
def host(request, client):
    """Runs an agent in each framework, in each of the ways that it can be run."""
    name, mode = request.param.split("-")
    run_agent = functools.partial(HOSTS[name][0], mode, client=client)
    run_agent.mode = mode
    return run_agent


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
