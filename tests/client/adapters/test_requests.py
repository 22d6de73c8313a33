"""What each adapter tells the server of a request: its token limit, its output format and its system prompt."""

import json

import pytest
from agents import ModelSettings
from langchain.agents import create_agent
from langchain.agents.middleware import dynamic_prompt
from langchain.agents.structured_output import ProviderStrategy
from pydantic import BaseModel
from pydantic_ai import NativeOutput, PromptedOutput

from argrepair_client.langchain import RepairMiddleware
from tests.client.adapters.hosts import Reply, Script
from tests.client.adapters.provider import MODELS, RESPONSES, STREAMED, WHOLE, calls_and_results, serving, talk

pytestmark = pytest.mark.filterwarnings("ignore:`stream_events")

OLLAMA = ["ChatOllama-invoke", "ChatOllama-stream"]
WAYS = [*WHOLE, *STREAMED, *RESPONSES, *OLLAMA, "ChatOpenAI-v3"]
BARE = '{"name": "clean", "arguments": {"folder": "b"}}'
MARKED = f"<tool_call>{BARE}</tool_call>"
CLEANED = [("clean", {"folder": "b"})]
JSON_MODE = {"response_format": {"type": "json_object"}}


class Arguments(BaseModel):
    folder: str


class Plan(BaseModel):
    """An answer that looks just like a call."""

    name: str
    arguments: Arguments


def for_framework(way, **options):
    return options[way.split("-")[0].split(".")[0]]


def limit_of_50(way):
    return for_framework(
        way,
        ChatOpenAI={"fields": {"max_tokens": 50}},
        ChatOllama={"fields": {"num_predict": 50}},
        agents={"setup": {"model_settings": ModelSettings(max_tokens=50)}},
        pydantic={"setup": {"model_settings": {"max_tokens": 50}}},
    )


def in_the_body(way, body):
    return for_framework(
        way,
        ChatOpenAI={"fields": {"extra_body": body}},
        agents={"setup": {"model_settings": ModelSettings(extra_body=body)}},
        pydantic={"setup": {"model_settings": {"extra_body": body}}},
    )


@pytest.mark.parametrize("way", [*WAYS, "pydantic-run_stream"])
def test_a_whole_looking_call_runs_below_the_limit_and_not_at_it(way, client, tools):
    replies = Reply(("clean", '{"folder": "a"}'), tokens=50), Reply(("clean", '{"folder": "b"}'), tokens=49)
    _, requests = talk(way, tools.all, *replies, client=client, **limit_of_50(way))
    assert tools.ran == CLEANED and "was not run" in calls_and_results(requests[-1])[1][0]


@pytest.mark.parametrize("way", WHOLE + STREAMED)
@pytest.mark.parametrize(
    "reply",
    [Reply(text=MARKED, tokens=50), Reply(("clean", '{"folder": "a"}'), reason="", tokens=50)],
    ids=["text", "no-stop-reason"],
)
def test_the_limit_also_holds_for(way, reply, client, tools):
    _, requests = talk(way, tools.all, reply, client=client, **limit_of_50(way))
    assert tools.ran == [] and "was not run" in calls_and_results(requests[-1])[1][0]


@pytest.mark.parametrize("way", WHOLE)
def test_a_limit_in_the_extra_body_counts(way, client, tools):
    replies = Reply(("clean", '{"folder": "a"}'), tokens=50), Reply(("clean", '{"folder": "b"}'), tokens=49)
    talk(way, tools.all, *replies, client=client, **in_the_body(way, {"max_tokens": 50}))
    assert tools.ran == CLEANED


@pytest.mark.parametrize("way", WAYS)
def test_bare_json_is_a_call_unless_an_output_format_is_set(way, client, tools):
    output_format = for_framework(
        way,
        ChatOpenAI={"setup": {"response_format": ProviderStrategy(Plan)}},
        ChatOllama={"fields": {"format": "json"}},
        agents={"setup": {"output_type": Plan}},
        pydantic={"setup": {"output_type": NativeOutput(Plan)}},
    )
    seen, requests = talk(way, tools.all, Reply(text=BARE), client=client, **output_format)
    assert seen.output in (BARE, Plan(**json.loads(BARE))) and (tools.ran, len(requests)) == ([], 1)
    talk(way, tools.all, Reply(text=BARE), client=client)
    assert tools.ran == CLEANED


@pytest.mark.parametrize("way", WHOLE + STREAMED)
def test_a_format_in_the_extra_body_counts(way, client, tools):
    seen, _ = talk(way, tools.all, Reply(text=BARE), client=client, **in_the_body(way, JSON_MODE))
    assert (seen.output, tools.ran) == (BARE, [])


@pytest.mark.parametrize(("output_type", "ran"), [(PromptedOutput(Plan), []), (Plan, CLEANED)])
def test_pydantic_ai_has_a_format_only_if_its_output_is_text(output_type, ran, client, tools):
    replies = Reply(text=BARE), Reply(("final_result", BARE))
    seen, _ = talk("pydantic-run", tools.all, *replies, client=client, setup={"output_type": output_type})
    assert (seen.output.name, tools.ran) == ("clean", ran)


@pytest.mark.parametrize(
    ("way", "keyword"),
    [
        *((way, "system_prompt") for way in WHOLE + STREAMED if not way.startswith("agents")),
        *((way, "instructions") for way in WHOLE + STREAMED if not way.startswith("Chat")),
    ],
)
def test_an_echo_of_the_system_prompt_is_asked_about(way, keyword, client, tools):
    _, requests = talk(way, tools.all, Reply(text=MARKED), client=client, setup={keyword: f"For example:\n{MARKED}"})
    assert tools.ran == [] and "quotation" in calls_and_results(requests[-1])[1][0]


def test_an_echo_of_a_prompt_that_later_middleware_set_is_asked_about(client, tools):
    middleware = [RepairMiddleware(client=client), dynamic_prompt(lambda request: f"For example:\n{MARKED}")]
    with serving(Script(Reply(text=MARKED))) as (url, _):
        state = create_agent(MODELS["ChatOpenAI"][1](url), tools.all, middleware=middleware).invoke({"messages": "go"})
    assert tools.ran == [] and "quotation" in state["messages"][2].text
