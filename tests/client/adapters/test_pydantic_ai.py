import asyncio

import pytest
from pydantic import BaseModel
from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, FunctionToolset, Tool
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ModelResponse, NativeToolCallPart, TextPart, ToolReturnPart
from pydantic_ai.models.function import DeltaToolCall, FunctionModel
from pydantic_ai.models.test import TestModel

from argrepair_client.pydantic_ai import RepairCapability
from tests.client.adapters.hosts import Reply, Script, pydantic_model


class Report(BaseModel):
    title: str
    is_final: bool = False


def test_an_output_tool_is_refused_when_cut_off_and_then_repaired(client):
    script = Script(
        Reply(("final_result", "{'title': 'a'}"), is_cut_off=True),
        Reply(("final_result", '{"title": "b", "isFinal": true}')),
    )
    agent = Agent(pydantic_model(script), output_type=Report, capabilities=[RepairCapability(client=client)])
    assert asyncio.run(agent.run("go")).output == Report(title="b", is_final=True)
    assert "cut off" in script.told["c0"]


@pytest.mark.parametrize("place", [0, 1])
def test_other_hooks_see_the_repair_in_any_order(client, tools, place):
    seen = []

    class Watcher(AbstractCapability):
        async def after_model_request(self, ctx, *, request_context, response):
            seen.extend((call.tool_name, call.args_as_dict()) for call in response.tool_calls)
            return response

        async def before_tool_validate(self, ctx, *, call, tool_def, args):
            seen.append((call.tool_name, call.args_as_dict()))
            return args

    capabilities = [Watcher()]
    capabilities.insert(place, RepairCapability(client=client))
    model = pydantic_model(Script(Reply(("fs_write", "{path: 'a'}"))))
    toolset = FunctionToolset([tools.write]).prefixed("fs")
    asyncio.run(Agent(model, toolsets=[toolset], capabilities=capabilities).run("go"))
    assert seen == [("fs_write", {"path": "a"})] * 2


def test_a_native_call_is_left_alone(client):
    parts = [NativeToolCallPart("web_search", "not json"), TextPart("done")]
    agent = Agent(FunctionModel(lambda *_: ModelResponse(parts)), capabilities=[RepairCapability(client=client)])
    result = asyncio.run(agent.run("go"))
    assert (result.output, result.response.parts[0].args) == ("done", "not json")


@pytest.mark.parametrize("approve", [False, True])
def test_a_refused_call_after_streamed_text_never_runs(client, approve):
    ran = []

    def tag(**labels: str) -> str:
        ran.append(labels)
        return "tagged"

    async def stream(history, info):
        yield "Tagging."
        yield {1: DeltaToolCall("tag", '{"a": "1", "a": "2"}', tool_call_id="c0")}

    agent = Agent(
        FunctionModel(lambda *_: ModelResponse([TextPart("done")]), stream_function=stream),
        tools=[Tool(tag, requires_approval=approve)],
        output_type=[str, DeferredToolRequests],
        end_strategy="exhaustive",
        capabilities=[RepairCapability(client=client)],
    )

    async def run():
        async with agent.run_stream("go") as result:
            output = await result.get_output()
        history = result.all_messages()
        if isinstance(output, DeferredToolRequests):
            approvals = DeferredToolResults(approvals={"c0": True})
            history = (await agent.run(message_history=history, deferred_tool_results=approvals)).all_messages()
        return [part for message in history for part in message.parts if isinstance(part, ToolReturnPart)]

    [answer] = asyncio.run(run())
    assert "two different values" in str(answer.content)
    assert ran == []


def test_the_test_model_needs_no_stop_reason(client, tools):
    agent = Agent(TestModel(), tools=[tools.write], capabilities=[RepairCapability(client=client)])

    async def run():
        await agent.run("go")
        async with agent.run_stream("go") as result:
            await result.get_output()

    asyncio.run(run())
    assert [name for name, _ in tools.ran] == ["write"] * 2
