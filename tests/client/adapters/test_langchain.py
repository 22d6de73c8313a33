import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    ModelCallLimitMiddleware,
    ToolCallLimitMiddleware,
    wrap_model_call,
    wrap_tool_call,
)
from langchain.agents.structured_output import ToolStrategy
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import Tool, tool
from pydantic import BaseModel

from argrepair_client.langchain import RepairMiddleware
from tests.client.adapters.hosts import Reply, Script, ScriptedChat
from tests.client.adapters.provider import MODELS, calls_and_results, serving

GO = {"messages": "go"}


class Report(BaseModel):
    title: str


def agent_for(client, script, tools, *middleware, **options):
    middleware = [RepairMiddleware(client=client), *middleware]
    return create_agent(ScriptedChat(script=script), tools, middleware=middleware, **options)


@pytest.mark.parametrize("strategy", [ToolStrategy(Report), Report])
@pytest.mark.parametrize("has_tools", [False, True])
def test_a_cut_off_structured_output_is_asked_for_again(client, tools, strategy, has_tools):
    script = Script(Reply(("Report", '{"title": "ha'), is_cut_off=True), Reply(("Report", '{"title": "half"}')))
    agent = agent_for(client, script, [tools.write] * has_tools, response_format=strategy)
    states = [state for kind, state in agent.stream(GO, stream_mode=["messages", "values"]) if kind == "values"]
    assert states[-1]["structured_response"] == Report(title="half")
    assert "cut off" in script.told["c0"]


def test_free_text_and_provider_tools_keep_working(client):
    script = Script(Reply(("shout", '{"text": "a"}')))
    agent_for(client, script, [Tool("shout", str.upper, "Shout."), {"type": "web_search"}]).invoke(GO)
    assert script.told == {"c0": "A"}


def test_a_tool_that_later_middleware_adds_is_repaired(client, tools):
    write = tool(tools.write)

    @wrap_model_call
    def offer(request, handler):
        return handler(request.override(tools=[*request.tools, write]))

    @wrap_tool_call
    def supply(request, handler):
        return handler(request.override(tool=write))

    script = Script(Reply(("write", '{"path": "a", "dryRun": true}')))
    agent_for(client, script, tools.all[1:2], offer, supply).invoke(GO)
    assert tools.ran == [("write", {"path": "a", "content": "", "dry_run": True})]


def test_a_limit_on_model_calls_counts_refused_replies(client, tools):
    script = Script(*[Reply(("write", "{}"))] * 9)
    state = agent_for(client, script, [tools.write], ModelCallLimitMiddleware(run_limit=3)).invoke(GO)
    assert [message.status for message in state["messages"] if message.type == "tool"] == ["error"] * 3


def test_a_providers_own_copy_of_the_call_is_repaired(client, tools):
    sent, repaired = {"path": "a", "dryRun": True}, {"path": "a", "dry_run": True}
    blocks = [
        {"type": "tool_use", "id": "x", "name": "write", "input": sent},
        {"type": "function_call", "id": "item", "call_id": "y", "name": "write", "arguments": "{}"},
    ]
    calls = [{"id": id, "name": "write", "args": sent} for id in "xy"]
    replies = iter([AIMessage(blocks, tool_calls=calls), AIMessage("done")])

    @wrap_model_call
    def answer(request, handler):
        return next(replies)

    reply = agent_for(client, Script(), [tools.write], answer).invoke(GO)["messages"][1]
    assert reply.content[0]["input"] == repaired
    assert reply.content[1]["arguments"] == '{"path": "a", "dry_run": true}'


@pytest.mark.parametrize("sent", ["{}", '{"path": "a'])
def test_a_limit_on_tool_calls_counts_refused_ones(client, tools, sent):
    middleware = [RepairMiddleware(client=client), ToolCallLimitMiddleware(run_limit=3, exit_behavior="end")]
    with serving(Script(*[Reply(("write", sent))] * 4)) as (url, requests):
        agent = create_agent(MODELS["ChatOpenAI"][1](url), [tools.write], middleware=middleware)
        history = agent.invoke(GO)["messages"]
        assert len(requests) == 4
        agent.invoke({"messages": [*history, "again"]})
    calls, results = calls_and_results(requests[-1])
    assert calls == [("write", {})] * 4 and len(results) == 4


def test_the_middleware_uses_none_of_the_graphs_steps(client, tools):
    agent = agent_for(client, Script(Reply(("write", '{"path": "a"}'))), [tools.write])
    assert agent.invoke(GO, {"recursion_limit": 4})["messages"][-1].text == "done"


def test_a_structured_output_is_read_again_after_a_repair(client):
    script = Script(Reply(("Report", "{heading: 'a'}")), Reply(("Report", "{title: 'b'}")))
    state = agent_for(client, script, [], response_format=ToolStrategy(Report)).invoke(GO)
    assert state["structured_response"] == Report(title="b")
    assert "title" in script.told["c0"]


class Fake(GenericFakeChatModel):
    def bind_tools(self, tools, **keywords):
        return self


def test_a_fake_model_needs_no_stop_reason(client, tools):
    replies = [AIMessage("", tool_calls=[{"id": "x", "name": "write", "args": {"file": "a"}}]), "done"]
    create_agent(Fake(messages=iter(replies)), [tools.write], middleware=[RepairMiddleware(client=client)]).invoke(GO)
    assert tools.ran == [("write", {"path": "a", "content": "", "dry_run": False})]


def test_a_program_gets_its_result_without_a_hint(client, tools):
    call = {"id": "x", "name": "write"}
    block = {"type": "tool_use", **call, "input": {"file": "a"}, "caller": {"type": "code_execution_20250825"}}
    replies, told = iter([AIMessage([block], tool_calls=[{**call, "args": {"file": "a"}}]), AIMessage("done")]), []

    @wrap_model_call
    def answer(request, handler):
        told.append(request.messages[-1].content)
        return next(replies)

    agent_for(client, Script(), [tools.write], answer).invoke(GO)
    assert told == ["go", "written"]


@pytest.mark.parametrize("change", [{"tool_choice": "none"}, {"tools": []}])
def test_text_cannot_call_a_tool_that_later_middleware_withheld(client, tools, change):
    @wrap_model_call
    def withhold(request, handler):
        return handler(request.override(**change))

    text = '<tool_call>{"name": "write", "arguments": {"path": "a"}}</tool_call>'
    with serving(Script(Reply(text=text))) as (url, _):
        middleware = [RepairMiddleware(client=client), withhold]
        state = create_agent(MODELS["ChatOpenAI"][1](url), [tools.write], middleware=middleware).invoke(GO)
    assert (state["messages"][-1].text, tools.ran) == (text, [])


def test_a_block_that_is_marked_incomplete_does_not_run(client, tools):
    call, sent = {"id": "x", "name": "write"}, {"path": "a"}
    block = {"type": "tool_use", **call, "input": sent, "incomplete": True}
    model = Fake(messages=iter([AIMessage([block], tool_calls=[{**call, "args": sent}]), "done"]))
    state = create_agent(model, [tools.write], middleware=[RepairMiddleware(client=client)]).invoke(GO)
    assert tools.ran == [] and "was not run" in state["messages"][2].text
