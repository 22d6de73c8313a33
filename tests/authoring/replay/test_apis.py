import json

import pytest

from tests.authoring.replay.support import (
    ANTHROPIC_TOOL,
    ASK,
    CHAT_TOOL,
    CLEAN,
    REFUSED,
    REPAIRED,
    RESPONSES_TOOL,
    SCHEMA,
    as_lines,
    chat_message,
    chat_reply,
    chat_request,
    item,
    random_id,
    tool_use,
    written,
)

A, B, C = map(random_id, range(3))
MESSAGE = chat_message((A, CLEAN), (B, REPAIRED), (C, REFUSED))
ITEMS = [item(A, CLEAN), item(B, REPAIRED), item(C, REFUSED)]
BLOCKS = [{"type": "text", "text": "Now."}, tool_use(A, CLEAN), tool_use(B, REPAIRED), tool_use(C, REFUSED)]
RESPONSE = {"object": "response", "model": "m", "status": "completed", "output": ITEMS}
ANTHROPIC = {"type": "message", "role": "assistant", "model": "m", "content": BLOCKS, "stop_reason": "tool_use"}
RESPONSES_REQUEST = {"model": "m", "input": "Edit it.", "tools": [RESPONSES_TOOL]}
ANTHROPIC_REQUEST = {"model": "m", "messages": [ASK], "tools": [ANTHROPIC_TOOL]}
SENT = (CLEAN, REPAIRED, REFUSED)
WITH_TOOLS = {
    "chat request": [chat_request(ASK, MESSAGE)],
    "chat pair": [{"request": chat_request(ASK), "response": chat_reply(MESSAGE)}],
    "chat in turn": [chat_request(ASK), {"level": "info"}, chat_reply(MESSAGE), chat_request(ASK, MESSAGE)],
    "bodies as text": [
        {"request": {"body": json.dumps(chat_request(ASK))}, "response": {"body": json.dumps(chat_reply(MESSAGE))}}
    ],
    "request with its answer": [{**chat_request(ASK), "response": MESSAGE}],
    "responses request": [{**RESPONSES_REQUEST, "input": [ASK, *ITEMS]}],
    "responses pair": [{"request": RESPONSES_REQUEST, "response": RESPONSE}],
    "responses reply": [{**RESPONSE, "tools": [RESPONSES_TOOL]}],
    "responses events": [
        {"type": "response.output_item.done", "item": ITEMS[0]},
        {"type": "response.completed", "response": {**RESPONSE, "tools": [RESPONSES_TOOL]}},
    ],
    "anthropic request": [{**ANTHROPIC_REQUEST, "messages": [ASK, {"role": "assistant", "content": BLOCKS}]}],
    "anthropic pair": [{"request": ANTHROPIC_REQUEST, "response": ANTHROPIC}],
}
WITHOUT_TOOLS = {
    "chat reply": [chat_reply(MESSAGE)],
    "chat choice": chat_reply(MESSAGE)["choices"],
    "chat messages": [ASK, MESSAGE, {"role": "tool", "name": "edit", "tool_call_id": A, "content": "ok"}],
    "conversation": [{"messages": [ASK, MESSAGE]}],
    "conversation as an array": [[ASK, MESSAGE]],
    "responses reply": [RESPONSE],
    "responses items": [ASK, *ITEMS, {"type": "function_call_output", "call_id": A, "output": "ok"}],
    "anthropic reply": [ANTHROPIC],
    "anthropic messages": [ASK, {"role": "assistant", "content": BLOCKS}],
    "gemini": [
        {"contents": [{"role": "model", "parts": [{"functionCall": {"name": "edit", "args": a}} for a in SENT]}]}
    ],
    "bedrock": [{"role": "assistant", "content": [{"toolUse": {"name": "edit", "input": a}} for a in SENT]}],
    "ollama": [
        {
            "message": {
                "role": "assistant",
                "tool_calls": [{"function": {"name": "edit", "arguments": a}} for a in SENT],
            },
            "done": True,
        }
    ],
}


@pytest.mark.parametrize("log", WITH_TOOLS.values(), ids=WITH_TOOLS)
def test_a_log_with_its_tools_needs_nothing_else(replay, log):
    done = replay(log)
    assert (done.status, done.counts, list(done["byModel"]), done["unjudged"]["calls"]) == (0, (1, 1, 1), ["m"], 0)


@pytest.mark.parametrize("log", WITHOUT_TOOLS.values(), ids=WITHOUT_TOOLS)
def test_a_log_without_tools_is_judged_by_the_files_or_not_at_all(replay, log):
    done = replay(log, tools=[CHAT_TOOL])
    assert (done.status, done.counts) == (0, (1, 1, 1))
    done = replay(log)
    assert (done.status, done["calls"], done["unjudged"]["noSchema"]) == (0, 0, {"edit": 3})


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_a_batchs_answers_get_the_tools_of_their_own_requests(replay, api):
    schemas = {"a": SCHEMA, "b": {"type": "object", "required": ["other"]}}
    if api == "openai":
        tools = {id: [{"type": "function", "function": {"name": "edit", "parameters": schemas[id]}}] for id in schemas}
        asked = [{"custom_id": id, "method": "POST", "body": chat_request(ASK, tools=tools[id])} for id in "ab"]
        answers = [
            {"custom_id": id, "response": {"status_code": 200, "body": chat_reply(chat_message(("c", CLEAN)))}}
            for id in "ba"
        ]
    else:
        tools = {id: [{"name": "edit", "input_schema": schemas[id]}] for id in schemas}
        asked = [{"custom_id": id, "params": {**ANTHROPIC_REQUEST, "tools": tools[id]}} for id in "ab"]
        message = {**ANTHROPIC, "content": [tool_use("c", CLEAN)]}
        answers = [{"custom_id": id, "result": {"type": "succeeded", "message": message}} for id in "ba"]
    done = replay(asked, [*answers, {"custom_id": "c", "response": None, "error": {"code": "expired"}}])
    assert (done.status, done.counts) == (0, (1, 0, 1))


def test_an_answer_that_names_no_model_has_that_of_its_request(replay):
    asked = [{"request_id": id, "request": {**chat_request(ASK), "model": f"model-{id}"}} for id in "ab"]
    reply = {**chat_reply(chat_message(("c", CLEAN))), "model": None}
    assert list(replay([*asked, {"request_id": "a", "response": reply}])["byModel"]) == ["model-a"]


def test_the_logs_stop_reason_is_used_and_its_absence_is_no_cut(replay):
    message = chat_message((A, "{path: 'a'}"), (B, "{path: 'a'}"))
    assert replay([chat_reply(message, "length")], tools=[CHAT_TOOL])["byCode"] == {"truncated": 1}
    assert replay([chat_reply(message, None)], tools=[CHAT_TOOL]).counts == (0, 2, 0)
    assert replay([chat_message((A, '{"path": "a'))], tools=[CHAT_TOOL])["byCode"] == {"truncated": 1}


def test_a_call_in_text_counts_unless_it_is_an_echo_or_the_request_allowed_none(replay):
    said = {"role": "assistant", "content": written(CLEAN)}
    pair = {"request": chat_request(ASK), "response": chat_reply(said, "stop")}
    assert replay([pair, chat_request(ASK, said, ASK)])["byRule"] == {"call-in-text": 1}
    assert replay([chat_request({"role": "user", "content": f"Say {written(CLEAN)}"}, said)])["calls"] == 0
    assert replay([{**pair, "request": {**chat_request(ASK), "tool_choice": "none"}}])["calls"] == 0
    assert replay([ASK, said])["unjudged"]["noSchema"] == {"edit": 1}


def test_a_free_text_call_is_not_judged(replay):
    custom = {"type": "custom_tool_call", "call_id": A, "name": "patch", "input": "*** Begin"}
    done = replay([{**RESPONSE, "output": [custom], "tools": [RESPONSES_TOOL, {"type": "custom", "name": "patch"}]}])
    assert (done["calls"], done["unjudged"]["noSchema"]) == (0, {"patch": 1})


def test_a_repeated_key_in_logged_arguments_is_not_lost(replay):
    line = as_lines(ANTHROPIC).replace('{"path": "a"}', '{"path": "a", "path": "b"}')
    assert replay(line, tools=[CHAT_TOOL])["byCode"]["ambiguous-parse"] == 1


def test_a_malformed_message_and_a_streamed_call_are_named(replay):
    chunk = {"choices": [{"delta": {"tool_calls": [{"index": 0}]}}]}
    done = replay([chat_request({"role": "assistant", "tool_calls": [{"id": "x"}]}, MESSAGE), chunk])
    assert (done.status, done.counts, done.damaged) == (2, (1, 1, 1), [1, 2])
    assert "tool_calls[0].function is missing" in done.stderr and "streamed call" in done.stderr


def test_a_file_in_no_known_form_is_an_error(replay):
    done = replay([{"a": 1}, 7])
    assert (done.status, done.damaged) == (2, [1]) and "a format that replay does not know" in done.stderr
