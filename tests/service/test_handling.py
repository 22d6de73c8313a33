"""What a host does with a refusal, and how it knows of earlier questions and keys, through `repair/reply`."""

import json

import pytest

from argrepair_server.core.cascade.base.result import Call
from argrepair_server.service import memory
from argrepair_server.service.service import Request, Service
from argrepair_server.workspace.files.settings import Settings
from argrepair_server.workspace.registry import Registry
from tests.support.tools import INTEGER, STRING, array, obj, tool

SCHEMA = obj("path", path=STRING, limit={**INTEGER, "maximum": 9}, steps=array(obj(n=INTEGER)))
TOOLS = [tool(SCHEMA, "read"), tool(SCHEMA, "list"), tool({**SCHEMA, "additionalProperties": False}, "closed")]
EXTRA, INVALID = {"path": "a", "colour": "red"}, {"path": "a", "limit": 10}
NARRATED = 'I will look at it.\n<tool_call>{"name": "read", "arguments": {"path": "a"}}</tool_call>'


def chat(name, arguments, result, _is_error):
    call = {"id": "1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "1", "content": result}]


def legacy(name, arguments, result, _is_error):
    call = {"name": name, "arguments": json.dumps(arguments)}
    return [{"role": "assistant", "function_call": call}, {"role": "function", "name": name, "content": result}]


def ollama(name, arguments, result, _is_error):
    call = {"function": {"name": name, "arguments": arguments}}
    return [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_name": name, "content": result}]


def responses(name, arguments, result, _is_error):
    call = {"type": "function_call", "id": "fc", "call_id": "1", "name": name, "arguments": json.dumps(arguments)}
    return [call, {"type": "function_call_output", "call_id": "1", "output": json.dumps({"error": result})}]


def anthropic(name, arguments, result, is_error):
    block = {"type": "tool_result", "tool_use_id": "1", "content": [{"type": "text", "text": result}]}
    return [
        {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": name, "input": arguments}]},
        {"role": "user", "content": [block | ({"is_error": True} if is_error else {})]},
    ]


def gemini(name, arguments, result, is_error):
    response = {"name": name, "response": {"error" if is_error else "output": result}}
    return [
        {"role": "model", "parts": [{"functionCall": {"name": name, "args": arguments}}]},
        {"role": "user", "parts": [{"functionResponse": response}]},
    ]


def bedrock(name, arguments, result, is_error):
    block = {"toolUseId": "1", "content": [{"text": result}], "status": "error" if is_error else "success"}
    return [
        {"role": "assistant", "content": [{"toolUse": {"toolUseId": "1", "name": name, "input": arguments}}]},
        {"role": "user", "content": [{"toolResult": block}]},
    ]


def neutral(name, arguments, result, is_error):
    return [
        {"role": "assistant", "calls": [{"id": "1", "name": name, "arguments": arguments}]},
        {"role": "tool", "id": "1", "content": result, "isError": is_error},
    ]


MARKING = [anthropic, gemini, bedrock, neutral]
SHAPES = [chat, legacy, ollama, responses, *MARKING]


@pytest.fixture
def send(server):
    def send(arguments, messages=(), name="read", tools=TOOLS, **more):
        said = {"content": arguments} if name is None else {"calls": [{"name": name, "arguments": arguments}]}
        params = {"reply": {**said, "finishReason": "stop"}, "tools": tools, "messages": messages, "host": True, **more}
        return server.request("repair/reply", params)["calls"][0]

    return send


def fate(call):
    return "untouched" if call.get("untouched") else call.get("handling") or call["status"]


@pytest.mark.parametrize(
    ("name", "arguments", "in_a_host", "in_a_gate"),
    [
        ("read", INVALID, "untouched", "block"),
        ("fetch", {"path": "a"}, "untouched", "block"),
        ("read", {"file": "a"}, "repaired", "repaired"),
        ("read", EXTRA, "ask", "clean"),
        ("closed", EXTRA, "ask", "ask"),
        ("read", {"path": "a", "reason": "to see"}, "clean", "clean"),
        ("closed", {"path": "a", "reason": "to see"}, "untouched", "block"),
        ("read", {"path": "a", "dry_run": True}, "block", "block"),
        ("read", "{path: 'a', limit: 10}", "block", "block"),
    ],
)
def test_a_host_passes_asks_or_blocks(send, name, arguments, in_a_host, in_a_gate):
    assert [fate(send(arguments, name=name, host=host)) for host in (True, False)] == [in_a_host, in_a_gate]


def test_a_passed_call_has_a_note_for_its_failure_unless_it_is_only_observed(send):
    note = send(INVALID)["failureNote"]
    assert "limit" in note and "9" in note and "not run" not in note
    assert "failureNote" not in send(INVALID, observe=True) and "failureNote" not in send(INVALID, posture="off")


def test_a_tools_or_a_models_own_setting_wins_over_the_default(root, spawn, send):
    old = {"invalid": "refuse", "unknownKeys": "pass"}
    assert [fate(send(each, tools=[tool(SCHEMA, "read", **old)])) for each in (INVALID, EXTRA)] == ["block", "clean"]
    (root / "argrepair.json5").write_text(json.dumps({"models": {"*": old}}))
    calls = [{"name": name, "arguments": each} for name, each in (("read", INVALID), ("read", EXTRA), ("fetch", {}))]
    params = {"reply": {"calls": calls, "finishReason": "stop"}, "tools": TOOLS, "host": True}
    assert list(map(fate, spawn().request("repair/reply", params)["calls"])) == ["block", "clean", "block"]


def test_no_name_outside_an_allowlist_is_passed(root, spawn):
    (root / "argrepair.json5").write_text('{models: {"*": {tools: ["read"]}}}')
    calls = [{"name": name, "arguments": INVALID} for name in ("read", "Read", "list", "fetch")]
    params = {"reply": {"calls": calls, "finishReason": "stop"}, "tools": TOOLS, "host": True}
    assert list(map(fate, spawn().request("repair/reply", params)["calls"])) == ["untouched", *["block"] * 3]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_question_is_asked_once(send, shape):
    for name, then in (("read", "clean"), ("closed", "untouched")):
        asked = shape(name, EXTRA, send(EXTRA, name=name)["error"], True)
        assert fate(send(dict(reversed(EXTRA.items())), asked, name)) == then
        assert fate(send({**EXTRA, "path": "b"}, asked, name)) == fate(send(EXTRA, asked, "list")) == "ask"
    for other in ("The call to read was not run.\n- It was cut off.", "This call was not run. Send it again."):
        assert fate(send(EXTRA, shape("read", EXTRA, other, False))) == "ask"


def test_a_call_that_the_model_stands_by_is_not_repaired(send):
    tools = [tool(SCHEMA, "read", renames="ask")]
    asked = neutral("read", {"file": "a"}, send({"file": "a"}, tools=tools)["error"], True)
    assert fate(send({"file": "a"}, asked, tools=tools)) == "untouched"
    assert fate(send({"file": "a"}, tools=tools, confirmed=True)) == "untouched"


@pytest.mark.parametrize("shape", SHAPES)
def test_a_key_that_the_tool_has_taken_is_not_asked_about(send, shape):
    again = {"path": "b", "colour": "blue"}
    assert fate(send(again, shape("read", EXTRA, "ok", False))) == "clean"
    assert fate(send(again, shape("closed", EXTRA, "ok", False), "closed")) == "untouched"
    assert fate(send(again, shape("list", EXTRA, "ok", False))) == "ask"
    assert fate(send(again, shape("read", {**EXTRA, **INVALID}, "ok", False))) == "ask"
    assert fate(send(again, shape("read", EXTRA, "no", True))) == ("ask" if shape in MARKING else "clean")
    for more in ({"size": 1}, {"steps": [{"n": 1, "colour": "red"}]}, {"path": "b<|im_end|>"}):
        assert fate(send(again | more, shape("read", EXTRA, "ok", False))) == "ask"


def test_a_flag_against_the_effect_is_blocked_however_often_it_comes(send):
    flagged = {"path": "a", "dry_run": True}
    messages = neutral("read", flagged, "ok", False) + neutral("read", flagged, send(flagged)["error"], True)
    assert fate(send(flagged, messages, confirmed=True)) == "block"


@pytest.mark.parametrize("host", [True, False])
def test_only_the_reply_after_its_question_confirms_a_call_in_text(send, host):
    asked = chat("read", {"path": "a"}, send(NARRATED, name=None, host=host)["error"], True)
    asked[0]["content"] = NARRATED.partition("\n")[0]
    assert fate(send(NARRATED, asked, None, host=host)) == "repaired"
    assert fate(send(NARRATED.replace('"a"', '"b"'), asked, None, host=host)) == "ask"
    later = [*asked, {"role": "assistant", "content": "It was an example."}, {"role": "user", "content": "Again."}]
    assert fate(send(NARRATED, later, None, host=host)) == "ask"

    sent = [NARRATED, NARRATED, NARRATED, {"path": "a"}, NARRATED]
    fates = [fate(send(each, name=None if each is NARRATED else "read", host=host, session="s")) for each in sent]
    assert fates == ["ask", "repaired", "ask", "clean", "ask"]


def test_a_session_remembers_its_own_questions(send, server, spawn):
    assert [fate(send(EXTRA, session=session)) for session in "abab"] == ["ask", "ask", "clean", "clean"]
    twice = {"calls": [{"name": "read", "arguments": EXTRA}] * 2, "finishReason": "stop"}
    params = {"reply": twice, "tools": TOOLS, "host": True, "session": "a"}
    assert list(map(fate, spawn().request("repair/reply", params)["calls"])) == ["ask", "ask"]
    token = {"name": "read", "arguments": {"path": "a<|im_end|>"}, "tool": TOOLS[0], "session": "c"}
    assert [fate(server.request("repair/toolCall", token)) for _ in "ab"] == ["ask", "clean"]


def test_what_is_remembered_is_bounded_and_holds_no_value():
    tools, session, service = Registry(), memory.Session(), Service(Settings)
    tools.register(TOOLS)
    for number in range(memory.MAX_REMEMBERED + 50):
        sent = {"path": f"secret {number}<|im_end|>"}
        question = service.repair(Request("read", sent, session=session), tools).result
    session.turn += 1
    assert session.was_asked(Call("read", sent), question)
    kept = session._asked_at._items
    assert len(kept) == memory.MAX_REMEMBERED and "secret" not in repr(kept)
    assert memory.Session()._hash("a") != session._hash("a")
    sessions = memory.Sessions()
    assert len({sessions.of(number) for number in range(memory.MAX_SESSIONS + 50)}) > len(sessions._sessions._items)


@pytest.mark.parametrize("observe", [False, True])
def test_a_passed_call_is_counted_once_with_its_fate(send, server, observe):
    messages = []
    for shape, is_error in ((anthropic, False), (gemini, True), (chat, False), (bedrock, False)):
        send(INVALID, messages, observe=observe)
        messages += shape("read", INVALID, "done", is_error)
    send(EXTRA, messages, observe=observe)
    stats = server.request("repair/stats")
    assert {row["fate"]: row["count"] for row in stats["fates"]} == {"passed": 4, "worked": 2, "failed": 1, "asked": 1}
    assert {row["observed"] for row in stats["fates"]} == {observe}
    assert sum(row["count"] for row in stats["counters"]) == 5


@pytest.mark.parametrize(
    "messages",
    [
        5,
        [None, [], {"role": []}, {"role": "assistant", "tool_calls": [{"id": {}, "function": 1}]}, {"role": "tool"}],
        [{"type": "function_call", "call_id": "1", "name": 5}, {"type": "function_call_output", "call_id": "1"}],
        neutral("read", '{"path": ' + "[" * 5000, "The call to read was not run.", True),
        neutral("read", [1e308, "x"], {"a": None}, False),
    ],
)
def test_an_odd_history_is_passed_over(send, messages):
    assert fate(send(EXTRA, messages)) == "ask"


@pytest.mark.parametrize("by_session", [False, True])
@pytest.mark.parametrize(("words", "runs"), [("", True), ("It holds:", True), ("I will not run it. It was:", False)])
def test_a_text_call_that_comes_again_after_new_words_is_not_confirmed(server, by_session, words, runs):
    def judged(lead_in, **more):
        reply = {
            "content": f'{lead_in}\n<tool_call>{{"name": "go", "arguments": {{}}}}</tool_call>',
            "finishReason": "stop",
        }
        params = {"reply": reply, "tools": [{"name": "go"}], "host": True, **more}
        return server.request("repair/reply", params | ({"session": "s"} if by_session else {}))

    first = judged("It holds:")
    (asked,) = first["calls"]
    history = [
        {"role": "assistant", "content": first["content"], "calls": first["reply"]["calls"]},
        {"role": "tool", "id": asked["id"], "content": asked["error"]},
    ]
    (again,) = judged(words, messages=None if by_session else history)["calls"]
    assert ("arguments" in again) == runs
