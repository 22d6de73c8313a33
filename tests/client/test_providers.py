"""Each SDK's own types judge what is read from it and built for it."""

import asyncio
import functools
import json

import botocore.session
import botocore.validate
import ollama
import pytest
from anthropic import types as anthropic
from google.genai import types as gemini
from openai.types import chat, responses
from pydantic import TypeAdapter

from argrepair_client import Dispatcher, ToolCall

SENT, MEANT = {"file": "a", "id": "1187654321098765433"}, {"path": "a", "id": 1187654321098765433}


def read(path: str, id: int = 0) -> str:
    """Read a file."""
    return f"{path} {id}"


def as_type(kind):
    return lambda value: TypeAdapter(kind).validate_python(value)


@functools.cache
def converse_shape():
    return botocore.session.get_session().get_service_model("bedrock-runtime").operation_model("Converse").input_shape


def bedrock(**request):
    botocore.validate.validate_parameters({"modelId": "m", **request}, converse_shape())


def openai_call(arguments):
    function = {"name": "Read", "arguments": json.dumps(arguments)}
    return chat.ChatCompletionMessageFunctionToolCall(id="c", type="function", function=function)


PROVIDERS = {
    "openai": (
        openai_call,
        as_type(chat.ChatCompletionToolMessageParam),
        as_type(chat.ChatCompletionFunctionToolParam),
    ),
    "openai-responses": (
        lambda sent: responses.ResponseFunctionToolCall(
            type="function_call", id="fc", call_id="c", name="Read", arguments=json.dumps(sent)
        ),
        as_type(responses.response_input_param.FunctionCallOutput),
        as_type(responses.FunctionToolParam),
    ),
    "anthropic": (
        lambda sent: anthropic.ToolUseBlock(type="tool_use", id="c", name="Read", input=sent),
        as_type(anthropic.ToolResultBlockParam),
        as_type(anthropic.ToolParam),
    ),
    "gemini": (
        lambda sent: gemini.Part(function_call=gemini.FunctionCall(id="c", name="Read", args=sent)),
        gemini.Part.model_validate,
        gemini.Tool.model_validate,
    ),
    "bedrock": (
        lambda sent: {"toolUse": {"toolUseId": "c", "name": "Read", "input": sent}},
        lambda block: bedrock(messages=[{"role": "user", "content": [block]}]),
        lambda spec: bedrock(toolConfig={"tools": [spec]}),
    ),
}


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_providers_call_is_run_rewritten_and_answered(client, provider):
    make, check_reply, check_definition = PROVIDERS[provider]
    dispatcher, call = Dispatcher([read], client=client), make(SENT)
    (definition,) = dispatcher.definitions(provider)
    check_definition(definition)
    assert client.repair(call, tools=definition).arguments == MEANT
    ran, refused = dispatcher.dispatch([call, make({})])
    assert ran.value == "a 1187654321098765433"
    history = ToolCall.read(call)
    assert (history.provider, history.id, history.name) == (provider, "c", "read")
    assert history.arguments in (MEANT, json.dumps(MEANT))
    for outcome in (ran, refused):
        check_reply(outcome.reply)
    assert "Use path, not file." in str(ran.reply) and "was not run" in str(refused.reply)
    if not provider.startswith("openai"):
        assert "error" in str(refused.reply) and refused.reply != history.reply(refused.result.error)


def test_geminis_own_objects(connect):
    client = connect(None, shared=False)
    schema = gemini.Schema(type="OBJECT", properties={"n": gemini.Schema(type="INTEGER", nullable=True)})
    client.set_tools([gemini.Tool(function_declarations=[gemini.FunctionDeclaration(name="t", parameters=schema)])])
    assert client.repair(gemini.FunctionCall(name="t", args={"_n": "1"})).arguments == {"n": 1}
    assert client.repair(gemini.FunctionCall(name="t"), finish_reason=gemini.FinishReason.STOP).status == "clean"
    cut = client.repair(gemini.FunctionCall(name="t", args={}), finish_reason=gemini.FinishReason.MAX_TOKENS)
    assert cut.problems[0].code == "truncated"


def test_ollama_has_objects_and_no_ids(client):
    call = ollama.Message.ToolCall(function={"name": "read", "arguments": SENT})
    (outcome,) = Dispatcher([read], client=client).dispatch([call])
    assert call.function.arguments == MEANT and ollama.Message(**outcome.reply).tool_name == "read"


@pytest.mark.parametrize(
    "other",
    [
        {"type": "text", "text": "hi"},
        {"type": "server_tool_use", "name": "s", "input": {}},
        {"name": "t", "input": {}},
        5,
    ],
)
def test_what_is_no_call_is_not_read_as_an_empty_one(other):
    with pytest.raises(TypeError, match="not a function call"):
        ToolCall.read(other)


def responses_call(**fields):
    return responses.ResponseFunctionToolCall(
        type="function_call", call_id="c", name="read", arguments=json.dumps(SENT), **fields
    )


def test_a_program_gets_its_caller_back_and_no_hint(client):
    caller = {"type": "program", "caller_id": "p"}
    (outcome,) = Dispatcher([read], client=client).dispatch([responses_call(caller=caller)])
    assert outcome.reply == {"type": "function_call_output", "call_id": "c", "output": outcome.value, "caller": caller}
    PROVIDERS["openai-responses"][1](outcome.reply)


@pytest.mark.parametrize(
    "call",
    [
        responses_call(status="incomplete"),
        responses_call(namespace="crm"),
        anthropic.ToolUseBlock(type="tool_use", id="c", name="read", input=MEANT, toolset_name="crm"),
        gemini.FunctionCall(name="read", args=MEANT, will_continue=True),
    ],
    ids=["status", "namespace", "toolset", "will-continue"],
)
def test_a_call_that_is_unfinished_or_not_ours_does_not_run(client, call):
    assert Dispatcher([read], client=client).dispatch([call], finish_reason="stop")[0].status == "refused"


TEXT = f"<tool_call>{json.dumps({'name': 'read', 'arguments': SENT})}</tool_call>"
HEAD = {"id": "r", "model": "m"}
MESSAGE = {"role": "assistant", "content": TEXT}
RESPONSES = {
    "openai": chat.ChatCompletion(
        **HEAD, object="chat.completion", created=1, choices=[{"index": 0, "finish_reason": "stop", "message": MESSAGE}]
    ),
    "openai-responses": responses.Response(
        **HEAD,
        object="response",
        created_at=1,
        parallel_tool_calls=True,
        tool_choice="auto",
        tools=[],
        status="completed",
        output=[
            {"type": "message", "id": "m", "role": "assistant", "status": "completed"}
            | {"content": [{"type": "output_text", "text": TEXT, "annotations": []}]}
        ],
    ),
    "anthropic": anthropic.Message(
        **HEAD,
        type="message",
        role="assistant",
        usage={"input_tokens": 1, "output_tokens": 1},
        content=[{"type": "text", "text": TEXT}],
        stop_reason="end_turn",
    ),
    "gemini": gemini.GenerateContentResponse(
        candidates=[{"content": {"role": "model", "parts": [{"text": TEXT}]}, "finish_reason": "STOP"}]
    ),
    "bedrock": {"output": {"message": {"role": "assistant", "content": [{"text": TEXT}]}}, "stopReason": "end_turn"},
    "ollama": ollama.ChatResponse(model="m", message=MESSAGE, done=True, done_reason="stop"),
}


@pytest.mark.parametrize("provider", RESPONSES)
def test_a_call_in_a_responses_text_runs_unless_it_is_an_echo(client, provider):
    dispatcher, response = Dispatcher([read], client=client), RESPONSES[provider]
    turn = dispatcher.dispatch_reply(response)
    (outcome,) = turn.outcomes
    assert outcome.value == "a 1187654321098765433" and "<tool_call>" not in str(turn.reply)
    as_type(type(response))(turn.reply)
    (PROVIDERS[provider][1] if provider in PROVIDERS else ollama.Message.model_validate)(outcome.reply)
    again = asyncio.run(dispatcher.adispatch_reply(turn.reply))
    assert [outcome.result.status for outcome in again.outcomes] == ["clean"]
    assert dispatcher.dispatch_reply(response, messages=[{"role": "tool", "content": TEXT}]).outcomes == ()


def test_a_responses_call_in_another_namespace_is_left_to_its_owner(client):
    response = RESPONSES["openai-responses"].model_copy(
        update={"output": [responses_call(namespace="crm"), responses_call(**{"async": True})]}
    )
    turn = Dispatcher([read], client=client).dispatch_reply(response)
    assert [outcome.status for outcome in turn.outcomes] == ["ran"]
    assert turn.reply["output"][0]["arguments"] == json.dumps(SENT) and turn.reply["output"][1]["async"]


def chat_response(**message):
    return {"choices": [{"message": {"role": "assistant", **message}, "finish_reason": "stop"}]}


def with_reply(provider, **fields):
    """A provider's call with these fields, and a complete reply that holds it."""
    call = PROVIDERS[provider][0](SENT)
    call = call if isinstance(call, dict) else call.model_dump(mode="json", exclude_none=True)
    call.get("function_call", call).update(fields)
    return call, {
        "openai": chat_response(tool_calls=[call]),
        "openai-responses": {"output": [call], "status": "completed"},
        "anthropic": {"type": "message", "content": [call], "stop_reason": "tool_use"},
        "gemini": {"candidates": [{"content": {"parts": [call]}, "finish_reason": "STOP"}]},
        "bedrock": {"output": {"message": {"content": [call]}}, "stopReason": "tool_use"},
    }[provider]


@pytest.mark.parametrize(
    ("provider", "fields", "status"),
    [
        *((provider, {}, "ran") for provider in PROVIDERS),
        ("anthropic", {"incomplete": True}, "refused"),
        ("anthropic", {"incomplete": False}, "ran"),
        ("openai-responses", {"status": "incomplete"}, "refused"),
        ("openai-responses", {"status": "in_progress"}, "refused"),
        ("openai-responses", {"status": "completed"}, "ran"),
        ("gemini", {"will_continue": True}, "refused"),
        ("gemini", {"willContinue": True}, "refused"),
        ("gemini", {"will_continue": False}, "ran"),
    ],
    ids=str,
)
def test_a_call_alone_and_in_its_reply_come_to_the_same(client, provider, fields, status):
    dispatcher, (call, reply) = Dispatcher([read], client=client), with_reply(provider, **fields)
    (in_reply,) = dispatcher.dispatch_reply(reply).outcomes
    (alone,) = dispatcher.dispatch([call], finish_reason="stop")
    assert (alone.status, in_reply.status, alone.value) == (status, status, in_reply.value)
    assert alone.result.error == in_reply.result.error


def test_an_sdks_block_that_is_marked_incomplete_does_not_run(client):
    block = anthropic.ToolUseBlock(type="tool_use", id="c", name="read", input=MEANT, incomplete=True)
    (outcome,) = Dispatcher([read], client=client).dispatch([block], finish_reason="tool_use")
    assert (outcome.status, outcome.result.problems[0].code) == ("refused", "truncated")


@pytest.mark.parametrize(
    ("name", "sent", "posture"), [("read", MEANT, None), ("Read", SENT, None), ("read", MEANT, "off")]
)
def test_a_legacy_function_call_runs_and_is_answered_in_its_own_form(client, name, sent, posture):
    dispatcher = Dispatcher([read], client=client, posture=posture)
    reply = chat_response(function_call={"name": name, "arguments": json.dumps(sent)})
    message = chat.ChatCompletionMessage(**reply["choices"][0]["message"])
    for outcome in (*dispatcher.dispatch_reply(reply).outcomes, *dispatcher.dispatch([message])):
        assert (outcome.value, outcome.reply["name"]) == ("a 1187654321098765433", "read")
        as_type(chat.ChatCompletionFunctionMessageParam)(outcome.reply)
    assert json.loads(message.function_call.arguments) == MEANT


def test_a_call_whose_namespace_is_its_own_name_is_left_to_its_owner(client):
    _, reply = with_reply("openai-responses", namespace="Read")
    assert Dispatcher([read], client=client).dispatch_reply(reply).outcomes == ()
