"""An editor shows a refusal at the tool's function, whichever framework made the call."""

import os
from pathlib import Path

import pytest

from argrepair_client import Client
from tests.client.adapters.hosts import HOSTS, Reply, Script
from tests.support.client import Client as Connection


@pytest.fixture(scope="module")
def editor(workspace):
    root, env = workspace
    editor = Connection(["serve", "--root", str(root), "--shared"], env=os.environ | env)
    editor.initialize()
    yield editor
    editor.kill()


@pytest.mark.parametrize("name", HOSTS)
def test_an_editor_gets_the_refusal_at_the_function(name, tools, workspace, editor):
    (root, env), (run, modes) = workspace, HOSTS[name]
    # The daemon is shared, and would merge the refusals of tools that have one name.
    tool = tools.write.__name__ = f"write_in_{name}"

    def own(diagnostics):
        return [item for item in diagnostics if item["data"]["tool"] == tool]

    with Client(root=root, env=env) as client:
        for model in (None, "mine/m2"):
            run(modes[0], Script(Reply((tool, "{}"))), tools.all, client=client, model=model)
        published = editor.diagnostics(lambda found: any(item["data"]["count"] == 2 for item in own(found)))
    source, [diagnostic] = Path(tools.write.__code__.co_filename).resolve(), own(published["diagnostics"])
    assert published["uri"] == source.as_uri()
    assert diagnostic["range"]["start"]["line"] + 1 == tools.write.__code__.co_firstlineno
    assert set(diagnostic["data"]["models"]) == {"acme/m1", "mine/m2"}
