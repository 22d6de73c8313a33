"""The recipes in the manual, as they are written."""

import re

import pytest

from argrepair_client import _adapters
from tests.client.adapters.hosts import Reply, Script, ScriptedChat, agents_model, pydantic_model
from tests.support.tools import PROJECT

MANUAL = (PROJECT / "docs" / "frameworks.md").read_text(encoding="utf-8")
RECIPES = dict(re.findall(r"^## ([^\n]+)\n\n```python\n(.*?)^```", MANUAL, re.M | re.S))
MODELS = {
    "pydantic-ai": pydantic_model,
    "LangChain": lambda script: ScriptedChat(script=script),
    "OpenAI Agents SDK": agents_model,
}


@pytest.fixture
def default_client(workspace, monkeypatch):
    """The recipes name no client, so they use the daemon of the current folder."""
    root, env = workspace
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(root)
    yield
    _adapters.default_client().close()
    _adapters.default_client.cache_clear()


def test_every_recipe_is_run():
    assert RECIPES.keys() == MODELS.keys()
    assert MANUAL.count("```python") == len(MODELS)


@pytest.mark.parametrize("host", MODELS)
def test_the_recipe_repairs_a_call(host, tools, default_client):
    script = Script(Reply(("write", "{'path': 'notes.md', 'dryRun': true}")))
    names = {"model": MODELS[host](script), "write": tools.write}
    exec(RECIPES[host], names)
    assert tools.ran == [("write", {"path": "notes.md", "content": "", "dry_run": True})]
    assert names["answer"] == "done"
