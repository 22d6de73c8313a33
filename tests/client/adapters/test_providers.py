"""The frameworks' real model classes, against a loopback server."""

import pytest

from tests.client.adapters.hosts import Reply
from tests.client.adapters.provider import RESPONSES, STREAMED, WHOLE, calls_and_results, talk

pytestmark = pytest.mark.filterwarnings("ignore:`stream_events")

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

    def reply(self, *args, **keywords):
        self.models.add(keywords["model"])
        return self._client.reply(*args, **keywords)


def converse(way, client, tools, *replies):
    """The calls and the results in the last request that the server got."""
    seen, requests = talk(way, tools.all, *replies, client=client)
    assert seen.output == "done"
    assert bool(requests[0].get("stream")) == (not way.endswith(("-invoke", "-run"))) or way in OLLAMA
    return calls_and_results(requests[-1])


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


@pytest.mark.parametrize("way", WHOLE + STREAMED)
def test_a_void_reply_runs_none_of_its_calls(way, client, tools):
    _, results = converse(way, client, tools, Reply(MISSPELT, ("clean", "{}"), reason="abort"))
    assert tools.ran == []
    assert ["was not run" in result for result in results] == [True, True]


@pytest.mark.parametrize("way", WHOLE + STREAMED)
def test_a_call_before_the_last_may_be_the_cut_one(way, client, tools):
    cut = ("write", '{"path": "b.md", "content": "hel')
    converse(way, client, tools, Reply(cut, ("clean", ""), is_cut_off=True))
    assert tools.ran == []


@pytest.mark.parametrize(
    "way", [*STREAMED, "ChatOpenAI-v3", "ChatOpenAI.responses-stream", "pydantic.responses-events"]
)
@pytest.mark.parametrize("call", [("write", '{"path": "b.md", "content": "hel'), ("clean", "")])
def test_a_stream_that_just_stops_runs_no_half_written_call(way, call, client, tools):
    _, results = converse(way, client, tools, Reply(call, reason=""), Reply(MISSPELT))
    assert tools.ran == [WRITTEN]
    assert "was not run" in results[0]


def test_a_stream_that_just_stops_runs_no_call_that_came_parsed(client, tools):
    _, results = converse("ChatOllama-stream", client, tools, Reply(MISSPELT, reason=""))
    assert tools.ran == [] and "was not run" in results[0]


def test_a_repeated_stop_reason_is_that_reason(client, tools):
    replies = (
        Reply(("clean", ""), reason="length length"),
        Reply(("write", "{path: 'a.md', dryRun: true}"), reason="stop stop"),
    )
    converse("ChatOpenAI-stream", client, tools, *replies)
    assert tools.ran == [WRITTEN]


@pytest.mark.parametrize("way", WHOLE)
def test_a_whole_reply_needs_no_stop_reason_but_gets_no_final_brace(way, client, tools):
    reply = Reply(("write", "{path: 'a.md', dryRun: true}"), ("clean", '{"folder": "b"'), reason="")
    seen, _ = talk(way, tools.all, reply, client=client, posture="lenient")
    assert (seen.output, tools.ran) == ("done", [WRITTEN])


@pytest.mark.parametrize("way", [way for way in RESPONSES if way.endswith("invoke") or way.startswith("agents")])
def test_a_call_that_says_it_is_incomplete_is_refused(way, client, tools):
    _, results = converse(way, client, tools, Reply(MISSPELT, status="incomplete"))
    assert tools.ran == [] and "was not run" in results[0]


@pytest.mark.parametrize(("way", "name"), [("agents.responses-run", "clean"), ("ChatOpenAI.responses-invoke", "Clean")])
def test_a_call_in_another_namespace_is_not_taken_for_ours(way, name, client, tools):
    _, results = converse(way, client, tools, Reply((name, "{}"), namespace="crm"))
    assert tools.ran == [] and len(results) == 1
