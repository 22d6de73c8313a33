"""Each provider's own shape, checked against its SDK's types."""

import copy
import json

import pytest

from argrepair_server import Repairer
from tests.support.dialects import TOOLS

REPAIRER = Repairer(TOOLS)
HERMES = '<tool_call>{"name": "save", "arguments": {"text": "a"}}</tool_call>'
USAGE = {"input_tokens": 1, "output_tokens": 1}


def chat(text, calls, is_complete=True):
    listed = [{"id": "c", "type": "function", "function": {"name": n, "arguments": json.dumps(a)}} for n, a in calls]
    message = {"role": "assistant", "content": text, **({"tool_calls": listed} if calls else {})}
    choice = {"index": 0, "message": message, "finish_reason": "stop" if is_complete else "length"}
    return {"id": "r", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice]}


def responses(text, calls, is_complete=True):
    part = {"type": "output_text", "text": text, "annotations": []}
    output = [{"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [part]}]
    output += [{"type": "function_call", "call_id": "c", "name": n, "arguments": json.dumps(a)} for n, a in calls]
    fixed = {"created_at": 0, "model": "m", "parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    return {
        "id": "r",
        "object": "response",
        "status": "completed" if is_complete else "incomplete",
        "output": output,
        **fixed,
    }


def anthropic(text, calls, is_complete=True):
    content = [
        {"type": "text", "text": text},
        *({"type": "tool_use", "id": "c", "name": n, "input": a} for n, a in calls),
    ]
    reason = "end_turn" if is_complete else "max_tokens"
    return {
        "id": "r",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": content,
        "stop_reason": reason,
        "usage": USAGE,
    }


def gemini(text, calls, is_complete=True):
    parts = [{"text": text}, *({"functionCall": {"name": n, "args": a}} for n, a in calls)]
    return {
        "candidates": [
            {"content": {"role": "model", "parts": parts}, "finishReason": "STOP" if is_complete else "MAX_TOKENS"}
        ]
    }


def bedrock(text, calls, is_complete=True):
    content = [{"text": text}, *({"toolUse": {"toolUseId": "c", "name": n, "input": a}} for n, a in calls)]
    return {
        "output": {"message": {"role": "assistant", "content": content}},
        "stopReason": "end_turn" if is_complete else "max_tokens",
    }


def ollama(text, calls, is_complete=True):
    listed = [{"function": {"name": n, "arguments": a}} for n, a in calls]
    return {
        "message": {"role": "assistant", "content": text, "tool_calls": listed},
        "done_reason": "stop" if is_complete else "length",
    }


def neutral(text, calls, is_complete=True):
    listed = [{"name": n, "arguments": a} for n, a in calls]
    return {"content": text, "calls": listed, "finishReason": "stop" if is_complete else "length"}


SHAPES = pytest.mark.parametrize("shape", [chat, responses, anthropic, gemini, bedrock, ollama, neutral])


def summary(result):
    return [(call.status, call.name, call.arguments) for call in result.calls]


@SHAPES
def test_prose_and_clean_calls_come_back_as_they_were(shape):
    for calls in ([], [("save", {"text": "a"})]):
        result = REPAIRER.reply(shape("Hi.", calls))
        assert (result.reply, result.content, len(result.calls)) == (shape("Hi.", calls), "Hi.", len(calls))


@SHAPES
def test_a_repair_is_written_into_a_copy(shape):
    sent = shape("Hi.", [("Save", {"Text": "a"})])
    before = copy.deepcopy(sent)
    assert REPAIRER.reply(sent).reply == shape("Hi.", [("save", {"text": "a"})]) and sent == before


@SHAPES
@pytest.mark.parametrize("lead_in", ["", "On it."])
def test_a_text_call_is_structured_in_the_reply(shape, lead_in):
    result = REPAIRER.reply(shape(f"{lead_in}\n{HERMES}", []))
    again = REPAIRER.reply(result.reply)
    assert summary(again) == [("clean", "save", {"text": "a"})]
    assert (again.content, again.calls[0].id) == (lead_in, result.calls[0].id)
    assert "tool_call>" not in str(result.reply) and "'text': ''" not in str(result.reply)


@pytest.mark.slow
def test_the_sdks_give_and_take_it():
    from anthropic.types import Message
    from google.genai.types import GenerateContentResponse
    from ollama import ChatResponse
    from openai.types.chat import ChatCompletion
    from openai.types.responses import Response

    kinds = {
        chat: ChatCompletion,
        responses: Response,
        anthropic: Message,
        gemini: GenerateContentResponse,
        ollama: ChatResponse,
    }
    for shape, kind in kinds.items():
        repaired = kind.model_validate(REPAIRER.reply(kind.model_validate(shape(f"On it.\n{HERMES}", []))).reply)
        assert summary(REPAIRER.reply(repaired)) == [("clean", "save", {"text": "a"})]


@pytest.mark.parametrize("shape", [anthropic, gemini, bedrock, ollama, neutral])
def test_an_object_that_ends_an_unfinished_reply_does_not_run(shape):
    result = REPAIRER.reply(shape("", [("list_all", {}), ("list_all", {})], is_complete=False))
    assert [call.status for call in result.calls] == ["clean", "unrepairable"]


def test_the_history_never_holds_malformed_arguments_or_a_name_that_a_provider_rejects():
    sent = chat(None, [("save", {}), ("no such<tool>", {})])
    sent["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"] = '{"text": "a'
    assert REPAIRER.reply(sent).reply == chat(None, [("save", {}), ("no_such_tool_", {})])


def test_every_choice_is_repaired_and_the_first_is_listed():
    sent = chat("Hi.", [])
    sent["choices"] += chat(None, [("save", {"Text": "a"})])["choices"]
    result = REPAIRER.reply(sent)
    assert not result.calls and result.reply["choices"][1] == chat(None, [("save", {"text": "a"})])["choices"][0]


def test_a_calls_own_status_and_the_native_reason_outrank_the_stop_reason():
    replies = [shape("", [("list_all", {})]) for shape in (chat, responses, anthropic, gemini, neutral)]
    replies[0]["choices"][0]["native_finish_reason"] = "MALFORMED_FUNCTION_CALL"
    replies[1]["output"][1]["status"] = "in_progress"
    replies[2]["content"].append({"type": "fallback"})
    replies[3]["candidates"][0]["content"]["parts"][1]["functionCall"]["willContinue"] = True
    replies[4]["calls"][0]["status"] = "incomplete"
    assert [REPAIRER.reply(reply).calls[0].problems[0].code for reply in replies] == ["truncated"] * 5


def test_calls_that_are_not_ours_are_left_alone_and_no_text_beside_them_runs():
    replies = [shape(HERMES, [("Save", {"x": 1})]) for shape in (chat, responses, anthropic)]
    replies[0]["choices"][0]["message"]["tool_calls"] = [{"id": "c", "type": "custom", "custom": {"input": "x"}}]
    replies[1]["output"][1]["namespace"] = "crm"
    replies[2]["content"][1]["toolset_name"] = "computer"
    assert [(result.calls, result.reply) for result in map(REPAIRER.reply, replies)] == [
        ((), reply) for reply in replies
    ]


@pytest.mark.parametrize(
    ("choice", "runs"),
    [
        ("required", True),
        ({"type": "any"}, True),
        ({"auto": {}}, True),
        ({"type": "function", "function": {"name": "save"}}, True),
        ({"type": "allowed_tools", "mode": "auto", "tools": [{"type": "function", "name": "save"}]}, True),
        ({"type": "none"}, False),
        ({"tool": {"name": "list_all"}}, False),
        ({"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": ["list_all"]}}, False),
        ({"type": "web_search"}, False),
    ],
)
def test_the_tool_choice_bounds_text_calls_and_repaired_names(choice, runs):
    for reply in (neutral(HERMES, []), neutral("", [("Save", {"text": "a"})])):
        assert any(call.arguments for call in REPAIRER.reply(reply, tool_choice=choice).calls) == runs


def test_ids_differ_within_a_reply_and_between_turns():
    turns = [REPAIRER.reply(neutral(HERMES * 2, []), messages=["go"] * count) for count in (1, 3, 3)]
    assert len({call.id for turn in turns for call in turn.calls}) == 4


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ("hi", "reply must be an object"),
        ({"content": 1}, "reply.content must be a string"),
        ({"content": "", "finish_reason": "length"}, "reply has no field finish_reason"),
        ({"calls": [{"name": "save", "args": {}}]}, r"reply.calls\[0\] has no field args"),
        ({"calls": [{"arguments": {}}]}, r"reply.calls\[0\].name is missing"),
        ({"choices": [{"delta": {}}]}, r"reply.choices\[0\].message is missing"),
        ({"output": [1]}, r"reply.output\[0\] must be an object"),
        ({"calls": [{"name": "list_all"}] * 257}, "limit of 256 calls"),
        ({"content": "a" * (33 << 20)}, "limit of 33,554,432 characters"),
    ],
    ids=range(9),
)
def test_a_malformed_reply_gets_an_error_that_names_the_field(reply, message):
    with pytest.raises(ValueError, match=message):
        REPAIRER.reply(reply)


def test_too_many_text_calls_are_refused_and_none_runs():
    calls = REPAIRER.reply(neutral(HERMES * 300, [])).calls
    assert [call.problems[0].code for call in calls] == ["too-large"]


NINE_TOKENS = {
    chat: {"usage": {"completion_tokens": 9}},
    responses: {"usage": {"output_tokens": 9}},
    anthropic: {"usage": {"output_tokens": 9}},
    gemini: {"usageMetadata": {"candidatesTokenCount": 4, "thoughtsTokenCount": 5}},
    bedrock: {"usage": {"outputTokens": 9}},
    ollama: {"eval_count": 9},
    neutral: {"usage": {"outputTokens": 9}},
}


@SHAPES
def test_usage_at_the_requests_limit_keeps_the_last_call_from_running(shape):
    for text, calls in (("", [("save", {"text": "a"})] * 2), (HERMES * 2, [])):
        reply = shape(text, calls) | NINE_TOKENS[shape]
        for limit, last in ((9, None), (10, {"text": "a"}), (-1, {"text": "a"})):
            assert [call.arguments for call in REPAIRER.reply(reply, max_tokens=limit).calls] == [{"text": "a"}, last]


def test_several_choices_share_the_usage():
    reply = chat(HERMES, []) | NINE_TOKENS[chat]
    reply["choices"] *= 2
    assert [REPAIRER.reply(reply, max_tokens=limit).calls[0].status for limit in (4, 9)] == ["unrepairable", "repaired"]


@pytest.mark.parametrize(
    ("given", "is_format"),
    [
        *[(given, True) for given in (True, "json", dict, {"type": "json_object"}, {"anyOf": [{"type": "object"}]})],
        ({"format": {"type": "json_schema"}, "effort": "low"}, True),
        ({"responseMimeType": "application/json"}, True),
        *[(given, False) for given in (False, "", {}, {"type": "text"}, {"effort": "low"}, {"format": None})],
        ({"format": {"type": "text"}, "verbosity": "low"}, False),
    ],
)
def test_with_an_output_format_a_call_without_a_marker_is_the_answer(given, is_format):
    bare = neutral('{"name": "save", "arguments": {"text": "a"}}', [])
    assert len(REPAIRER.reply(bare, response_format=given).calls) == (not is_format)
    assert REPAIRER.reply(neutral(HERMES, []), response_format=given).calls[0].arguments == {"text": "a"}
