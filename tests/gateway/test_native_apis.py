"""What an agent on the official SDK of Ollama or Gemini gets for each kind of reply, streamed and not."""

import contextlib
import json
import time

import pytest

from tests.support.client import patched
from tests.support.native_agents import AGENTS, BLOCKED, ERRORS, STREAMS, post, rig_in
from tests.support.native_upstream import Unread
from tests.support.sdk_agents import AS_TEXT, CLEAN, GOT_CLEAN, GOT_REPAIRED, GOT_TEXT, REPAIRABLE, SCHEMA
from tests.support.upstream import INPUT_TOKENS, OUTPUT_TOKENS, Call, Error, Reply, Thought

BARE = '{"name": "read_file", "arguments": {"path": "c"}}'


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with rig_in(tmp_path_factory.mktemp("native")) as rig:
        yield rig


@pytest.fixture(params=[f"{api}-{form}" for api in AGENTS for form in ("whole", "streamed")])
def agent(rig, request):
    api, form = request.param.split("-")
    return AGENTS[api](rig, streams=form == "streamed")


def turn_of(rig, agent, *replies, **options):
    """A turn that takes just these replies, and whose history the upstream then accepts."""
    rig.upstream.play(*replies)
    turn = agent.ask(**options)
    assert len(rig.upstream.bodies) == len(replies) and rig.upstream.bodies[0] == rig.wire.asked
    assert b"held" not in rig.wire.got
    rig.upstream.script.append(Reply("Done."))
    assert agent.ask().text == "Done." and not rig.upstream.rejections
    return turn


def test_a_tool_loop_of_several_turns(rig, agent):
    turns = [
        ([Reply(Thought("Hm."), "Looking.", CLEAN, REPAIRABLE)], [GOT_CLEAN, GOT_REPAIRED]),
        ([Reply(BLOCKED), Reply(REPAIRABLE)], [GOT_REPAIRED]),
        ([Reply(AS_TEXT, size=5)], [GOT_TEXT]),
        ([Reply(Thought("Hm."), Unread()), Reply(CLEAN)], [GOT_CLEAN]),
        ([Reply("Done.")], []),
    ]
    rig.upstream.play(*(reply for replies, _ in turns for reply in replies))
    assert [agent.ask().calls for _ in turns] == [calls for _, calls in turns]
    assert not rig.upstream.script and not rig.upstream.rejections
    assert rig.upstream.bodies[-1].count(b'"ok"') == 5 and b"held" not in rig.upstream.bodies[-1]
    assert rig.gateway.said("read_file from m repaired") and rig.gateway.said("could not parse a call (asking again)")


@pytest.mark.parametrize("step", [None, 1, 7])
def test_prose_keeps_its_bytes(rig, agent, step):
    prose = "Here is\na [list] of <b>é</b>:\n\n```json\n{}\n```\nread on\n"
    rig.upstream.play(Reply(Thought("Hm."), prose, size=7, step=step, newline="\r\n"))
    assert agent.ask().text == prose and [rig.wire.got] == rig.upstream.sent


def test_prose_around_a_call_comes_once(rig, agent):
    turn = turn_of(rig, agent, Reply("\n\nLook:\n", CLEAN, "And so.", size=3))
    assert turn == ("\n\nLook:\nAnd so.", [GOT_CLEAN], "stop", (INPUT_TOKENS, OUTPUT_TOKENS))


def test_a_retry_tells_the_model_why_and_reports_the_agents_own_input(rig, agent):
    turn = turn_of(rig, agent, Reply(Thought("Hm."), "First.", BLOCKED, CLEAN), Reply(Thought("Oh."), "Then.", CLEAN))
    assert turn.calls == [GOT_CLEAN] and turn.usage[0] == INPUT_TOKENS
    assert turn.text.endswith("Then.") and turn.text.count("First.") <= 1
    assert json.dumps(rig.upstream.request(1)).count("dry_run") > 1


@pytest.mark.parametrize("before", [[], ["Looking."], [BLOCKED], [CLEAN]], ids=["alone", "prose", "blocked", "clean"])
def test_a_call_that_the_server_cannot_parse_gets_more_tries(rig, agent, before):
    turn = turn_of(rig, agent, Reply(*before, Unread()), Reply(Unread()), Reply("Then.", REPAIRABLE))
    assert turn.calls == [GOT_REPAIRED] and turn.text in ("Then.", "Looking.\n\nThen.")
    assert b"could not be parsed" in rig.upstream.bodies[1]


def test_a_call_that_the_server_never_parses_does_not_end_like_success(rig, agent):
    rig.upstream.play(*[Reply("Looking.", CLEAN, Unread())] * 3)
    try:
        assert agent.ask()[1:3] == ([], "MALFORMED_FUNCTION_CALL")
    except ERRORS as error:
        assert "XML syntax error" in str(error)
    assert len(rig.upstream.bodies) == 3 and b"read_file" not in rig.wire.got


def test_after_a_limit_the_last_call_does_not_run(rig, agent):
    last = Call("read_file", '{"path": "held"}')
    assert turn_of(rig, agent, Reply(REPAIRABLE, last, stop="length"))[1:3] == ([GOT_REPAIRED], "length")
    assert turn_of(rig, agent, Reply("Now:", last), limit=OUTPUT_TOKENS)[:3] == ("Now:", [], "length")
    assert turn_of(rig, agent, Reply(CLEAN), limit=OUTPUT_TOKENS + 1).calls == [GOT_CLEAN]


def test_bare_json_is_the_answer_under_an_output_format(rig, agent):
    assert turn_of(rig, agent, Reply(BARE), is_json=True)[:2] == (BARE, [])
    assert turn_of(rig, agent, Reply(BARE.replace('"c"', '"d"')))[:2] == ("", [("read_file", {"path": "d"})])


def test_a_call_that_the_system_prompt_has_is_asked_about(rig, agent):
    assert turn_of(rig, agent, Reply(AS_TEXT), Reply("Only an example."), system=f"Like so: {AS_TEXT}").calls == []


def test_another_error_of_the_upstreams_is_passed_on_at_once(rig, agent):
    rig.upstream.play(Error(500, "the model needs more memory"))
    with pytest.raises(ERRORS, match="more memory"):
        agent.ask()
    assert [rig.wire.got] == rig.upstream.sent


@pytest.mark.parametrize("api", STREAMS)
def test_a_stream_that_fails_or_just_ends_is_an_error_with_no_call(rig, api):
    error = {"error": "overloaded" if api == "ollama" else {"code": 503, "message": "overloaded"}}
    for end, words in (([error], "overloaded"), ([], "argrepair: the upstream's stream ended")):
        rig.upstream.play(Reply("Look.", CLEAN, edit=lambda chunks, end=end: chunks[:-1] + end))
        with pytest.raises(ERRORS, match=words):
            STREAMS[api](rig, streams=True).ask()
        assert b"read_file" not in rig.wire.got and len(rig.upstream.bodies) == 1


def test_observing_changes_nothing_and_asks_nothing(tmp_path):
    with rig_in(tmp_path, "--observe") as rig:
        for make in AGENTS.values():
            for streams in (False, True):
                for reply in (Reply(REPAIRABLE, BLOCKED), Reply("Look.", Unread())):
                    rig.upstream.play(reply)
                    with contextlib.suppress(*ERRORS):
                        make(rig, streams=streams).ask()
                    assert [rig.wire.got] == rig.upstream.sent


def test_keep_alives_leave_no_trace_in_a_reply_or_an_error(tmp_path):
    def slowly(chunks):
        return [each for chunk in chunks for each in (chunk, lambda: time.sleep(0.05))]

    hasty = patched("from argrepair_server.gateway import outbound\noutbound.KEEP_ALIVE_SECONDS = 0.005")
    signs = {"ollama": b'"content": ""}, "done": false}\n', "gemini": b"data:   ", "array": b"}  "}
    with rig_in(tmp_path, command=hasty) as rig:
        for api, make in STREAMS.items():
            rig.upstream.play(Reply("Look here.", BLOCKED, size=5, edit=slowly), Reply(REPAIRABLE, edit=slowly))
            assert make(rig, streams=True).ask()[:2] == ("Look here.", [GOT_REPAIRED]) and signs[api] in rig.wire.got
            rig.upstream.play(Reply("Look.", CLEAN, edit=lambda chunks: slowly(chunks[:-1])))
            with pytest.raises(ERRORS, match="stream ended"):
                make(rig, streams=True).ask()


def test_ollama_streams_unless_told_not_to_and_ids_pair_a_retrys_results(rig):
    rig.upstream.play(Reply(BLOCKED, CLEAN), Reply(REPAIRABLE, CLEAN))
    tools = [{"type": "function", "function": {"name": "read_file", "parameters": SCHEMA}}]
    request = {"model": "m", "messages": [{"role": "user", "content": "Go."}], "tools": tools, "tool_choice": "none"}
    *chunks, last = map(json.loads, post(rig, "/api/chat", request).text.splitlines())
    calls = [call for chunk in chunks for call in chunk["message"].get("tool_calls", ())]
    assert [(call["id"], call["function"]["index"]) for call in calls] == [("call_2_0", 0), ("call_2_1", 1)]
    assert last["done"] and not rig.upstream.rejections


@pytest.mark.parametrize(
    "error",
    [
        "error parsing tool call: raw='{\"path\": \"held\"]', err=invalid character ']' after object key:value pair",
        "failed to parse JSON: unexpected end of JSON input",
        "failed to parse XML: XML syntax error on line 2: element <tool_call> closed by </arg_value>",
        "expected element type <function> but have <parameter>",
        "invalid character ']' after object key:value pair",
    ],
)
def test_each_of_ollamas_parsers_gets_another_try(rig, error):
    turn = turn_of(rig, AGENTS["ollama"](rig, streams=False), Reply(Unread(error)), Reply(CLEAN))
    assert turn.calls == [GOT_CLEAN] and "held" not in str(rig.gateway.lines)
