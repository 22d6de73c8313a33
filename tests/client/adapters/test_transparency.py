"""Each framework with and without the adapter: what the provider is sent, and what the program sees."""

import json

import pytest

from argrepair_client import Client
from tests.client.adapters.hosts import Reply, Script
from tests.client.adapters.provider import RESPONSES, STREAMED, WHOLE, talk

pytestmark = pytest.mark.filterwarnings("ignore:`stream_events")

CLEAN = ("write", '{"path":"é.md",  "dry_run":true}')
MISSPELT = ("write", '{"path":"é.md",  "dryRun":true}')
TEXT = Reply(text='<tool_call>{"name": "clean", "arguments": {}}</tool_call>')
FAULTY = [Reply(MISSPELT, ("write", "{}"), text="First."), Reply(("clean", "{folder: 'a'}"), MISSPELT), TEXT]


def trace(way, tools, replies, **options):
    tools.ran.clear()
    seen, requests = talk(way, tools.all, *replies, **options)
    assert len(requests) > 1
    # Tools that run side by side finish in any order.
    if way.startswith("Chat"):
        seen.parts.sort(key=repr)
    return repr(seen), requests, sorted(tools.ran, key=repr)


@pytest.mark.parametrize("way", [*WHOLE, *STREAMED, *RESPONSES])
def test_clean_calls_and_observed_ones_change_nothing(way, client, tools):
    clean = [Reply(CLEAN, ("clean", "{}"), text="First.")]
    assert trace(way, tools, clean, client=client) == trace(way, tools, clean, is_bare=True)
    assert trace(way, tools, FAULTY, client=client, observe=True) == trace(way, tools, FAULTY, is_bare=True)


@pytest.fixture(scope="module")
def switched_off(tmp_path_factory):
    """A server that calls every call untouched, as posture `off` in the settings does."""
    folder = tmp_path_factory.mktemp("off")
    with Client(
        root=folder, shared=False, env={"ARGREPAIR_STATE_DIR": str(folder), "ARGREPAIR_DISABLE": "1"}
    ) as client:
        yield client


@pytest.mark.parametrize("way", [*STREAMED, "agents.responses-run_streamed"])
def test_switched_off_or_without_a_server_nothing_changes(way, switched_off, tools, monkeypatch):
    bare = trace(way, tools, FAULTY, is_bare=True)
    assert trace(way, tools, FAULTY, client=switched_off) == bare
    assert trace(way, tools, FAULTY, client=Client(command=["no-such-argrepair"]), observe=True) == bare
    unused = Client(shared=False)
    assert trace(way, tools, FAULTY, client=unused, posture="off") == bare
    monkeypatch.setenv("ARGREPAIR_DISABLE", "yes")
    assert trace(way, tools, FAULTY, client=unused) == bare
    assert unused._session._process is None


def test_run_stream_asks_for_approval_as_it_would_unobserved(client, tools):
    way, replies = "pydantic-run_stream", [Reply(MISSPELT)]
    observed = trace(way, tools, replies, approve=True, client=client, observe=True)
    assert observed == trace(way, tools, replies, approve=True, is_bare=True)


def test_an_observed_refusal_is_reported(host, client, tools):
    refusals = client.refusals()
    host(Script(Reply(("write", "{}"))), tools.all, observe=True)
    refusals.close()
    assert [refusal.tool for refusal in refusals] == ["write"]


def test_an_answer_outlives_the_server(host, tools):
    assert host(Script(), tools.all, client=Client(command=["no-such-argrepair"])).output == "done"


def without_what_is_repaired(value):
    if isinstance(value, list):
        return [without_what_is_repaired(item) for item in value]
    if not isinstance(value, dict):
        return value
    is_result = value.get("role") == "tool"
    return {
        key: None
        if key in ("arguments", "output") or (is_result and key == "content")
        else without_what_is_repaired(item)
        for key, item in value.items()
    }


@pytest.mark.parametrize("way", [*WHOLE, *STREAMED, *RESPONSES])
def test_a_repair_or_a_refusal_changes_only_arguments_and_results(way, client, tools):
    """On the Responses API, each call must keep its item's id, or the reasoning before it is rejected."""
    faulty = [Reply(("Write", "{path: 'a', dryRun: true}"), ("task", '{"task": "a'), text="First.")]
    right = [Reply(CLEAN, ("task", '{"task": "a"}'), text="First.")]
    _, repaired, _ = trace(way, tools, faulty, client=client)
    _, bare, _ = trace(way, tools, right, is_bare=True)
    # LangChain lists the answer to a refused call first.
    as_set = [
        sorted(map(json.dumps, without_what_is_repaired(sent[-1].pop("messages", None) or sent[-1].pop("input"))))
        for sent in (repaired, bare)
    ]
    assert as_set[0] == as_set[1] and repaired == bare
    assert way not in RESPONSES or all(f'"id": "{id}"' in "".join(as_set[0]) for id in ("rs_1", "fc_c0", "fc_c1"))
