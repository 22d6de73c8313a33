"""A history is read by the same readers as a reply, so the two agree on what a call is and on who wrote it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from argrepair_server.core.providers.history import past_calls, with_heard
from argrepair_server.core.providers.recognise import calls_in, is_a_reply
from argrepair_server.core.providers.responses.turn import RUN_BY_THE_AGENT

ARGUMENTS = {"path": "a"}
WORDS = (
    *("role", "type", "content", "parts", "id", "name", "text", "calls", "status", "output", "message", "choices"),
    *("assistant", "model", "tool", "function", "tool_calls", "function_call", "tool_call_id", "tool_use", "toolUse"),
    *("tool_result", "toolResult", "functionCall", "functionResponse", "response", "function_call_output", "call_id"),
    *("reasoning", "candidates", "error", "namespace", "finish_reason", "usage"),
)
ANYTHING = st.recursive(
    st.sampled_from((*WORDS, None, True, 1)),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=4),
    max_leaves=20,
)


def test_a_call_in_a_namespace_has_its_full_name():
    call = {"type": "function_call", "call_id": "1", "namespace": "fs", "name": "read", "arguments": "{}"}
    (past,) = past_calls([call, {"type": "function_call_output", "call_id": "1", "output": "ok"}])
    assert past.name == calls_in({"output": [call]})[0].name != "read"


def test_a_call_to_a_toolset_is_none_to_the_plain_tool_of_its_name():
    call = {"type": "tool_use", "id": "1", "name": "read", "toolset_name": "browser", "input": ARGUMENTS}
    result = {"type": "tool_result", "tool_use_id": "1", "content": "ok"}
    assert not past_calls([{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}])


@pytest.mark.parametrize("kind", RUN_BY_THE_AGENT)
def test_the_model_wrote_every_call_that_an_agent_runs(kind):
    assert not with_heard([{"type": kind, "call_id": "1", "action": ARGUMENTS}])[1]


def test_a_malformed_call_does_not_hide_the_next():
    good = {"id": "2", "function": {"name": "read", "arguments": json.dumps(ARGUMENTS)}}
    said = {"role": "assistant", "content": 5, "tool_calls": [None, {"function": []}, good]}
    (past,) = past_calls([said, {"role": "tool", "tool_call_id": "2", "content": "ok"}])
    assert (past.name, past.result.content) == ("read", "ok")


@given(st.lists(ANYTHING, max_size=4))
def test_whatever_is_odd_is_passed_over(messages):
    said = [{"role": "assistant", **each} if isinstance(each, dict) else each for each in messages]
    assert all(isinstance(past.name, str) for past in past_calls(said + messages))
    assert all(isinstance(heard.text, str) for heard in with_heard(said + messages)[1])
    assert all(isinstance(call.name, str) for each in messages for call in calls_in(each))
    assert not any(is_a_reply(each) for each in messages if not isinstance(each, dict))
