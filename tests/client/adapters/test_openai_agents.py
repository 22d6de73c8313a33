import asyncio

import pytest
from agents import Agent, CustomTool, ModelSettings, Runner, WebSearchTool, function_tool, handoff, tool_namespace
from agents.testing import ModelStep, ScriptedModel
from agents.usage import Usage
from openai.types.responses import ResponseCustomToolCall, ResponseFunctionToolCall
from pydantic import BaseModel

from argrepair_client.openai_agents import RepairModel
from tests.client.adapters.hosts import Reply, Script, agents_model


class Ticket(BaseModel):
    reason: str
    is_urgent: bool = False
    owner: str | None = None


def run(client, model, **options):
    return asyncio.run(Runner.run(Agent(name="first", model=RepairModel(model, client=client), **options), "go"))


def test_a_handoff_is_refused_when_cut_off_and_then_repaired(client):
    tickets, second = [], Agent(name="second", model=agents_model(Script()))
    script = Script(
        Reply(("transfer_to_second", '{"reason": "bi'), is_cut_off=True),
        Reply(("transfer_to_second", "{reason: 'bill', isUrgent: true}")),
    )
    way = handoff(second, input_type=Ticket, on_handoff=lambda _, ticket: tickets.append(ticket))
    assert run(client, agents_model(script), handoffs=[way]).last_agent is second
    assert tickets == [Ticket(reason="bill", is_urgent=True)]
    assert "cut off" in script.told["c0"]


def test_a_handoff_without_input_ignores_its_arguments(client):
    second = Agent(name="second", model=agents_model(Script()))
    model = agents_model(Script(Reply(("transfer_to_second", '{"why": "x"}'))))
    assert run(client, model, handoffs=[second]).last_agent is second


def test_a_key_that_the_function_tolerates_passes_with_a_hint(client, tools):
    script = Script(Reply(("write", '{"path": "a", "mood": "calm"}')))
    run(client, agents_model(script), tools=[function_tool(tools.write)])
    assert script.told["c0"].startswith("written\n\nNote on your call:")


def test_a_refusal_does_not_stop_the_run_at_its_tool(client, tools):
    model = agents_model(Script(Reply(("write", "{}")), Reply(("write", '{"path": "a"}'))))
    result = run(client, model, tools=[function_tool(tools.write)], tool_use_behavior={"stop_at_tool_names": ["write"]})
    assert result.final_output == "written"
    assert [[tool.name for tool in call.tools] for call in model.calls] == [["write"]] * 2


def call(name, arguments, **more):
    return ResponseFunctionToolCall(type="function_call", call_id="c0", name=name, arguments=arguments, **more)


def stopping(client, step, **options):
    return run(client, ScriptedModel([step]), tool_use_behavior="stop_on_first_tool", **options).final_output


def test_a_namespaced_tool_is_repaired(client, tools):
    grouped = tool_namespace(name="fs", description="Files.", tools=[function_tool(tools.write)])
    assert stopping(client, [call("write", "{path: 'a'}", namespace="fs")], tools=grouped) == "written"


def test_a_namespaced_tool_is_refused(client, tools):
    grouped = tool_namespace(name="fs", description="Files.", tools=[function_tool(tools.write)])
    assert "path is required" in stopping(client, [call("write", "{}", namespace="fs")], tools=grouped)


def test_an_agent_as_a_tool_is_repaired(client):
    inner = agents_model(Script())
    ask = Agent(name="second", model=inner).as_tool("ask", "Ask.")
    assert stopping(client, [call("ask", "{Input: 'why?'}")], tools=[ask]) == "done"
    assert inner.calls[0].input == [{"content": "why?", "role": "user"}]


@pytest.mark.parametrize(("tokens", "runs"), [(49, 1), (50, 0)])
def test_a_reply_that_used_every_token_was_cut_off(client, tools, tokens, runs):
    step = ModelStep(output=[call("clean", "")], usage=Usage(output_tokens=tokens))
    stopping(client, step, tools=[function_tool(tools.all[1])], model_settings=ModelSettings(max_tokens=50))
    assert len(tools.ran) == runs


def test_custom_and_hosted_tools_keep_working(client):
    heard, model = [], agents_model(Script())
    note = CustomTool(name="note", description="Note.", on_invoke_tool=lambda _, text: heard.append(text) or "noted")
    first = [ResponseCustomToolCall(type="custom_tool_call", call_id="c0", name="note", input="{not json")]
    last = run(client, model).raw_responses[0].output
    assert run(client, ScriptedModel([first, last]), tools=[note, WebSearchTool()]).final_output == "done"
    assert heard == ["{not json"]


def test_the_raw_event_that_ends_a_call_has_the_repair(client, tools):
    model = RepairModel(agents_model(Script(Reply(("write", "{path: 'a'}")))), client=client)

    async def listen():
        result = Runner.run_streamed(Agent(name="first", model=model, tools=[function_tool(tools.write)]), "go")
        return [event.data async for event in result.stream_events() if event.type == "raw_response_event"]

    events = asyncio.run(listen())
    ends = [event.arguments for event in events if event.type == "response.function_call_arguments.done"]
    items = [event.item for event in events if event.type == "response.output_item.done"]
    assert ends == [items[0].arguments] == ['{"path": "a"}']
