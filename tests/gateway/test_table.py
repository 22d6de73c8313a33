"""What an agent on an official Python SDK gets for each kind of reply, in each API, streamed and not."""

import json
import re
import threading

import anthropic
import httpx2
import openai
import pytest

from tests.support.client import TIMEOUT
from tests.support.every_api import ERRORS, EVERY_AGENT, every_rig_in
from tests.support.sdk_agents import (
    AGENTS,
    AS_TEXT,
    ASKED,
    CLEAN,
    CUT,
    GOT_ASKED,
    GOT_CLEAN,
    GOT_PASSED,
    GOT_REPAIRED,
    GOT_TEXT,
    PASSED,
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
UNSURE = f"Looking.\n{AS_TEXT}\nOne moment."
STATUS_ERRORS = (openai.APIStatusError, anthropic.APIStatusError)
each_api = pytest.mark.parametrize("api", AGENTS)


FORMS = [f"{api}-{form}" for api in EVERY_AGENT for form in ("whole", "streamed")]
# For what Ollama's and Gemini's APIs lack, or test_native_apis.py has in their own terms.
not_native = pytest.mark.parametrize("agent", FORMS[: 2 * len(AGENTS)], indirect=True)


@pytest.fixture(scope="module")
def rigs(tmp_path_factory):
    with every_rig_in(tmp_path_factory.mktemp("table")) as rigs:
        yield rigs


@pytest.fixture
def rig(rigs, request):
    params = request.node.callspec.params if hasattr(request.node, "callspec") else {}
    return rigs[params.get("agent", "chat").partition("-")[0]]


@pytest.fixture(params=FORMS)
def agent(rig, request):
    api, form = request.param.split("-")
    return EVERY_AGENT[api](rig, streams=form == "streamed")


def every_agent(rigs):
    return [(rig, EVERY_AGENT[api](rig, streams=streams)) for api, rig in rigs.items() for streams in (False, True)]


def turn_of(rig, agent, *replies, **options):
    """A turn that takes just these replies, and whose history the upstream then accepts."""
    rig.upstream.play(*replies)
    turn = agent.ask(**options)
    assert len(rig.upstream.bodies) == len(replies) and rig.upstream.bodies[0] == rig.wire.asked
    assert turn.usage[0] == INPUT_TOKENS
    rig.upstream.script.append(Reply("Done."))
    assert agent.ask(**options).text == "Done." and not rig.upstream.rejections
    return turn


def told(rig, attempt=1):
    """What a retry has added to the agent's history, as text."""
    first, later = rig.upstream.request(0), rig.upstream.request(attempt)
    key = next(key for key in later if later[key] != first.get(key))
    assert {**later, key: later[key][: len(first[key])]} == first
    return json.dumps(later[key][len(first[key]) :])


def assert_fails(rig, agent, cause, **options):
    # The accumulator of Responses raises only when it is asked for the response that failed.
    with pytest.raises((*ERRORS, RuntimeError)) as raised:
        agent.ask(**options)
    assert cause.encode() in rig.wire.got and b'"read_file"' not in rig.wire.got
    return raised.value


@pytest.mark.parametrize(
    "parts", [[PROSE], [CLEAN], [Thought("Hm."), "\n\nLook:\n", CLEAN, CLEAN]], ids=["prose", "call", "all"]
)
@not_native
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
    unsure = Reply(UNSURE, size=5)
    turn = turn_of(rig, agent, unsure, Reply(AS_TEXT))
    assert (turn.calls, turn.stop) == ([GOT_TEXT], "calls") and b"a quotation or a proposal" in rig.upstream.bodies[1]


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (UNSURE, ["It was an example."]),
        (UNSURE, [UNSURE.replace('"c"', '"another"')]),
        (REFUSED_AS_TEXT, ["I cannot."]),
        (REFUSED_AS_TEXT, [REFUSED_AS_TEXT, REFUSED]),
        (f"{AS_TEXT}\n{REFUSED_AS_TEXT}", [REFUSED_AS_TEXT] * 2),
    ],
    ids=["answered-in-words", "doubtful-again", "given-up", "never-mended", "beside-a-good-one"],
)
def test_a_text_call_that_is_not_confirmed_or_never_mended_leaves_the_first_reply_untouched(rig, agent, first, later):
    rig.upstream.play(Reply(first, size=5), *map(Reply, later))
    turn = agent.ask()
    assert turn[:4] == (first, [], "done", (INPUT_TOKENS, OUTPUT_TOKENS)) and not rig.upstream.script
    assert rig.wire.got == rig.upstream.sent[0] or json.loads(rig.wire.got) == json.loads(rig.upstream.sent[0])


def test_held_text_that_outgrows_the_queue_is_still_sent(rig, agent):
    long = UNSURE.replace('"c"', f'"{"c" * 8000}"')
    assert turn_of(rig, agent, Reply(long, size=3), Reply("It was an example."))[:3] == (long, [], "done")


@not_native
def test_a_text_call_that_the_system_prompt_describes_runs_when_it_is_sent_again(rig, agent):
    prompt = "Start with read_file on c."
    options = {ResponsesAgent: {"instructions": prompt}, MessagesAgent: {"system": prompt}}.get(type(agent), {})
    if not options:
        agent.history.insert(0, {"role": "system", "content": prompt})
    rig.upstream.play(Reply(AS_TEXT), Reply(AS_TEXT))
    assert agent.ask(**options).calls == [GOT_TEXT] and len(rig.upstream.bodies) == 2


@not_native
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


def test_a_call_that_only_fails_its_schema_or_its_name_is_passed_on_at_once(rig, agent):
    turn = turn_of(rig, agent, Reply(PASSED, Call("unlisted", '{"a": 1}'), REPAIRABLE, stop="done"))
    assert turn[1:3] == ([GOT_PASSED, ("unlisted", {"a": 1}), GOT_REPAIRED], "calls")
    rig.upstream.play(Reply(PASSED))
    assert agent.ask().calls == [GOT_PASSED] and (agent.streams or rig.upstream.sent == [rig.wire.got])


@pytest.mark.parametrize(
    "parts",
    [[REFUSED], [ASKED], [REFUSED_AS_TEXT], [REFUSED, CLEAN]],
    ids=["blocked", "asked-about", "text", "before-a-clean-one"],
)
def test_a_held_call_and_those_after_it_are_replaced_by_the_retrys(rig, agent, parts):
    turn = turn_of(rig, agent, Reply(*parts), Reply(REPAIRABLE))
    assert (turn.text.strip(), turn.calls, turn.stop) == ("", [GOT_REPAIRED], "calls")
    assert "The call to read_file was not run" in told(rig) and ("Send it again" in told(rig) or CLEAN not in parts)


@pytest.mark.parametrize(
    ("later", "calls"),
    [
        ([[PASSED]], [GOT_PASSED]),
        ([[CLEAN, REPAIRABLE, PASSED]], [GOT_PASSED]),
        ([[PASSED, Call("read_file", '{"limit":5,"path":"b"}')]], [GOT_PASSED]),
        ([[CLEAN, CLEAN]], [GOT_CLEAN]),
        ([["I cannot."]], []),
        ([[CLEAN, PASSED, REFUSED], [PASSED, ASKED, CLEAN]], [GOT_PASSED, GOT_ASKED]),
    ],
    ids=["only-the-rest", "all-again", "another-layout", "once-more-on-purpose", "in-words", "kept-from-two-tries"],
)
def test_calls_before_the_first_held_one_are_kept_and_a_repeat_is_dropped(rig, agent, later, calls):
    turn = turn_of(rig, agent, Reply("Looking.", CLEAN, REPAIRABLE, REFUSED), *(Reply(*parts) for parts in later))
    assert (turn.calls, turn.stop) == ([GOT_CLEAN, GOT_REPAIRED, *calls], "calls") and turn.text.startswith("Looking.")
    assert told(rig).count("is accepted and will run") == 2


def test_a_text_call_before_a_held_one_is_kept(rig, agent):
    turn = turn_of(rig, agent, Reply(f"{AS_TEXT}\n{REFUSED_AS_TEXT}"), Reply(CLEAN))
    assert turn.calls == [GOT_TEXT, GOT_CLEAN]


def test_a_call_that_is_asked_about_goes_on_as_written_if_it_comes_again(rig, agent):
    assert turn_of(rig, agent, Reply(ASKED), Reply(ASKED))[1:3] == ([GOT_ASKED], "calls") and "colour" in told(rig)
    # The history now shows that the tool takes the key.
    assert turn_of(rig, agent, Reply(ASKED)).calls == [GOT_ASKED]


def test_a_request_has_one_question_at_most(rig, agent):
    other = Call("read_file", '{"path": "e", "shade": "dark"}')
    assert turn_of(rig, agent, Reply(ASKED), Reply(other)).calls == [("read_file", json.loads(other.arguments))]


@pytest.mark.parametrize(
    "replies",
    [
        [Reply(REFUSED), Reply(REFUSED), Reply(ASKED)],
        [Reply(ASKED), Reply(REFUSED), Reply(REFUSED)],
        [Reply(REFUSED), Reply(ASKED), Reply(REFUSED)],
        [Reply(ASKED), Reply(CUT, stop="length")],
    ],
    ids=["in-the-last-try", "in-the-first", "in-the-second", "and-the-answer-is-cut"],
)
def test_with_no_try_left_a_call_that_is_only_asked_about_goes_on_as_written(rig, agent, replies):
    assert turn_of(rig, agent, *replies)[1:3] == ([GOT_ASKED], "calls")


def test_without_retries_nothing_is_asked(tmp_path):
    with every_rig_in(tmp_path, "--retries", "0") as rigs:
        for rig, agent in every_agent(rigs):
            assert turn_of(rig, agent, Reply(ASKED, REPAIRABLE)).calls == [GOT_ASKED, GOT_REPAIRED]
            assert turn_of(rig, agent, Reply(UNSURE))[:2] == (UNSURE, [])
            assert turn_of(rig, agent, Reply(CLEAN, REFUSED, CLEAN)).calls == [GOT_CLEAN]
            rig.upstream.play(Reply(REFUSED))
            assert_fails(rig, agent, "blocked after its one try")


def test_observing_changes_nothing(tmp_path):
    replies = [[REFUSED], [ASKED], [REPAIRABLE], [UNSURE], [" "]]
    with every_rig_in(tmp_path, "--observe") as rigs:
        for rig, agent in every_agent(rigs):
            for reply in (Reply(CLEAN, CLEAN, stop="length"), *(Reply(*parts) for parts in replies)):
                rig.upstream.play(reply)
                agent.ask()
                assert rig.upstream.sent == [rig.wire.got] and rig.upstream.bodies == [rig.wire.asked]


def test_the_old_defaults_are_a_setting(tmp_path):
    (tmp_path / "root").mkdir()
    (tmp_path / "root/argrepair.json5").write_text('{models: {"*": {invalid: "refuse", unknownKeys: "pass"}}}')
    with rig_in(tmp_path) as rig:
        assert turn_of(rig, ChatAgent(rig, streams=False), Reply(PASSED), Reply(ASKED)).calls == [GOT_ASKED]


def test_a_second_retry_succeeds(rig, agent):
    turn = turn_of(rig, agent, Reply("One.", REFUSED), Reply("Two.", REFUSED), Reply("Three.", CLEAN))
    assert (turn.text.replace("\n", ""), turn.calls, turn.stop) == ("One.Three.", [GOT_CLEAN], "calls")


def test_usage_is_the_first_input_and_the_output_of_what_the_agent_gets(rig, agent):
    def grown(sent):
        text = json.dumps(sent).replace('_tokens": 10,', '_tokens": 11,')  # the other scripts grow by themselves
        return json.loads(text.replace('"total_tokens": 17', '"total_tokens": 18'))

    turn = turn_of(rig, agent, Reply(REFUSED), Reply(CLEAN, edit=grown))
    assert turn.usage == (INPUT_TOKENS, OUTPUT_TOKENS) and b": 11" in rig.upstream.sent[1]
    assert not re.search(rb'"total_tokens": ?(?!17)\d', rig.wire.got)
    assert rig.gateway.said(f"took 2 tries, with {2 * INPUT_TOKENS + 1} tokens in and {2 * OUTPUT_TOKENS} out")
    long = Call("read_file", json.dumps({"path": "a" * 1000}))
    turn = turn_of(rig, agent, Reply(long, REFUSED), Reply(CLEAN))
    assert turn.usage == (INPUT_TOKENS, 2 * OUTPUT_TOKENS - 1)


def test_a_retry_may_answer_in_prose(rig, agent):
    assert turn_of(rig, agent, Reply(REFUSED), Reply("I cannot."))[:3] == ("I cannot.", [], "done")


@pytest.mark.parametrize(
    "later", [[[REFUSED]] * 2, [[REFUSED_AS_TEXT]] * 2, [[" "]] * 2], ids=["again", "as-text", "then-nothing"]
)
def test_a_call_that_stays_blocked_is_an_error_that_is_not_retried(rig, agent, later):
    if hasattr(agent, "client"):
        agent.client = agent.client.with_options(max_retries=2)
    rig.upstream.play(Reply("Looking.", REFUSED, CLEAN), *(Reply(*parts) for parts in later))
    error = assert_fails(rig, agent, "blocked after 3 tries")
    assert b"limit" not in rig.wire.got  # agents search an error for words that make it worth another try
    assert len(rig.upstream.bodies) == 3 and (
        agent.streams or getattr(error, "code", None) == 400 or error.status_code == 400
    )
    assert b"invalid_request_error" in rig.wire.got or not hasattr(agent, "client")


def test_calls_before_one_that_stays_blocked_still_run(rig, agent):
    turn = turn_of(rig, agent, *[Reply("Looking.", CLEAN, REFUSED, REPAIRABLE)] * 3)
    assert turn[1:3] == ([GOT_CLEAN], "calls") and "were not run" in turn.text


@pytest.mark.parametrize("nothing", [[], [" \n"], [Thought("Hm.")]], ids=["empty", "space", "only-a-thought"])
def test_a_reply_with_nothing_in_it_gets_one_more_try(rig, agent, nothing):
    assert turn_of(rig, agent, Reply(*nothing), Reply(REPAIRABLE))[1:3] == ([GOT_REPAIRED], "calls")
    assert rig.upstream.request(1) == rig.upstream.request(0)
    rig.upstream.play(Reply(*nothing), Reply(*nothing))
    turn = agent.ask()
    assert (turn.text.strip(), *turn[1:3]) == ("", [], "done") and len(rig.upstream.bodies) == 2


@pytest.mark.parametrize("parts", [[], ["Looking."]], ids=["alone", "after-prose"])
@pytest.mark.parametrize("agent", [form for form in FORMS if form.startswith(("chat", "messages"))], indirect=True)
def test_a_stop_for_calls_with_none_gets_one_more_try_and_then_an_error(rig, agent, parts):
    claim = Reply(*parts, stop="calls")
    assert turn_of(rig, agent, claim, Reply(CLEAN)).calls == [GOT_CLEAN] and "could not be parsed" in told(rig)
    rig.upstream.play(claim, claim)
    assert_fails(rig, agent, "its reply has none")
    assert len(rig.upstream.bodies) == 2


@not_native
def test_two_calls_as_text_where_only_one_is_allowed_are_asked_for_again(rig, agent):
    one = {"parallel_tool_calls": False}
    if isinstance(agent, MessagesAgent):
        one = {"tool_choice": {"type": "auto", "disable_parallel_tool_use": True}}
    two = f"{AS_TEXT}\n{AS_TEXT}"
    assert turn_of(rig, agent, Reply(two), Reply(AS_TEXT), **one).calls == [GOT_TEXT] and "only one call" in told(rig)
    assert turn_of(rig, agent, Reply(f"{two}\n{AS_TEXT[:-18]}", stop="length"), **one).calls == [GOT_TEXT]


@pytest.mark.parametrize(
    ("parts", "stop", "calls"),
    [
        (["On it.", REPAIRABLE, CUT], "length", [GOT_REPAIRED]),
        (["On it.", CUT], "length", []),
        (["On it.", ASKED, PASSED, CUT], "length", [GOT_ASKED, GOT_PASSED]),
        (["On it.", CLEAN, CLEAN], "length", [GOT_CLEAN]),
        ([f"On it.\n{AS_TEXT}\n{AS_TEXT[:-18]}"], "length", [GOT_TEXT]),
        (["On it.", CLEAN, CLEAN], "void", []),
    ],
    ids=["one-whole", "none-whole", "not-asked", "both-look-whole", "text", "void"],
)
def test_a_reply_that_is_cut_off_or_void_keeps_its_reason_and_is_not_retried(rig, agent, parts, stop, calls):
    if stop not in agent.stops:
        pytest.skip("Ollama has no such stop reason")
    assert turn_of(rig, agent, Reply(*parts, stop=stop))[:3] == ("On it.", calls, stop)


@pytest.mark.parametrize("stop", ["length", "void"])
@pytest.mark.parametrize("lead", [[], [Thought("Hm.")]], ids=["alone", "after-a-thought"])
def test_a_reply_that_was_only_a_cut_call_can_go_back_as_history(rig, agent, lead, stop):
    if stop not in agent.stops:
        pytest.skip("Ollama has no such stop reason")
    rig.upstream.play(Reply(*lead, CUT, stop=stop), Reply("Done."))
    turn = agent.ask()
    assert turn[1:3] == ([], stop) and "was not run" in turn.text and agent.ask().text == "Done."


def test_a_retry_that_is_cut_off_keeps_its_reason_and_the_calls_that_may_run(rig, agent):
    turn = turn_of(rig, agent, Reply(CLEAN, REFUSED), Reply(REPAIRABLE, CUT, stop="length"))
    assert turn[1:3] == ([GOT_CLEAN, GOT_REPAIRED], "length")


@not_native
def test_a_reply_that_used_all_its_tokens_is_cut_off_whatever_its_reason(rig, agent):
    limit = {"max_output_tokens" if isinstance(agent, ResponsesAgent) else "max_tokens": OUTPUT_TOKENS}
    rig.upstream.play(Reply("Looking.", CLEAN), Reply(f"On it.\n{AS_TEXT}"), Reply(CLEAN, CLEAN))
    assert agent.ask(**limit)[:3] == ("Looking.", [], "length")
    assert agent.ask(**limit)[1:3] == ([], "length")
    assert agent.ask(**limit).calls == [GOT_CLEAN]


@not_native
def test_an_upstream_error_passes_through(rig, agent):
    rig.upstream.play(Error(429, "Slow down."))
    with pytest.raises(STATUS_ERRORS) as raised:
        agent.ask()
    assert raised.value.status_code == 429 and rig.upstream.sent == [rig.wire.got]


@not_native
def test_an_upstream_error_on_a_retry_keeps_its_type_and_its_time_to_wait(rig, agent):
    rig.upstream.play(Reply(REFUSED), Error(429, "Slow down.", "rate_limit_error"))
    error = assert_fails(rig, agent, "Slow down.")
    assert b"rate_limit_error" in rig.wire.got and len(rig.upstream.bodies) == 2
    if agent.streams:
        assert b"status 429; try again in 7s" in rig.wire.got
    else:
        assert (error.status_code, error.response.headers["Retry-After"]) == (429, "7")


@pytest.mark.parametrize("failure", [Error(429, "Slow down."), Error(400, "Too long.")], ids=["busy", "rejected"])
def test_an_upstream_error_on_a_retry_leaves_a_first_reply_with_nothing_blocked(rig, agent, failure):
    turn = turn_of(rig, agent, Reply("Looking.", REPAIRABLE, ASKED, CLEAN), failure)
    assert turn[:4] == ("Looking.", [GOT_REPAIRED, GOT_ASKED, GOT_CLEAN], "calls", (INPUT_TOKENS, OUTPUT_TOKENS))
    assert turn_of(rig, agent, Reply(UNSURE), failure)[:3] == (UNSURE, [], "done")
    assert turn_of(rig, agent, Reply(CLEAN, REFUSED), failure)[1:3] == ([GOT_CLEAN], "calls")
    assert rig.gateway.said("asking again failed")


@not_native
def test_a_retry_that_breaks_off_leaves_the_first_reply_too(rig, agent):
    broken = Reply("Then.", CLEAN, edit=lambda sent: list(sent)[:2])
    assert turn_of(rig, agent, Reply(ASKED), broken).calls == [GOT_ASKED]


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
    replies = [[CLEAN], [REPAIRABLE], [AS_TEXT], [Thought("Hm."), REFUSED], [REPAIRABLE, CLEAN], ["Done."]]
    rig.upstream.play(*(Reply(*parts) for parts in replies))
    turns = [agent.ask() for _ in range(5)]
    assert [turn.calls for turn in turns] == [[GOT_CLEAN], [GOT_REPAIRED], [GOT_TEXT], [GOT_REPAIRED, GOT_CLEAN], []]
    assert turns[-1].text == "Done." and len(rig.upstream.bodies) == len(replies)
