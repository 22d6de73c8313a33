import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware, wrap_model_call, wrap_tool_call
from langchain.agents.structured_output import ToolStrategy
from langchain_core.messages import AIMessage
from langchain_core.tools import Tool, tool
from pydantic import BaseModel

from argrepair_client.langchain import RepairMiddleware
from tests.client.adapters.hosts import Reply, Script, ScriptedChat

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
