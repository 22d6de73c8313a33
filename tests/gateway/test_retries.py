"""What servers demand of a retry and of the agent's next turn, and replies that do not say how they ended."""

import json
import re

import pytest

from tests.support.sdk_agents import (
    AGENTS,
    AS_TEXT,
    CLEAN,
    CUT,
    GOT_CLEAN,
    GOT_REPAIRED,
    REFUSED,
    REPAIRABLE,
    ChatAgent,
    MessagesAgent,
    ResponsesAgent,
    rig_in,
)
from tests.support.upstream import Rejected, Reply, Search, Thought

each_form = pytest.mark.parametrize("streams", [False, True], ids=["whole", "streamed"])


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with rig_in(tmp_path_factory.mktemp("retries")) as rig:
        yield rig


def two_turns(rig, agent, *replies, **options):
    """The first turn, which takes all the replies. The upstream accepts the history that it leaves."""
    rig.upstream.play(*replies, Reply("Done."))
    turn = agent.ask(**options)
    assert agent.ask(**options).text == "Done."
    return turn


def objects_in(value):
    if isinstance(value, dict):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from objects_in(item)


def ids_in(request):
    return [
        each[key] for each in objects_in(request) for key in ("tool_call_id", "call_id", "tool_use_id") if key in each
    ]


# Mistral's templates


@pytest.mark.parametrize("api", AGENTS)
@each_form
def test_a_call_in_text_has_an_id_that_mistrals_templates_take(rig, api, streams):
    bad = '[TOOL_CALLS]read_file[ARGS]{"limit": 5}'
    turn = two_turns(rig, AGENTS[api](rig, streams), Reply(bad), Reply(f"{AS_TEXT}\n{AS_TEXT}"))
    retry, later = (set(ids_in(rig.upstream.request(at))) for at in (1, 2))
    assert (len(turn.calls), len(retry), len(later)) == (2, 1, 2)
    assert all(re.fullmatch("[A-Za-z0-9]{9}", id) for id in retry | later)


@each_form
@pytest.mark.parametrize(
    "text",
    [
        '[TOOL_CALLS]read_file[CALL_ID]Ab3dE6gH9[ARGS]{"path": "c"}',
        '[TOOL_CALLS][{"name": "read_file", "arguments": {"path": "c"}, "id": "Ab3dE6gH9"}]',
    ],
    ids=["marker", "envelope"],
)
def test_the_models_own_id_is_kept_unless_it_is_taken(rig, streams, text):
    agent = ChatAgent(rig, streams)
    rig.upstream.play(Reply(text), Reply(text.replace('"c"', '"d"')))
    first, second = (agent.ask().reply.choices[0].message.tool_calls[0].id for _ in range(2))
    assert first == "Ab3dE6gH9" != second and len(second) == 9


@each_form
def test_ids_that_a_server_uses_again_in_a_retry_are_set_apart(rig, streams):
    def numbered(sent):
        return json.loads(re.sub(r"call_\d+_0_", "call_", json.dumps(sent)))

    replies = Reply(CLEAN, REFUSED, edit=numbered), Reply(REPAIRABLE, edit=numbered)
    assert two_turns(rig, ChatAgent(rig, streams), *replies).calls == [GOT_CLEAN, GOT_REPAIRED]
    assert len(set(ids_in(rig.upstream.request(2)))) == 2


# Chat Completions


def with_details(*fragments):
    """Add OpenRouter's `reasoning_details`: in fragments to a stream, and as their sum to a whole reply."""

    def edit(sent):
        message = None if isinstance(sent, list) else sent["choices"][0]["message"]
        call = next(each["id"] for each in objects_in(sent) if each.get("type") == "function")
        details = [{**each, "id": call} if "data" in each else each for each in fragments]
        if message is None:
            deltas = [{"reasoning_details": [{**each, "index": 0}]} for each in details]
            return [{**sent[0], "choices": [{"index": 0, "delta": delta}]} for delta in deltas] + sent
        text = {"text": "".join(each.get("text", "") for each in details)} if "data" not in details[0] else {}
        message["reasoning_details"] = [{**details[-1], **text, "index": 0}]
        return sent

    return edit


def thinking(text):
    kind = {"type": "reasoning.text"}
    return with_details({**kind, "text": text[:2]}, {**kind, "text": text[2:]}, {**kind, "signature": f"signed {text}"})


@each_form
def test_openrouters_thinking_is_whole_in_the_retry_and_in_the_next_turn(rig, streams):
    replies = Reply(REFUSED, edit=thinking("First.")), Reply(CLEAN, edit=thinking("Second."))
    assert two_turns(rig, ChatAgent(rig, streams), *replies).calls == [GOT_CLEAN]
    for at in (1, 2):
        (detail,) = rig.upstream.request(at)["messages"][1]["reasoning_details"]
        assert (detail["text"], detail["signature"]) == ("First.", "signed First.")


@each_form
def test_a_signature_that_openrouter_binds_to_a_call_goes_with_that_call(rig, streams):
    one, two = (with_details({"type": "reasoning.encrypted", "data": data}) for data in ("one", "two"))
    two_turns(rig, ChatAgent(rig, streams), Reply(REFUSED, edit=one), Reply(CLEAN, edit=two))
    message = rig.upstream.request(2)["messages"][1]
    assert {each["id"]: each["data"] for each in message["reasoning_details"]}[message["tool_calls"][0]["id"]] == "two"


def test_a_retry_does_not_go_on_with_the_agents_last_message(rig):
    prefill = {"continue_final_message": True, "add_generation_prompt": False}
    two_turns(rig, ChatAgent(rig, streams=False), Reply(REFUSED), Reply(CLEAN), extra_body=prefill)
    assert rig.upstream.request(1).keys().isdisjoint(prefill)


# Responses


@pytest.fixture
def pairs(rig, monkeypatch):
    """Make the upstream insist, as OpenAI does, that stored reasoning and the items that it led to stay together."""
    api, follower, leader = rig.upstream.responses, {}, {}
    check, whole = api.check, api.whole

    def check_pairs(request):
        check(request)
        ids = [item.get("id") for item in api.context]
        for id, following in zip(ids, [*ids[1:], None], strict=False):
            if follower.get(id, following) != following:
                raise Rejected(f"Item '{id}' of type 'reasoning' was provided without its required following item.")
            if leader.get(id, id) not in ids:
                raise Rejected(f"Item '{id}' of type 'function_call' was provided without its required 'reasoning'.")

    def note_pairs(*given):
        reply = whole(*given)
        first, *rest = reply["output"]
        if first["type"] == "reasoning" and rest:
            follower[first["id"]] = rest[0]["id"]
            leader.update({item["id"]: first["id"] for item in rest})
        return reply

    monkeypatch.setattr(api, "check", check_pairs)
    monkeypatch.setattr(api, "whole", note_pairs)


@pytest.mark.usefixtures("pairs")
@pytest.mark.parametrize("keeper", [None, "previous_response_id"])
@each_form
@pytest.mark.parametrize(
    ("first", "later", "calls", "needs_no_mending"),
    [
        ([REFUSED], [CLEAN], [GOT_CLEAN], True),
        ([REFUSED], ["Again.", CLEAN], [GOT_CLEAN], True),
        (["Looking.", REFUSED], [CLEAN], [GOT_CLEAN], True),
        ([CLEAN, REFUSED], [CLEAN, REPAIRABLE], [GOT_CLEAN, GOT_REPAIRED], True),
        ([REFUSED], [CLEAN, REPAIRABLE], [GOT_CLEAN, GOT_REPAIRED], False),
        ([REFUSED], ["I cannot."], [], False),
        ([AS_TEXT.replace("path", "nowhere")], [CLEAN], [GOT_CLEAN], False),
    ],
    ids=["one", "with-prose", "after-prose", "kept", "two-for-one", "in-words", "text"],
)
def test_stored_reasoning_keeps_the_item_after_it(rig, keeper, streams, first, later, calls, needs_no_mending):
    agent = ResponsesAgent(rig, streams)
    agent.keeper = keeper
    assert two_turns(rig, agent, Reply(Thought("one"), *first), Reply(Thought("two"), *later)).calls == calls
    assert not (needs_no_mending and rig.upstream.rejections)


# Messages


def in_a_container(caller, result_of=None):
    """Give a reply a container and its calls a `caller`, and start it with the result of an earlier server tool."""

    def edit(sent):
        for each in list(objects_in(sent)):
            if each.get("type") == "tool_use":
                each["caller"] = caller
            if each.get("stop_reason"):
                each["container"] = {"id": "box", "expires_at": "2027-01-01T00:00:00Z"}
            if each.get("type") == "server_tool_use":
                each["id"] = "srvtoolu_1"
            if each.get("type") == "thinking" and result_of:
                each.clear()
                each |= {"type": "web_search_tool_result", "tool_use_id": result_of, "content": []}
        if result_of and isinstance(sent, list):
            return [event for event in sent if "delta" not in event or event.get("index") != 0]
        return sent

    return edit


@each_form
def test_a_server_tool_beside_a_held_call_is_carried_forward_with_its_result(rig, streams):
    direct = {"type": "direct"}
    first = Reply(Search("herons"), REFUSED, edit=in_a_container(direct))
    later = Reply(Thought("Stands for the result."), CLEAN, edit=in_a_container(direct, "srvtoolu_1"))
    turn = two_turns(rig, MessagesAgent(rig, streams), first, later)
    retry = rig.upstream.request(1)
    search, call = retry["messages"][1]["content"]
    assert (retry["container"], search["id"], call["caller"]) == ("box", "srvtoolu_1", direct)
    assert [block["type"] for block in retry["messages"][2]["content"]] == ["tool_result"]
    assert [block.type for block in turn.reply.content] == ["server_tool_use", "web_search_tool_result", "tool_use"]
    assert turn.calls == [GOT_CLEAN] and b'"box"' in rig.upstream.sent[1]


@each_form
def test_a_call_of_the_providers_own_code_is_not_kept(rig, streams):
    edit = in_a_container({"type": "code_execution_20250825", "tool_id": "srvtoolu_1"})
    turn = two_turns(rig, MessagesAgent(rig, streams), Reply(CLEAN, REFUSED, edit=edit), Reply(CLEAN, edit=edit))
    assert turn.calls == [GOT_CLEAN] and b"is accepted" not in rig.upstream.bodies[1]
    assert turn.reply.container.id == "box"


@pytest.mark.parametrize("api", ["responses", "messages"])
@each_form
def test_what_the_provider_did_in_every_try_is_carried_forward(rig, api, streams):
    replies = Reply(Search("one"), REFUSED), Reply(Search("two"), REFUSED), Reply(Search("three"), CLEAN)
    assert two_turns(rig, AGENTS[api](rig, streams), *replies).calls == [GOT_CLEAN]
    assert [each["query"] for each in objects_in(rig.upstream.request(3)) if "query" in each] == ["one", "two", "three"]


# No stop reason


def ending(reason):
    def edit(reply):
        holder = reply["choices"][0] if "choices" in reply else reply
        holder[next(key for key in ("finish_reason", "stop_reason", "status") if key in holder)] = reason
        return reply

    return edit


@pytest.mark.parametrize("reason", [None, "requires_action"])
@pytest.mark.parametrize("api", AGENTS)
def test_a_whole_reply_with_no_listed_stop_reason_loses_no_call_in_silence(rig, api, reason):
    agent, edit = AGENTS[api](rig, streams=False), ending(reason)
    # Only text shows that arguments are whole, and Messages has them as an object.
    again = [Reply(REPAIRABLE)] if api == "messages" else []
    turn = two_turns(rig, agent, Reply(CLEAN, REPAIRABLE, edit=edit), *again)
    assert (turn.calls, turn.stop) == ([GOT_CLEAN, GOT_REPAIRED], "calls")
    assert getattr(turn.reply, "status", "completed") == "completed"
    assert two_turns(rig, agent, Reply(CUT, edit=edit), Reply(CLEAN)).calls == [GOT_CLEAN]
    rig.upstream.play(*[Reply(CUT, edit=edit)] * 3)
    with pytest.raises(Exception, match="blocked after 3 tries"):
        agent.ask()
