"""The released Python names, reached by their public imports."""

import asyncio
import importlib
import re
import tomllib

import pytest

from argrepair_client import AsyncClient, Client, Dispatcher, Tool, ToolRejected
from tests.support.tools import PROJECT
from tests.surface.compare import missing, python_breaks
from tests.surface.released import RELEASED


@pytest.mark.parametrize("module", RELEASED["python"])
def test_names_and_signatures(module):
    instances = {Tool: Tool(lambda: None, name="t"), ToolRejected: ToolRejected({})}
    assert list(python_breaks(RELEASED["python"][module], importlib.import_module(module), instances)) == []


def test_the_iterator_of_refusals(root):
    with Client(root=root, shared=False) as client:
        assert list(python_breaks(RELEASED["refusals"]["Client"], type(client.refusals()), {})) == []


def test_the_async_iterator_of_refusals(root):
    async def refusals():
        async with AsyncClient(root=root, shared=False) as client:
            return await client.refusals()

    assert list(python_breaks(RELEASED["refusals"]["AsyncClient"], type(asyncio.run(refusals())), {})) == []


def test_the_dispatchers_providers_statuses_and_events(root):
    def divide(by: int) -> float:
        """Divide one."""
        return 1 / by

    released, events = RELEASED["dispatcher"], []
    calls = [{"type": "tool_use", "id": f"c{by}", "name": "divide", "input": {"by": by}} for by in (1, 0, 2, "many")]
    with Client(root=root, shared=False) as client:
        dispatcher = Dispatcher([divide], client=client, approve=lambda call: call.id != "c2", on_event=events.append)
        assert all(dispatcher.definitions(provider) for provider in released["providers"])
        outcomes = dispatcher.dispatch(calls, finish_reason="tool_use")
    assert [outcome.status for outcome in outcomes] == released["statuses"]
    assert [event.kind for event in events[:2]] == released["events"]
    assert missing(released["outcome_result"], dir(outcomes[0].result)) == []


def test_extras_and_hooks():
    extras = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
    hooks = re.findall(r"^- id: (.+)", (PROJECT / ".pre-commit-hooks.yaml").read_text("utf-8"), re.M)
    assert (
        missing(RELEASED["package"]["extras"], extras) + missing(RELEASED["package"]["pre_commit_hooks"], hooks) == []
    )
