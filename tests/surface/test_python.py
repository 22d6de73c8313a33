"""The released Python names, reached by their public imports."""

import asyncio
import importlib

import pytest

from argrepair_client import AsyncClient, Client, Tool, ToolRejected
from tests.surface.compare import python_breaks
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
