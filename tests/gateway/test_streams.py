"""The traps of the three APIs, and the oddities of the servers that copy them."""

import json

import openai
import pytest

from argrepair_server.core.providers.sse import Parser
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
from tests.support.upstream import OUTPUT_TOKENS, Call, Choices, Custom, Reply, Search, Thought

each_api = pytest.mark.parametrize("api", AGENTS)
each_form = pytest.mark.parametrize("streams", [False, True], ids=["whole", "streamed"])
each_newline = pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"], ids=["lf", "crlf", "cr"])


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with rig_in(tmp_path_factory.mktemp("streams")) as rig:
        yield rig


def ask(rig, agent, *replies, **options):
    rig.upstream.play(*replies)
    turn = agent.ask(**options)
    assert len(rig.upstream.bodies) == len(replies)
    return turn


def deltas_of(events):
    return [choice["delta"] for event in events if isinstance(event, dict) for choice in event["choices"]]


def pieces_of(events):
    return [piece for delta in deltas_of(events) for piece in delta.get("tool_calls", ())]


# Chunks and lines


@each_newline
def test_events_do_not_depend_on_where_reads_end(newline):
    lines = [": hello", "", "event: a", 'data: {"text":', 'data: "é"}', "id: 1", "", "data:[DONE]", "", ""]
    data = newline.join(lines).encode()
    for reads in [[data[:at], data[at:]] for at in range(len(data))] + [[bytes([byte]) for byte in data]]:
        parser = Parser()
        events = [event for read in reads for event in parser.feed(read)]
        assert [(event.name, event.data) for event in events] == [(None, None), ("a", {"text": "é"}), (None, "[DONE]")]
        assert b"".join(event.raw for event in events) == data


@each_api
@pytest.mark.parametrize(("size", "newline", "step"), [(1, "\n", None), (3, "\r\n", 7), (999, "\r", 3)])
def test_any_chunking_and_line_ending_gives_the_same_turn(rig, api, size, newline, step):
    agent, form = AGENTS[api](rig, streams=True), {"size": size, "newline": newline, "step": step}
    turn = ask(rig, agent, Reply(MALFORMED, **form), Reply(f"<think>Voilà.</think>\n{AS_TEXT}", **form))
    assert turn[:3] == ("<think>Voilà.</think>", [GOT_TEXT], "calls")
    assert ask(rig, agent, Reply("a <b\n", CLEAN, **form))[:2] == ("a <b\n", [GOT_CLEAN])
    assert ask(rig, agent, Reply("a <b\n", **form)).text == "a <b\n" and rig.is_as_sent()


@each_api
@pytest.mark.parametrize("call", [CLEAN, REPAIRABLE], ids=["clean", "repaired"])
def test_comments_and_unknown_fields_pass(rig, api, call):
    def add(events):
        return [events[0] | {"novel": 1}, *events[1:-3], ": still here", *events[-3:]]

    assert ask(rig, AGENTS[api](rig, streams=True), Reply("Looking.", call, edit=add)).calls
    assert b'"novel"' in rig.wire.got and b": still here" in rig.wire.got


def test_a_trusted_dialect_runs_after_prose_in_one_request(tmp_path):
    with rig_in(tmp_path, "--dialect", "hermes") as rig:
        for agent in AGENTS.values():
            turn = ask(rig, agent(rig, streams=True), Reply(f"Looking.\n{AS_TEXT}"))
            assert turn[:3] == ("Looking.", [GOT_TEXT], "calls")


# Tools that are not checked


@each_api
@each_form
def test_a_custom_call_is_left_alone(rig, api, streams):
    agent, custom = AGENTS[api](rig, streams), Custom("ls -l {a, b and enough for two deltas")
    agent.tools.append(agent.custom_tool)
    got = ("bash", {"command": custom.text} if api == "messages" else custom.text)
    assert ask(rig, agent, Reply(custom)).calls == [got] and (streams or rig.is_as_sent())
    assert ask(rig, agent, Reply(custom, REPAIRABLE)).calls == [got, GOT_REPAIRED]
    assert ask(rig, agent, Reply(custom, REFUSED), Reply(CLEAN)).calls == [GOT_CLEAN]
    assert ask(rig, agent, *[Reply(custom, REFUSED)] * 3)[1:3] == ([], "done")


@pytest.mark.parametrize("api", ["responses", "messages"])
@each_form
def test_a_server_tool_is_left_alone(rig, api, streams):
    agent = AGENTS[api](rig, streams)
    assert ask(rig, agent, Reply(Search("pelicans"), "Found.", REPAIRABLE))[:2] == ("Found.", [GOT_REPAIRED])
    assert ask(rig, agent, Reply(Search("herons"), REFUSED), Reply(CLEAN)).calls == [GOT_CLEAN]
    assert b"pelicans" in rig.upstream.bodies[0] and b"herons" in rig.upstream.bodies[1]


@each_api
@each_form
def test_a_call_that_cannot_be_checked_passes_if_it_is_whole(rig, api, streams):
    agent = AGENTS[api](rig, streams)
    agent.tools.append(agent.tool("odd", {"type": "strin"}))
    assert ask(rig, agent, Reply(Call("odd", '{"a":  "1"}'))).calls == [("odd", {"a": "1"})]
    assert rb"{\"a\":  \"1\"}" in rig.wire.got if streams else rig.is_as_sent()
    assert ask(rig, agent, Reply("Hm.", CUT._replace(name="odd"), stop="length"))[1:3] == ([], "length")
    assert len(rig.gateway.said("unchecked odd")) == 1


@each_form
def test_a_tool_that_a_stored_prompt_may_hold_is_not_unknown(rig, streams):
    turn = ask(rig, ResponsesAgent(rig, streams), Reply(Call("other", '{"a": 1}')), prompt={"id": "p"})
    assert turn.calls == [("other", {"a": 1})]


@each_form
def test_a_repaired_name_stays_within_the_tool_choice(rig, streams):
    agent, choice = ChatAgent(rig, streams), {"type": "function", "function": {"name": "finish"}}
    agent.tools.append(agent.tool("finish", {"type": "object"}))
    assert ask(rig, agent, Reply(REPAIRABLE), Reply(Call("finish", "{}")), tool_choice=choice).calls == [("finish", {})]


# Chat Completions


@each_form
def test_several_choices_are_each_repaired_and_never_retried(rig, streams):
    replies = Reply("Hello."), Reply(REPAIRABLE), Reply(AS_TEXT), Reply(REFUSED)
    choices = ask(rig, ChatAgent(rig, streams), Choices(*replies), n=4).reply.choices
    assert [choice.finish_reason for choice in choices] == ["stop", "tool_calls", "tool_calls", "stop"]
    calls = [[call.function for call in choice.message.tool_calls or ()] for choice in choices]
    got = [[(call.name, json.loads(call.arguments)) for call in each] for each in calls]
    assert got == [[], [GOT_REPAIRED], [GOT_TEXT], []]
    assert choices[0].message.content == "Hello." and "path" in choices[3].message.content
    ask(rig, ChatAgent(rig, streams), Choices(Reply("Hello."), Reply(CLEAN)), n=2)
    assert streams or rig.is_as_sent()


def no_index(events):
    for piece in pieces_of(events):
        del piece["index"]
    return events


def one_index(events):
    for piece in pieces_of(events):
        piece["index"] = 0
    return events


def repeated_labels(events):
    first = {}
    for piece in pieces_of(events):
        head = first.setdefault(piece["index"], piece)
        piece.update(id=head["id"], type="function", function={**head["function"], **piece["function"]})
    return events


def split_name(events):
    first, second = pieces_of(events)[:2]
    first["function"]["name"], second["function"]["name"] = "Read", "_File"
    return events


def an_object(events):
    pieces_of(events)[1]["function"]["arguments"] = json.loads(REPAIRABLE.arguments)
    return events


def one_chunk(events):
    delta = {**deltas_of(events)[0], "tool_calls": pieces_of(events)}
    return [{**events[0], "choices": [{"index": 0, "delta": delta, "finish_reason": "stop"}]}, *events[-2:]]


def usage_beside_the_reason(events):
    return [*events[:-3], {**events[-3], "usage": events[-2]["usage"]}]


@pytest.mark.parametrize(
    "edit", [no_index, one_index, repeated_labels, split_name, an_object, one_chunk, usage_beside_the_reason]
)
def test_the_ways_in_which_servers_send_calls(rig, edit):
    reply = Reply("Looking.", REPAIRABLE, CLEAN, size=99, edit=edit)
    turn = ask(rig, ChatAgent(rig, streams=True), reply)
    assert turn[:2] == ("Looking.", [GOT_REPAIRED, GOT_CLEAN])
    assert (b'"choices": []' in rig.wire.got) == (edit is not usage_beside_the_reason)


@pytest.mark.parametrize("edit", [no_index, one_index])
def test_a_signature_in_a_delta_of_its_own_stays_with_its_call(rig, edit):
    signature = {"google": {"thought_signature": "signed"}}

    def sign(events):
        choice = {"index": 0, "delta": {"tool_calls": [{"index": 0, "extra_content": signature}]}}
        return [*edit(events[:-3]), {**events[0], "choices": [choice]}, *events[-3:]]

    turn = ask(rig, ChatAgent(rig, streams=True), Reply(REFUSED, edit=sign), Reply(REPAIRABLE, edit=sign))
    assert rig.upstream.request(1)["messages"][1]["tool_calls"][0]["extra_content"] == signature
    assert turn.calls == [GOT_REPAIRED] and turn.reply.choices[0].message.tool_calls[0].extra_content == signature


@each_form
@pytest.mark.parametrize("arguments", [CUT.arguments, "{}"], ids=["open", "closed-by-the-server"])
def test_tool_calls_at_the_token_limit_is_a_cut(rig, streams, arguments):
    agent = ChatAgent(rig, streams)
    agent.tools.append(agent.tool("clean_up", {"type": "object", "properties": {"path": {"type": "string"}}}))
    cut = Call("clean_up", arguments)
    assert ask(rig, agent, Reply(cut), max_tokens=OUTPUT_TOKENS)[1:3] == ([], "length")
    assert ask(rig, agent, Reply(CLEAN, cut), max_completion_tokens=OUTPUT_TOKENS).calls == [GOT_CLEAN]
    assert ask(rig, agent, Reply(Call("clean_up", "{}")), max_tokens=OUTPUT_TOKENS + 1).calls == [("clean_up", {})]


# Thinking


@each_form
def test_thinking_blocks_keep_their_signatures(rig, streams):
    agent = MessagesAgent(rig, streams)
    repaired = ask(rig, agent, Reply(Thought("First."), REPAIRABLE))
    retried = ask(rig, agent, Reply(Thought("Second."), REFUSED), Reply(Thought("Third."), CLEAN))
    assert rig.upstream.request(1)["messages"][-2]["content"][0]["signature"] == "signed Second."
    # The third is signed for a history with the refusal in it, which the agent does not have.
    for turn, thought in (repaired, "First."), (retried, "Second."):
        assert [block.type for block in turn.reply.content] == ["thinking", "tool_use"]
        assert turn.reply.content[0].signature == f"signed {thought}"


@each_form
def test_reasoning_items_go_back_whole_when_nothing_is_stored(rig, streams):
    turn = ask(rig, ResponsesAgent(rig, streams), Reply(Thought("sealed"), REFUSED), Reply(CLEAN), store=False)
    _, reasoning, call, _ = rig.upstream.request(1)["input"]
    assert turn.calls == [GOT_CLEAN] and reasoning["encrypted_content"] == "sealed" and "id" not in call


def test_the_block_after_an_unfinished_one_may_have_its_index(rig):
    def resume(events):
        next(event for event in events if event["type"] == "content_block_stop")["incomplete"] = True
        return [event | {"index": 0} if "index" in event else event for event in events]

    turn = ask(rig, MessagesAgent(rig, streams=True), Reply(REPAIRABLE, CLEAN, CUT, stop="length", edit=resume))
    assert turn.calls == [GOT_CLEAN]


# Responses


@pytest.mark.parametrize("start", [1, 2], ids=["only-the-call", "nothing"])
def test_the_last_event_may_leave_items_out(rig, start):
    def drop(events):
        del events[-1]["response"]["output"][:start]
        return events

    turn = ask(rig, ResponsesAgent(rig, streams=True), Reply(Thought("Hm."), REPAIRABLE, edit=drop))
    assert turn.calls == [GOT_REPAIRED] and len(turn.reply.output) == 2


STORED = {
    "retry": ([[REFUSED], [CLEAN]], [GOT_CLEAN]),
    "retry-with-fewer-calls": ([[CLEAN, REFUSED], [REPAIRABLE]], [GOT_REPAIRED]),
    "retry-with-more-calls": ([[REFUSED], [CLEAN, REPAIRABLE]], [GOT_CLEAN, GOT_REPAIRED]),
    "retry-beside-a-custom-call": ([[Custom("ls"), REFUSED], [CLEAN]], [GOT_CLEAN]),
    "retry-in-prose": ([[REFUSED], ["I cannot."]], []),
    "last-refusal": ([[CLEAN, REFUSED]] * 3, []),
    "text": ([[f"{AS_TEXT}\n{AS_TEXT}"]], [GOT_TEXT, GOT_TEXT]),
    "refused-text": ([[REFUSED_AS_TEXT], [CLEAN]], [GOT_CLEAN]),
}


@pytest.mark.parametrize("keeper", ["previous_response_id", "conversation"])
@each_form
@pytest.mark.parametrize(("replies", "calls"), STORED.values(), ids=STORED)
def test_what_the_upstream_stores_stays_valid(rig, keeper, streams, replies, calls):
    agent = ResponsesAgent(rig, streams)
    agent.keeper = keeper
    rig.upstream.play(*(Reply(*parts, size=99) for parts in [*replies, [CLEAN], ["Done."]]))
    assert [agent.ask().calls for _ in range(3)] == [calls, [GOT_CLEAN], []]
    seen = rig.upstream.responses.context
    assert [item.get("content") for item in seen].count("Go.") == 1
    assert [item.get("output") for item in seen].count("ok") == len(calls) + 1


def test_a_result_is_not_stored_as_that_of_another_call(rig):
    agent = ResponsesAgent(rig, streams=True)
    agent.keeper = "previous_response_id"
    rig.upstream.play(Reply(CLEAN, REFUSED), Reply(REPAIRABLE), Reply("Done."))
    assert agent.ask().calls == [GOT_REPAIRED] and agent.ask().text == "Done."
    seen = rig.upstream.responses.context
    clean = next(item["call_id"] for item in seen if item.get("arguments") == CLEAN.arguments)
    assert [item["output"] for item in seen if item.get("call_id") == clean and "output" in item] != ["ok"]


def test_an_agents_own_broken_history_gets_the_upstreams_error(rig):
    agent = ResponsesAgent(rig, streams=False)
    agent.history.append({"type": "function_call_output", "call_id": "lost", "output": "ok"})
    rig.upstream.play()
    with pytest.raises(openai.BadRequestError, match="No tool call found"):
        agent.ask()
    assert len(rig.upstream.bodies) == 1
