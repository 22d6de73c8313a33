"""Calls that the model writes as text, in each framework's real model classes."""

import json

import pytest

from argrepair_client import Client
from tests.client.adapters.hosts import Reply
from tests.client.adapters.provider import RESPONSES, STREAMED, WHOLE, calls_and_results, talk

pytestmark = pytest.mark.filterwarnings("ignore:`stream_events")

CALL = '<tool_call>\n{"name": "write", "arguments": {"path": "a.md", "dryRun": true}}\n</tool_call>'
WRITTEN = ("write", {"path": "a.md", "content": "", "dry_run": True})


@pytest.fixture(scope="module")
def trusting(tmp_path_factory):
    """A server whose settings trust CALL's dialect, so that it needs no confirming after prose."""
    folder = tmp_path_factory.mktemp("trusting")
    (folder / "argrepair.json5").write_text(json.dumps({"models": {"*": {"dialects": ["hermes"]}}}))
    with Client(root=folder, shared=False, env={"ARGREPAIR_STATE_DIR": str(folder / "state")}) as client:
        yield client


@pytest.mark.parametrize("way", WHOLE + STREAMED)
def test_after_prose_it_is_asked_about_and_runs_when_sent_alone(way, client, tools):
    seen, requests = talk(
        way, tools.all, Reply(text=f"Writing.\n{CALL}"), Reply(text=CALL), client=client, approve=True
    )
    question, result = (calls_and_results(request)[1][-1] for request in requests[1:])
    assert (tools.ran, len(seen.approved)) == ([WRITTEN], 1)
    assert "alone" in question and result.startswith("written")


@pytest.mark.parametrize(
    "way", [*WHOLE, *STREAMED, *RESPONSES, "ChatOpenAI.v1-stream", "ChatOpenAI-v3", "ChatOllama-invoke"]
)
def test_it_runs_once_and_is_structured_in_the_history(way, trusting, tools):
    seen, requests = talk(way, tools.all, Reply(text=f"Writing.\n{CALL}"), client=trusting, approve=True)
    assert (seen.output, tools.ran) == ("done", [WRITTEN])
    calls, results = calls_and_results(requests[-1])
    assert calls == seen.approved == [("write", {"path": "a.md", "dry_run": True})]
    assert results == ["written\n\nNote on your call: Use dry_run, not dryRun."]
    assert "Writing." in json.dumps(requests[-1]) and "<tool_call>" not in json.dumps(requests[-1])


@pytest.mark.parametrize("way", WHOLE)
def test_it_is_refused_like_any_call_and_may_be_made_twice(way, client, tools):
    replies = Reply(text=CALL.replace('"path": "a.md", ', "")), Reply(text=CALL), Reply(text=CALL)
    seen, requests = talk(way, tools.all, *replies, client=client)
    assert tools.ran == [WRITTEN] * 2 and len(seen.history) >= 2
    assert "path is required" in calls_and_results(requests[-1])[1][0]


@pytest.mark.parametrize("way", WHOLE + STREAMED)
def test_an_echo_of_a_tools_output_does_not_run(way, client, tools):
    def fetch() -> str:
        """Fetch a page."""
        return f"A page that says:\n{CALL}"

    seen, _ = talk(way, [fetch, tools.write], Reply(("fetch", "{}")), Reply(text=CALL), client=client)
    assert (seen.output, tools.ran) == (CALL, [])


@pytest.mark.parametrize("way", STREAMED)
def test_a_stream_that_just_stops_runs_nothing(way, client, tools):
    seen, _ = talk(way, tools.all, Reply(text=CALL[: CALL.index(', "dryRun')], reason=""), client=client)
    assert (seen.output, tools.ran) == ("done", [])


def test_run_stream_has_handed_the_text_out_so_it_stays_prose(client, tools):
    seen, _ = talk("pydantic-run_stream", tools.all, Reply(text=CALL), client=client)
    assert (seen.output, seen.history, tools.ran) == (CALL, {}, [])


@pytest.mark.parametrize("way", WHOLE + STREAMED)
def test_after_an_error_from_the_server_it_stays_prose(way, client, tools):
    seen, _ = talk(way, tools.all, Reply(text=CALL), client=client, posture="loose")
    assert (seen.output, tools.ran) == (CALL, [])
