"""The dispatcher is a gate, but a call that it only doubts runs when the model sends it again."""

import asyncio

import pytest

from argrepair_client import Dispatcher

TEXT_CALL = '<tool_call>{"name": "write", "arguments": {"path": "a.md"}}</tool_call>'
TOKEN = {"id": "c", "type": "function", "function": {"name": "write", "arguments": '{"path": "b.md<|im_end|>"}'}}
DOUBTS = {
    "echo": {"content": TEXT_CALL},
    "loose-echo": {"content": TEXT_CALL.replace('"path"', "path")},
    "thought": {"content": "", "reasoning_content": f"Hm.\n{TEXT_CALL.replace('a.md', 'b.md')}"},
    "token": {"content": None, "tool_calls": [TOKEN]},
    "loose-token": {"tool_calls": [TOKEN | {"function": {"name": "write", "arguments": "{path: 'b.md<|im_end|>'}"}}]},
}


def write(path: str) -> str:
    return "written"


def response(message):
    return {"choices": [{"index": 0, "message": {"role": "assistant", **message}, "finish_reason": "stop"}]}


@pytest.mark.parametrize("doubt", DOUBTS)
def test_each_history_has_its_own_question(client, doubt):
    dispatcher = Dispatcher([write], client=client)
    histories = [[{"role": "user", "content": "Please write a.md"}] for _ in "ab"]
    statuses = []
    for messages in histories * 2:
        turn = dispatcher.dispatch_reply(response(DOUBTS[doubt]), messages=messages)
        messages += [turn.reply["choices"][0]["message"], turn.outcomes[0].reply]
        statuses.append(turn.outcomes[0].status)
    assert statuses == ["refused", "refused", "ran", "ran"]


SENDERS = {
    "dispatch": lambda to, **named: to.dispatch([TOKEN], **named),
    "adispatch": lambda to, **named: asyncio.run(to.adispatch([TOKEN], **named)),
    "dispatch_reply": lambda to, **named: to.dispatch_reply(response(DOUBTS["thought"]), **named).outcomes,
    "adispatch_reply": lambda to, **named: asyncio.run(to.adispatch_reply(response(DOUBTS["token"]), **named)).outcomes,
}


@pytest.mark.parametrize("method", SENDERS)
def test_without_a_history_each_session_or_else_each_dispatcher_has_its_own(client, method):
    send, expected = SENDERS[method], ["refused", "refused", "ran", "ran"]
    dispatchers = [Dispatcher([write], client=client) for _ in "ab"]
    assert [send(dispatcher)[0].status for dispatcher in dispatchers * 2] == expected
    assert [send(dispatchers[0], session=method + name)[0].status for name in "abab"] == expected


@pytest.mark.parametrize("arguments", [{}, {"path": "a", "colour": "red"}])
def test_an_invalid_call_is_refused_every_time(client, arguments):
    dispatcher = Dispatcher([write], client=client)
    call = {"type": "tool_use", "id": "c", "name": "write", "input": arguments}
    assert [dispatcher.dispatch([call])[0].status for _ in "abc"] == ["refused"] * 3
