import asyncio
import json

import pytest
from agents import (
    Agent,
    CustomTool,
    ModelSettings,
    ProgrammaticToolCallingTool,
    Runner,
    WebSearchTool,
    function_tool,
    handoff,
    tool_namespace,
)
from agents.testing import ModelStep, ScriptedModel
from agents.usage import Usage
from openai.types.responses import ResponseCustomToolCall, ResponseFunctionToolCall
from openai.types.responses.response_output_item import Program
from pydantic import BaseModel

from argrepair_client.openai_agents import RepairModel
from tests.client.adapters.hosts import Reply, Script, agents_model
from tests.client.adapters.provider import MODELS, serving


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


def test_a_key_that_only_explains_passes_with_a_hint(client, tools):
    script = Script(Reply(("write", '{"path": "a", "reason": "to keep it"}')))
    run(client, agents_model(script), tools=[function_tool(tools.write)])
    assert script.told["c0"].startswith("written\n\nNote on your call:")


def test_a_refusal_does_not_stop_the_run_at_its_tool(client, tools):
    model = agents_model(Script(Reply(("write", "{content: 'a'}")), Reply(("write", '{"path": "a"}'))))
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
    assert "path is required" in stopping(client, [call("write", "{content: 'a'}", namespace="fs")], tools=grouped)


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


def told_to_a_program(client, arguments):
    def owner(ticket_id: int) -> Ticket:
        """Look a ticket up."""
        return Ticket(reason="bill")

    program = Program(type="program", id="p", call_id="p0", code="owner()", fingerprint="f")
    first = [program, call("owner", arguments, caller={"type": "program", "caller_id": "p0"})]
    model = ScriptedModel([first, run(client, agents_model(Script())).raw_responses[0].output])
    offered = [ProgrammaticToolCallingTool(), function_tool(owner, allowed_callers=["programmatic"])]
    assert run(client, model, tools=offered).final_output == "done"
    return json.loads(model.calls[1].input[-1]["output"])


def test_a_programs_refused_call_gets_an_error_that_it_can_parse(client):
    assert "ticket_id" in told_to_a_program(client, "{ticket_id: null}")["error"]


def test_a_programs_repaired_call_gets_json_and_no_hint(client):
    assert told_to_a_program(client, '{"ticketId": 1}')["reason"] == "bill"


def test_the_wrapped_model_still_says_how_it_takes_live_input(client):
    class Queueing(ScriptedModel):
        def get_live_input_mode(self):
            return "queue"

    assert RepairModel(Queueing([]), client=client).get_live_input_mode() == "queue"


def test_the_wrapped_model_still_adjusts_its_settings(client):
    class Adjusting(ScriptedModel):
        def _get_request_settings(self, settings, **keywords):
            return ModelSettings(temperature=0.5)

    adjusted = RepairModel(Adjusting([]), client=client)._get_request_settings(
        ModelSettings(), prompt=None, has_tools=False, implicit_fields=set()
    )
    assert adjusted.temperature == 0.5


@pytest.mark.parametrize(
    ("callers", "options"), [(["programmatic"], {}), (["direct", "programmatic"], {"previous_response_id": "resp_0"})]
)
def test_text_stays_prose_where_its_call_would_end_the_run(client, tools, callers, options):
    text = '<tool_call>{"name": "write", "arguments": {"path": "a"}}</tool_call>'
    offered = [ProgrammaticToolCallingTool(), function_tool(tools.write, allowed_callers=callers)]
    with serving(Script(Reply(text=text))) as (url, _):
        model = RepairModel(MODELS["agents.responses"][1](url), client=client)
        result = asyncio.run(Runner.run(Agent(name="first", model=model, tools=offered), "go", **options))
    assert (result.final_output, tools.ran) == (text, [])
