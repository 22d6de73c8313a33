"""The three frameworks behind one interface, each with a scripted model. `setup` has more keywords for the agent."""

import asyncio
import contextlib
import json
from dataclasses import dataclass, field
from typing import Any

import agents
import pydantic_ai
from agents.testing import ModelStep, ScriptedModel
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, ToolMessage
from langchain_core.output_parsers.openai_tools import make_invalid_tool_call, parse_tool_call
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.tools import tool as langchain_tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText
from pydantic_ai import messages as pai
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

from argrepair_client._json import as_object
from argrepair_client.langchain import RepairMiddleware
from argrepair_client.openai_agents import RepairModel
from argrepair_client.pydantic_ai import RepairCapability

REFUSED = "argrepair_refused__"


class Reply:
    """One reply of the model, with its calls as (name, arguments text). A reply without calls is the final answer.

    Only the loopback provider reads the rest: the `text`, its `thought`, a stop `reason` ("" for none), the output
    `tokens` that it reports, and `fields` of each call.
    """

    def __init__(self, *calls, is_cut_off=False, text=None, thought=None, reason=None, tokens=None, **fields):
        self.thought = thought
        self.calls, self.is_cut_off, self.tokens, self.fields = calls, is_cut_off, tokens, fields
        self.text = ("" if calls else "done") if text is None else text
        self.reason = ("length" if is_cut_off else "tool_calls" if calls else "stop") if reason is None else reason


class Script:
    """Gives its replies in turn, then says "done". A call's id is its place in the script: c0, c1, ...

    `told` has the tool results that the model was sent, by call id.
    """

    def __init__(self, *replies):
        self._replies, self._count = list(replies), 0
        self.told = {}

    def next(self, told):
        self.told |= told
        reply = self.reply = self._replies.pop(0) if self._replies else Reply()
        calls = [(f"c{self._count + place}", *call) for place, call in enumerate(reply.calls)]
        self._count += len(calls)
        return calls, reply.is_cut_off


@dataclass
class Seen:
    """Calls are (name, arguments). `events` has those that were announced as about to run.

    `parts` has the kind of everything that was streamed.
    """

    output: Any = None
    approved: list = field(default_factory=list)
    events: list = field(default_factory=list)
    history: dict = field(default_factory=dict)
    parts: list = field(default_factory=list)


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def pydantic_model(script):
    def turn(history):
        parts = [part for message in history for part in message.parts]
        kinds = (pai.ToolReturnPart, pai.RetryPromptPart)
        return script.next({part.tool_call_id: str(part.content) for part in parts if isinstance(part, kinds)})

    def answer(history, info):
        calls, is_cut_off = turn(history)
        parts = [pai.ToolCallPart(name, text, id) for id, name, text in calls] or [pai.TextPart("done")]
        return pai.ModelResponse(parts, finish_reason="length" if is_cut_off else "stop")

    async def stream(history, info):
        calls, is_cut_off = turn(history)
        for place, (id, name, text) in enumerate(calls):
            yield {place: DeltaToolCall(name, halves(text)[0], tool_call_id=id)}
            yield {place: DeltaToolCall(json_args=halves(text)[1])}
        if not calls:
            yield "done"
        model.stream.finish_reason = "length" if is_cut_off else "stop"

    class Scripted(FunctionModel):
        system = "acme"

        @contextlib.asynccontextmanager
        async def request_stream(self, *args, **keywords):
            async with super().request_stream(*args, **keywords) as self.stream:
                yield self.stream

    model = Scripted(answer, stream_function=stream, model_name="m1")
    return model


def run_pydantic(mode, script, functions, approve=False, chat=None, is_bare=False, setup=(), prompt="go", **options):
    seen = Seen()
    agent = pydantic_ai.Agent(
        chat or pydantic_model(script),
        tools=[pydantic_ai.Tool(function, requires_approval=approve) for function in functions],
        capabilities=[] if is_bare else [RepairCapability(**options)],
        **{"output_type": [str, pydantic_ai.DeferredToolRequests], **dict(setup)},
    )

    async def hear(ctx, events):
        async for event in events:
            seen.parts.append(event.event_kind)
            if isinstance(event, pai.FunctionToolCallEvent) and event.args_valid:
                seen.events.append((event.part.tool_name, event.part.args_as_dict()))

    async def streamed(**more):
        async with agent.run_stream(event_stream_handler=hear, **more) as result:
            output = await result.get_output()
        return output, result.all_messages()

    def run(**more):
        if mode == "run_stream":
            return asyncio.run(streamed(**more))
        result = asyncio.run(agent.run(event_stream_handler=hear if mode == "events" else None, **more))
        return result.output, result.all_messages()

    seen.output, history = run(user_prompt=prompt)
    while isinstance(seen.output, pydantic_ai.DeferredToolRequests):
        seen.approved += [(call.tool_name, call.args_as_dict()) for call in seen.output.approvals]
        results = pydantic_ai.DeferredToolResults(approvals={call.tool_call_id: True for call in seen.output.approvals})
        stored = pai.ModelMessagesTypeAdapter.validate_json(pai.ModelMessagesTypeAdapter.dump_json(history))
        seen.output, history = run(message_history=stored, deferred_tool_results=results)
    calls = [part for message in history for part in message.parts if isinstance(part, pai.ToolCallPart)]
    seen.history = {call.tool_call_id: (call.tool_name, call.args_as_dict()) for call in calls}
    return seen


class ScriptedChat(BaseChatModel):
    script: Any
    _llm_type = "scripted"

    def _get_ls_params(self, *args, **keywords):
        return {"ls_provider": "acme", "ls_model_name": "m1"}

    def bind_tools(self, tools, **keywords):
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools])

    def _turn(self, history):
        told = {message.tool_call_id: message.text for message in history if isinstance(message, ToolMessage)}
        calls, is_cut_off = self.script.next(told)
        return calls, {"finish_reason": "length" if is_cut_off else "stop"}

    def _generate(self, messages, stop=None, run_manager=None, **keywords):
        calls, metadata = self._turn(messages)
        message = AIMessage("" if calls else "done", response_metadata=metadata)
        for id, name, text in calls:
            raw = {"id": id, "function": {"name": name, "arguments": text}}
            try:
                message.tool_calls.append(parse_tool_call(raw))
            except ValueError as error:
                message.invalid_tool_calls.append(make_invalid_tool_call(raw, str(error)))
        return ChatResult(generations=[ChatGeneration(message=message)])

    def _stream(self, messages, stop=None, run_manager=None, **keywords):
        calls, metadata = self._turn(messages)
        for place, (id, name, text) in enumerate(calls):
            for piece in ({"id": id, "name": name, "args": halves(text)[0]}, {"args": halves(text)[1]}):
                yield ChatGenerationChunk(message=AIMessageChunk("", tool_call_chunks=[{"index": place, **piece}]))
        last = AIMessageChunk("" if calls else "done", response_metadata=metadata, chunk_position="last")
        yield ChatGenerationChunk(message=last)


def run_langchain(mode, script, functions, approve=False, chat=None, is_bare=False, setup=(), prompt="go", **options):
    seen, config = Seen(), {"configurable": {"thread_id": "1"}, "recursion_limit": 40}
    approval = [HumanInTheLoopMiddleware({function.__name__: True for function in functions})] * approve
    agent = create_agent(
        chat or ScriptedChat(script=script),
        [langchain_tool(function) for function in functions],
        middleware=approval if is_bare else [RepairMiddleware(**options), *approval],
        checkpointer=InMemorySaver(),
        **dict(setup),
    )

    def runnable(calls):
        return {call["id"]: (call["name"], call["args"]) for call in calls if not call["name"].startswith(REFUSED)}

    def hear(kind, update):
        seen.parts.append(list(update) if kind == "updates" else update[0].type)
        if kind == "updates" and "model" in update:
            reply = next(message for message in reversed(update["model"]["messages"]) if message.type == "ai")
            seen.events += runnable(reply.tool_calls).values()

    async def astream(given):
        async for event in agent.astream(given, config, stream_mode=["messages", "updates"]):
            hear(*event)

    given = {"messages": [("user", prompt)]}
    while given:
        if mode == "invoke":
            agent.invoke(given, config)
        elif mode == "ainvoke":
            asyncio.run(agent.ainvoke(given, config))
        elif mode == "astream":
            asyncio.run(astream(given))
        elif mode == "v3":
            list(agent.stream_events(given, config, version="v3"))
        else:
            for event in agent.stream(given, config, stream_mode=["messages", "updates"]):
                hear(*event)
        state = agent.get_state(config)
        asked = [action for pause in state.interrupts for action in pause.value["action_requests"]]
        seen.approved += [(action["name"], action["args"]) for action in asked]
        given = asked and Command(resume={"decisions": [{"type": "approve"}] * len(asked)})
    history = state.values["messages"]
    calls = [call for message in history for call in getattr(message, "tool_calls", ())]
    seen.output, seen.history = history[-1].text, runnable(calls)
    return seen


def agents_model(script):
    def answer(request):
        items = [] if isinstance(request.input, str) else request.input
        told = {item["call_id"]: item["output"] for item in items if item.get("type") == "function_call_output"}
        calls, is_cut_off = script.next(told)
        output = [
            ResponseFunctionToolCall(type="function_call", id=f"i{id}", call_id=id, name=name, arguments=text)
            for id, name, text in calls
        ]
        if is_cut_off:
            output[-1].status = "incomplete"
        text = ResponseOutputText(type="output_text", text="done", annotations=[])
        final = ResponseOutputMessage(id="m", type="message", role="assistant", status="completed", content=[text])
        return ModelStep(output=output or [final])

    model = ScriptedModel([ModelStep.respond(answer) for _ in range(10)])
    model.model = "acme/m1"
    return model


def run_agents(mode, script, functions, approve=False, chat=None, is_bare=False, setup=(), prompt="go", **options):
    seen, model = Seen(), chat or agents_model(script)
    agent = agents.Agent(
        name="agent",
        model=model if is_bare else RepairModel(model, **options),
        tools=[agents.function_tool(function, needs_approval=approve) for function in functions],
        **dict(setup),
    )

    def runnable(items):
        calls = [item.raw_item for item in items if item.type == "tool_call_item"]
        calls = [call for call in calls if not call.name.startswith(REFUSED)]
        return {call.call_id: (call.name, as_object(call.arguments or "{}")) for call in calls}

    async def run():
        given = prompt
        while True:
            if mode == "run":
                result = await agents.Runner.run(agent, given)
            else:
                result = agents.Runner.run_streamed(agent, given)
                async for event in result.stream_events():
                    seen.parts.append(event.data.type if event.type == "raw_response_event" else event.type)
                    if event.type == "run_item_stream_event":
                        seen.events += runnable([event.item]).values()
            if not result.interruptions:
                seen.output, seen.history = result.final_output, runnable(result.new_items)
                return
            given = await agents.RunState.from_string(agent, result.to_state().to_string())
            for item in given.get_interruptions():
                seen.approved.append((item.name, json.loads(item.arguments)))
                given.approve(item)

    asyncio.run(run())
    return seen


HOSTS = {
    "pydantic": (run_pydantic, ["run", "events", "run_stream"]),
    "langchain": (run_langchain, ["invoke", "ainvoke", "stream", "astream", "v3"]),
    "agents": (run_agents, ["run", "run_streamed"]),
}
ANNOUNCING_MODES = {"events", "stream", "astream", "run_streamed"}
