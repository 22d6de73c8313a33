"""What an agent on an official Python SDK gets for each kind of reply, in each API, streamed and not."""

import json
import threading

import anthropic
import httpx2
import openai
import pytest

from tests.support.client import TIMEOUT
from tests.support.sdk_agents import (
    AGENTS,
    AS_TEXT,
    CLEAN,
    CUT,
    GOT_CLEAN,
    GOT_REPAIRED,
    GOT_TEXT,
    MALFORMED,
    REFUSED,
    REFUSED_AS_TEXT,
    REPAIRABLE,
    ChatAgent,
    MessagesAgent,
    ResponsesAgent,
    rig_in,
)
from tests.support.upstream import INPUT_TOKENS, OUTPUT_TOKENS, Call, Error, Reply, Thought

PROSE = "Here is\na [list] of <b>é</b>:\n\n```json\n{}\n```\nread on\n"
STATUS_ERRORS = (openai.APIStatusError, anthropic.APIStatusError)
each_api = pytest.mark.parametrize("api", AGENTS)


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with rig_in(tmp_path_factory.mktemp("table")) as rig:
        yield rig


@pytest.fixture(params=[f"{api}-{form}" for api in AGENTS for form in ("whole", "streamed")])
def agent(rig, request):
    api, form = request.param.split("-")
    return AGENTS[api](rig, streams=form == "streamed")


def turn_of(rig, agent, *replies):
    """A turn that takes just these replies, and whose history the upstream then accepts."""
    rig.upstream.play(*replies)
    turn = agent.ask()
    assert len(rig.upstream.bodies) == len(replies) and rig.upstream.bodies[0] == rig.wire.asked
    assert turn.usage == (INPUT_TOKENS * len(replies), OUTPUT_TOKENS * len(replies))
    rig.upstream.script.append(Reply("Done."))
    assert agent.ask().text == "Done." and not rig.upstream.rejections
    return turn


@pytest.mark.parametrize(
    "parts", [[PROSE], [CLEAN], [Thought("Hm."), "\n\nLook:\n", CLEAN, CLEAN]], ids=["prose", "call", "all"]
)
def test_prose_and_clean_calls_keep_their_bytes_and_take_one_request(rig, agent, parts):
    rig.upstream.play(Reply(*parts, size=7))
    turn, prose = agent.ask(), "".join(part for part in parts if isinstance(part, str))
    assert turn[:2] == (prose, [GOT_CLEAN] * parts.count(CLEAN)) and rig.upstream.bodies == [rig.wire.asked]
    # A stream's calls are written afresh, round the model's own text of their arguments.
    is_afresh = agent.streams and CLEAN in parts
    assert json.dumps(CLEAN.arguments).encode() in rig.wire.got if is_afresh else rig.is_as_sent()


@each_api
def test_prose_streams_at_once_and_a_call_waits_for_the_stop_reason(rig, api):
    agent, seen, was_seen = AGENTS[api](rig, streams=True), threading.Event(), []

    def pause(events):
        at = -1 if api == "responses" else -2
        return [*events[:at], lambda: was_seen.append(seen.wait(TIMEOUT)), *events[at:]]

    rig.upstream.play(Reply("Looking", CLEAN, edit=pause))
    path, key = {"chat": ("chat/completions", "messages"), "responses": (api, "input"), "messages": (api, api)}[api]
    body, early, late = {"stream": True, "tools": agent.tools, key: agent.history}, b"", b""
    with httpx2.stream("POST", f"{rig.gateway.url}/{path}", json=body, trust_env=False, verify=False) as response:
        for data in response.iter_bytes():
            early, late = (early, late + data) if seen.is_set() else (early + data, late)
            if b"Looking" in early:
                seen.set()
    assert was_seen == [True] and b"read_file" not in early and b"read_file" in late


def test_a_repaired_call_beside_a_clean_one_gets_the_stop_reason_for_calls(rig, agent):
    turn = turn_of(rig, agent, Reply("Looking.", REPAIRABLE, CLEAN, stop="done"))
    assert turn[:3] == ("Looking.", [GOT_REPAIRED, GOT_CLEAN], "calls")


@pytest.mark.parametrize("lead", ["", "\n" * 30, "On it.\n"], ids=["alone", "after-space", "after-stock-words"])
def test_calls_written_as_text(rig, agent, lead):
    turn = turn_of(rig, agent, Reply(f"{lead}{AS_TEXT}\n{AS_TEXT}"))
    assert turn[:3] == (lead.strip(), [GOT_TEXT, GOT_TEXT], "calls")


def test_a_text_call_among_words_runs_only_if_the_model_then_sends_it_alone(rig, agent):
    unsure = Reply(f"Looking.\n{AS_TEXT}\nOne moment.", size=5)
    turn = turn_of(rig, agent, unsure, Reply(AS_TEXT))
    assert (turn.calls, turn.stop) == ([GOT_TEXT], "calls") and b"a quotation or a proposal" in rig.upstream.bodies[1]
    assert turn_of(rig, agent, unsure, Reply("It was an example.")).calls == []


def test_a_text_call_that_the_system_prompt_describes_runs_when_it_is_sent_again(rig, agent):
    prompt = "Start with read_file on c."
    options = {ResponsesAgent: {"instructions": prompt}, MessagesAgent: {"system": prompt}}.get(type(agent), {})
    if not options:
        agent.history.insert(0, {"role": "system", "content": prompt})
    rig.upstream.play(Reply(AS_TEXT), Reply(AS_TEXT))
    assert agent.ask(**options).calls == [GOT_TEXT] and len(rig.upstream.bodies) == 2


def test_with_an_output_format_bare_json_is_the_answer(rig, agent):
    bare, schema = AS_TEXT.split("\n")[1], {"type": "json_schema", "schema": {"type": "object"}}
    options = {
        ChatAgent: {"response_format": {"type": "json_object"}},
        ResponsesAgent: {"text": {"format": {"type": "json_object"}}},
        MessagesAgent: {"output_config": {"format": schema}},
    }[type(agent)]
    rig.upstream.play(Reply(bare), Reply(bare))
    assert agent.ask(**options)[:2] == (bare, []) and agent.ask().calls == [GOT_TEXT]


def test_a_text_call_in_a_question_is_the_same_bytes(rig, agent):
    rig.upstream.play(Reply(f"Shall I run this?\n{AS_TEXT}", size=5))
    assert agent.ask().calls == [] and rig.upstream.sent == [rig.wire.got]


@pytest.mark.parametrize(
    "parts",
    [[REFUSED], [MALFORMED], [Call("no such tool", "{}")], [REFUSED_AS_TEXT], ["\n\n", CLEAN, REFUSED]],
    ids=["invalid", "malformed", "unknown", "text", "beside-a-clean-one"],
)
def test_a_refused_call_is_asked_for_again(rig, agent, parts):
    rig.upstream.play(Reply(*parts), Reply(REPAIRABLE))
    turn = agent.ask()
    assert (turn.text.strip(), turn.calls, turn.stop) == ("", [GOT_REPAIRED], "calls")
    first, second = map(rig.upstream.request, (0, 1))
    key = "input" if "input" in first else "messages"
    assert {**second, key: second[key][:1]} == first
    assert ("no such tool" if "no such tool" in parts[0] else "read_file") in json.dumps(second[key][-1])


def test_a_second_retry_succeeds(rig, agent):
    turn = turn_of(rig, agent, Reply("One.", REFUSED), Reply("Two.", MALFORMED), Reply("Three.", CLEAN))
    assert (turn.calls, turn.stop) == ([GOT_CLEAN], "calls")
    # Prose that has streamed cannot be taken back.
    assert turn.text.replace("\n", "") == ("One.Three." if agent.streams else "Three.")


def test_a_retry_may_answer_in_prose(rig, agent):
    assert turn_of(rig, agent, Reply(REFUSED), Reply("I cannot."))[:3] == ("I cannot.", [], "done")


@pytest.mark.parametrize(
    "parts", [[REFUSED], ["Looking.", CLEAN, REFUSED], [REFUSED_AS_TEXT]], ids=["alone", "all", "text"]
)
def test_the_last_refusal_is_text_with_a_normal_stop(rig, agent, parts):
    turn = turn_of(rig, agent, *[Reply(*parts)] * 3)
    assert (turn.calls, turn.stop) == ([], "done") and "read_file" in turn.text
    assert "path" in turn.text and "<tool_call>" not in turn.text


@pytest.mark.parametrize(
    ("parts", "stop", "calls"),
    [
        (["On it.", REPAIRABLE, CUT], "length", [GOT_REPAIRED]),
        (["On it.", CUT], "length", []),
        (["On it.", CLEAN, CLEAN], "length", [GOT_CLEAN]),
        ([f"On it.\n{AS_TEXT}\n{AS_TEXT[:-18]}"], "length", [GOT_TEXT]),
        (["On it.", CLEAN, CLEAN], "void", []),
    ],
    ids=["one-whole", "none-whole", "both-look-whole", "text", "void"],
)
def test_a_reply_that_is_cut_off_or_void_keeps_its_reason_and_is_not_retried(rig, agent, parts, stop, calls):
    assert turn_of(rig, agent, Reply(*parts, stop=stop))[:3] == ("On it.", calls, stop)


def test_a_reply_that_used_all_its_tokens_is_cut_off_whatever_its_reason(rig, agent):
    limit = {"max_output_tokens" if isinstance(agent, ResponsesAgent) else "max_tokens": OUTPUT_TOKENS}
    rig.upstream.play(Reply("Looking.", CLEAN), Reply(f"On it.\n{AS_TEXT}"), Reply(CLEAN, CLEAN))
    assert agent.ask(**limit)[:3] == ("Looking.", [], "length")
    assert agent.ask(**limit)[1:3] == ([], "length")
    assert agent.ask(**limit).calls == [GOT_CLEAN]


def test_an_upstream_error_passes_through(rig, agent):
    rig.upstream.play(Error(429, "Slow down."))
    with pytest.raises(STATUS_ERRORS) as raised:
        agent.ask()
    assert raised.value.status_code == 429 and rig.upstream.sent == [rig.wire.got]


def assert_fails(rig, agent, cause):
    # The accumulator of Responses raises only when it is asked for the response that failed.
    with pytest.raises((openai.APIError, anthropic.APIError, RuntimeError)):
        agent.ask()
    assert cause.encode() in rig.wire.got and b"read_file" not in rig.wire.got


def test_an_upstream_error_on_a_retry_is_an_error(rig, agent):
    rig.upstream.play(Reply(REFUSED), Error(429, "Slow down."))
    assert_fails(rig, agent, "429" if agent.streams else "Slow down.")


@each_api
def test_a_stream_that_just_ends_is_an_error(rig, api):
    rig.upstream.play(Reply("Looking.", CLEAN, edit=lambda events: events[: -3 if api == "chat" else -1]))
    assert_fails(rig, AGENTS[api](rig, streams=True), "ended before")


@each_api
def test_an_error_in_a_stream_passes_through_without_the_calls(rig, api):
    def fail(events):
        error = {"type": "overloaded_error", "message": "Busy."}
        if api == "responses":
            failed = {**events[-1]["response"], "status": "failed", "error": error}
            return [*events[:-1], {**events[-1], "type": "response.failed", "response": failed}]
        return [*events[:-3], {"error": error} if api == "chat" else {"type": "error", "error": error}]

    rig.upstream.play(Reply("Looking.", CLEAN, edit=fail))
    assert_fails(rig, AGENTS[api](rig, streams=True), "Busy.")


def test_a_tool_loop(rig, agent):
    replies = [[CLEAN], [REPAIRABLE], [AS_TEXT], [Thought("Hm."), MALFORMED], [REPAIRABLE, CLEAN], ["Done."]]
    rig.upstream.play(*(Reply(*parts) for parts in replies))
    turns = [agent.ask() for _ in range(5)]
    assert [turn.calls for turn in turns] == [[GOT_CLEAN], [GOT_REPAIRED], [GOT_TEXT], [GOT_REPAIRED, GOT_CLEAN], []]
    assert turns[-1].text == "Done." and len(rig.upstream.bodies) == len(replies)
