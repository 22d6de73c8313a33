"""`repair/reply`, through the real process."""

import json
from pathlib import Path

import pytest

from tests.support.client import message
from tests.support.dialects import TOOLS
from tests.support.tools import exactly

TEXT = {"content": '<tool_call>{"name": "save", "arguments": {"Text": "a"}}</tool_call>', "finishReason": "stop"}
STRUCTURED = {"calls": [{"name": "save", "arguments": "{Text: 'a'}"}, {"name": "save"}], "finishReason": "stop"}


def _outcome(server, case):
    """The calls that run, and whether any is refused. The model confirms only a call that it meant."""
    params = {key: case[key] for key in ("reply", "tools", "messages", "toolChoice") if key in case}
    calls = server.request("repair/reply", params)["calls"]
    is_asked = any(problem["code"] == "unconfirmed" for call in calls for problem in call["problems"])
    if is_asked and case["expect"]["calls"]:
        calls, is_asked = server.request("repair/reply", {**params, "confirmed": True})["calls"], False
    ran = [{"name": call["name"], "arguments": call["arguments"]} for call in calls if "arguments" in call]
    return ran, None if is_asked else len(ran) < len(calls)


@pytest.mark.parametrize("name", ["written", "meaning", "field-3"])
def test_every_case_gets_its_label(server, name):
    got, wanted = {}, {}
    for line in (Path(__file__).parents[1] / f"cases/replies/{name}.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        (ran, is_refused), label = _outcome(server, case), case["expect"].get("refused", False)
        got[case["id"]] = exactly([ran, label if None in (label, is_refused) else is_refused])
        wanted[case["id"]] = exactly([case["expect"]["calls"], label])
    assert len(got) > 20 and got == wanted


def test_the_requests_limit_format_and_dialects_count(server):
    def codes(reply, **params):
        calls = server.request("repair/reply", {"reply": reply, "tools": TOOLS, **params})["calls"]
        return [[problem["code"] for problem in call["problems"]] for call in calls]

    used = {**TEXT, "usage": {"outputTokens": 9}}
    assert (codes(used, maxTokens=9), codes(used, maxTokens=10)) == ([["truncated"]], [[]])
    bare = {**TEXT, "content": '{"name": "list_all", "arguments": {}}'}
    assert (codes(bare, responseFormat=True), codes(bare), codes(TEXT, responseFormat=True)) == ([], [[]], [[]])
    led = {**TEXT, "content": f"Let me save it. {TEXT['content']}"}
    assert codes(led) == [["unconfirmed"]] and codes(led, dialects=["hermes"]) == codes(led, confirmed=True) == [[]]


def test_observing_counts_by_dialect_and_changes_nothing(server):
    server.register(*TOOLS)
    for reply in (TEXT, STRUCTURED):
        result = server.request("repair/reply", {"reply": reply, "observe": True})
        assert result["reply"] == reply and result["content"] == reply.get("content", "")
        assert result["calls"] and all(call["untouched"] for call in result["calls"])
    shapes = {counter["shape"] for counter in server.request("repair/stats")["counters"]}
    assert shapes == {"call-in-text,key-spelling,dialect:hermes", "key-spelling,relaxed-json", "invalid"}


def test_posture_off_changes_nothing(server):
    text, structured = (
        server.request("repair/reply", {"reply": reply, "tools": TOOLS, "posture": "off"})
        for reply in (TEXT, STRUCTURED)
    )
    assert (text["calls"], text["reply"], structured["reply"]) == ([], TEXT, STRUCTURED)
    assert [call["untouched"] for call in structured["calls"]] == [True, True]


def test_an_object_keeps_its_digits_and_shows_a_repeated_key(server):
    reply = {"calls": [{"name": "save", "arguments": "A"}, {"name": "save", "arguments": "B"}], "finishReason": "stop"}
    body = message("repair/reply", {"reply": reply, "tools": TOOLS}, 1)
    body = body.replace(b'"A"', b'{"text": "a", "zz": 0.10000000000000000001}').replace(
        b'"B"', b'{"text": "a", "text": "b"}'
    )
    server.send(body)
    assert server.answer_to(1)["result"]["calls"][1]["problems"][0]["code"] == "ambiguous-parse"
    assert server.bodies[-1].count(b"0.10000000000000000001") == 2


def test_a_tool_without_a_schema_is_left_alone_and_a_broken_one_is_an_error_when_called(server):
    tools = [*TOOLS, {"type": "bash_20250124", "name": "bash"}, {"name": "broken", "inputSchema": {"type": "strin"}}]

    def ask(name):
        return server.ask("repair/reply", {"reply": {"calls": [{"name": name, "arguments": {}}]}, "tools": tools})

    assert ask("bash")["result"]["calls"] == []
    assert "broken cannot be used" in ask("broken")["error"]["message"]


def test_a_wrong_param_is_named(server):
    for params, said in [
        ({}, "reply is missing"),
        ({"reply": {"calls": {}}}, "reply.calls must be an array"),
        ({"reply": TEXT, "tool_choice": "none"}, "tool_choice is not a param"),
        ({"reply": TEXT, "maxTokens": "9"}, "maxTokens must be an integer"),
        ({"reply": TEXT, "responseFormat": 1}, "responseFormat must be"),
        ({"reply": TEXT, "confirmed": "yes"}, "confirmed must be true or false"),
        ({"reply": TEXT, "dialects": "hermes"}, "dialects must be a list"),
        ({"reply": TEXT, "dialects": ["qwen"]}, "no dialect is named 'qwen'"),
        ({"reply": {"usage": {"tokens": 1}}}, "reply.usage has no field tokens"),
        ({"reply": TEXT, "toolChoice": "never"}, "toolChoice must be"),
        ({"reply": TEXT, "observe": "yes"}, "observe must be"),
    ]:
        error = server.ask("repair/reply", params)["error"]
        assert error["code"] == -32602 and said in error["message"]
