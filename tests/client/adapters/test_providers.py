"""The frameworks' real model classes, against a loopback server."""

import json

import pytest
from agents import OpenAIChatCompletionsModel
from langchain_ollama import ChatOllama
from langchain_openai import ChatOpenAI
from openai import AsyncOpenAI
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from tests.client.adapters.hosts import Reply, Script, run_agents, run_langchain, run_pydantic
from tests.client.adapters.provider import serving

pytestmark = pytest.mark.filterwarnings("ignore:`stream_events")

MODELS = {
    "ChatOllama": (run_langchain, lambda url: ChatOllama(model="m1", base_url=url)),
    "ChatOpenAI": (run_langchain, lambda url: ChatOpenAI(model="m1", base_url=url, api_key="none")),
    "ChatOpenAI.v1": (
        run_langchain,
        lambda url: ChatOpenAI(model="m1", base_url=url, api_key="none", output_version="v1"),
    ),
    "agents": (run_agents, lambda url: OpenAIChatCompletionsModel("m1", AsyncOpenAI(base_url=url, api_key="none"))),
    "pydantic": (run_pydantic, lambda url: OpenAIChatModel("m1", provider=OpenAIProvider(url, api_key="none"))),
}
OPENAI = [
    *("ChatOpenAI-invoke", "ChatOpenAI-stream", "ChatOpenAI-astream", "ChatOpenAI.v1-invoke", "ChatOpenAI.v1-stream"),
    *("agents-run", "agents-run_streamed", "pydantic-run", "pydantic-events", "ChatOpenAI-v3"),
]
OLLAMA = ["ChatOllama-invoke", "ChatOllama-stream", "ChatOllama-v3"]
MISSPELT = ("write", '{"path": "a.md", "dryRun": true}')
WRITTEN = ("write", {"path": "a.md", "content": "", "dry_run": True})


class Recording:
    def __init__(self, client):
        self._client, self.models = client, set()

    def repair(self, *args, **keywords):
        self.models.add(keywords["model"])
        return self._client.repair(*args, **keywords)


def converse(way, client, tools, *replies):
    """The calls and the results in the last request that the server got."""
    name, mode = way.split("-")
    run, make = MODELS[name]
    with serving(Script(*replies)) as (url, requests):
        assert run(mode, None, tools.all, chat=make(url), client=client).output == "done"
    assert bool(requests[0].get("stream")) == (mode not in ("invoke", "run")) or name == "ChatOllama"
    messages = requests[-1]["messages"]
    calls = [call["function"] for message in messages for call in message.get("tool_calls") or ()]
    parsed = [(call["name"], call["arguments"] if way in OLLAMA else json.loads(call["arguments"])) for call in calls]
    return parsed, [message["content"] for message in messages if message["role"] == "tool"]


@pytest.mark.parametrize("way", OPENAI + OLLAMA)
def test_the_provider_is_sent_the_repaired_call(way, client, tools):
    recording = Recording(client)
    calls, results = converse(way, recording, tools, Reply(MISSPELT))
    assert tools.ran == [WRITTEN]
    assert calls == [("write", {"path": "a.md", "dry_run": True})]
    assert results == ["written\n\nNote on your call: Use dry_run, not dryRun."]
    assert recording.models == {"ollama/m1" if way in OLLAMA else "openai/m1"}


@pytest.mark.parametrize("way", OPENAI)
def test_broken_json_is_repaired(way, client, tools):
    converse(way, client, tools, Reply(("write", '{"path": "a.md", dry_run: true}')))
    assert tools.ran == [WRITTEN]


@pytest.mark.parametrize(
    ("way", "call"),
    [
        *((way, ("write", '{"path": "b.md", "content": "hel')) for way in OPENAI),
        *((way, ("clean", "")) for way in OPENAI),
        *((way, ("write", '{"path": "b.md", "content": "hel"}')) for way in OLLAMA),
    ],
)
def test_a_cut_off_call_is_refused_and_sent_again(way, call, client, tools):
    calls, results = converse(way, client, tools, Reply(call, is_cut_off=True), Reply(MISSPELT))
    assert tools.ran == [WRITTEN]
    assert [name for name, _ in calls] == [call[0], "write"]
    assert "cut off" in results[0]
