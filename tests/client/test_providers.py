"""Each SDK's own types judge what is read from it and built for it."""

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
