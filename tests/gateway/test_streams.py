"""The traps of the three APIs, and the oddities of the servers that copy them."""

import json

import anthropic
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
    SCHEMA,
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


@each_api
def test_a_bad_byte_in_a_comment_and_no_last_blank_line_do_no_harm(rig, api):
    def edit(events):
        last = events[-1] if api == "chat" else f"event: {events[-1]['type']}\ndata: {json.dumps(events[-1])}"
        return [*events[:-1], b": caf\xe9\n\n", last.encode()]

    agent = AGENTS[api](rig, streams=True)
    assert ask(rig, agent, Reply("Looking.", REPAIRABLE, edit=edit))[:3] == ("Looking.", [GOT_REPAIRED], "calls")
    assert ask(rig, agent, Reply("Hello.", edit=edit))[:3] == ("Hello.", [], "done")


@each_api
@pytest.mark.parametrize("lost", ['data: "/etc/shadow"}', '{"arguments": "/etc/shadow"}'])
def test_json_that_is_no_event_is_an_error(rig, api, lost):
    rig.upstream.play(Reply(CLEAN, edit=lambda events: [*events[:-3], lost, *events[-3:]]))
    with pytest.raises((openai.APIError, anthropic.APIError, RuntimeError)):
        AGENTS[api](rig, streams=True).ask()
    assert b"malformed" in rig.wire.got and b"shadow" not in rig.wire.got


@each_api
def test_what_follows_a_call_keeps_its_place(rig, api):
    turn = ask(
        rig, AGENTS[api](rig, streams=True), Reply("One.", REPAIRABLE, Thought("Hm."), Search("owls"), "Two.", CLEAN)
    )
    assert turn[:3] == ("One.Two.", [GOT_REPAIRED, GOT_CLEAN], "calls")
    if api == "messages":
        _, first, thought, search, _, _ = turn.reply.content
        assert (first.type, thought.signature, search.input) == ("tool_use", "signed Hm.", {"query": "owls"})
    elif api == "responses":
        _, first, thought, search, _, _ = turn.reply.output
        assert (first.type, thought.encrypted_content, search.action.query) == ("function_call", "Hm.", "owls")


@each_api
def test_text_that_may_be_a_call_for_too_long_to_queue_arrives_whole(rig, api):
    prose = f"Shall I run this?\n{AS_TEXT}\n{'And more. ' * 900}Shall I?"
    assert ask(rig, AGENTS[api](rig, streams=True), Reply(prose, size=4))[:3] == (prose, [], "done")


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
    assert ask(rig, agent, Reply(custom, REFUSED), Reply(custom, CLEAN)).calls == [got, GOT_CLEAN]
    assert ask(rig, agent, Reply(REFUSED, custom), Reply(CLEAN)).calls == [GOT_CLEAN]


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
    assert [choice.finish_reason for choice in choices] == ["stop", "tool_calls", "tool_calls", "length"]
    calls = [[call.function for call in choice.message.tool_calls or ()] for choice in choices]
    got = [[(call.name, json.loads(call.arguments)) for call in each] for each in calls]
    assert got == [[], [GOT_REPAIRED], [GOT_TEXT], []]
    assert choices[0].message.content == "Hello." and "was not run" in choices[3].message.content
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


def test_fragments_of_reasoning_details_are_merged_and_two_tries_never_are(rig):
    def think(text):
        def edit(events):
            detail = {"type": "reasoning.text", "index": 0}
            details = [
                {**detail, "text": text[:2]},
                {**detail, "text": text[2:]},
                {**detail, "signature": f"signed {text}"},
            ]
            choices = [{"index": 0, "delta": {"reasoning_details": [each]}} for each in details]
            chunks = [{**events[0], "choices": [choice]} for choice in choices]
            # The signature comes after the call has begun.
            return [*chunks[:2], *events[:-3], chunks[2], *events[-3:]]

        return edit

    def details_of(turn):
        return turn.reply.choices[0].message.reasoning_details

    whole = {"type": "reasoning.text", "index": 0, "text": "First.", "signature": "signed First."}
    assert details_of(ask(rig, ChatAgent(rig, streams=True), Reply(REPAIRABLE, edit=think("First.")))) == [whole]
    replies = Reply(MALFORMED, edit=think("First.")), Reply(CLEAN, edit=think("Second."))
    assert "Second" not in str(details_of(ask(rig, ChatAgent(rig, streams=True), *replies)))
    assert rig.upstream.request(1)["messages"][1]["reasoning_details"] == [whole]


def test_a_call_in_the_first_event_is_repaired(rig):
    def at_once(events):
        block = {**events[1]["content_block"], "input": json.loads(REPAIRABLE.arguments), "caller": {"type": "direct"}}
        return [
            {**events[0], "message": {**events[0]["message"], "content": [block], "stop_reason": "tool_use"}},
            events[-1],
        ]

    turn = ask(rig, MessagesAgent(rig, streams=True), Reply(REPAIRABLE, edit=at_once))
    assert turn[1:3] == ([GOT_REPAIRED], "calls") and turn.reply.content[0].caller.type == "direct"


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


def in_namespace(namespace):
    def edit(sent):
        for event in sent if isinstance(sent, list) else [{"response": sent}]:
            for item in [event["item"]] if "item" in event else event.get("response", {}).get("output", ()):
                item |= {"namespace": namespace} if item["type"] == "function_call" else {}
        return sent

    return edit


@each_form
def test_calls_in_a_namespace_are_repaired(rig, streams):
    agent, files = ResponsesAgent(rig, streams), in_namespace("mcp__files")
    other = agent.tool("read_file", {"type": "object", "properties": {"limit": {"type": "string"}}})
    agent.tools = [
        {"type": "namespace", "name": "mcp__files", "description": "Files.", "tools": agent.tools},
        {"type": "namespace", "name": "web", "description": "Pages.", "tools": [other, agent.tool("go", SCHEMA)]},
    ]

    def got(*replies):
        turn = ask(rig, agent, *replies)
        return [(item.namespace, *call) for item, call in zip(turn.reply.output, turn.calls, strict=True)]

    assert got(Reply(CLEAN, REPAIRABLE, edit=files)) == [("mcp__files", *GOT_CLEAN), ("mcp__files", *GOT_REPAIRED)]
    assert got(Reply(MALFORMED, edit=files), Reply(CLEAN, edit=files)) == [("mcp__files", *GOT_CLEAN)]
    refused = rig.upstream.request(1)["input"][-2]
    assert (refused["namespace"], refused["name"]) == ("mcp__files", "read_file")
    # Each namespace has its own schema, and one that the request does not list has none.
    for namespace in ("web", "unlisted"):
        sent = Reply(Call("read_file", '{"limit": "5"}'), edit=in_namespace(namespace))
        assert got(sent) == [(namespace, "read_file", {"limit": "5"})]
    # A call that leaves out the namespace gets it, if only one has the tool.
    assert got(Reply(Call("go", '{"path": "c"}'))) == [("web", "go", {"path": "c"})]
    assert got(Reply(AS_TEXT.replace("read_file", "go"))) == [("web", "go", {"path": "c"})]


STORED = {
    "retry": ([[REFUSED], [CLEAN]], [GOT_CLEAN]),
    "retry-with-fewer-calls": ([[REFUSED, CLEAN], [REPAIRABLE]], [GOT_REPAIRED]),
    "retry-with-a-kept-call": ([[CLEAN, REFUSED], [REPAIRABLE]], [GOT_CLEAN, GOT_REPAIRED]),
    "retry-with-more-calls": ([[REFUSED], [CLEAN, REPAIRABLE]], [GOT_CLEAN, GOT_REPAIRED]),
    "retry-beside-a-custom-call": ([[Custom("ls"), REFUSED], [CLEAN]], [("bash", "ls"), GOT_CLEAN]),
    "retry-in-prose": ([[REFUSED], ["I cannot."]], []),
    "last-refusal": ([[CLEAN, REFUSED]] * 3, [GOT_CLEAN]),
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
    rig.upstream.play(Reply(REFUSED, CLEAN), Reply(REPAIRABLE), Reply("Done."))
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
