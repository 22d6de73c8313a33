"""An agent for each of the gateway's APIs, on the official SDK. Each turn's reply goes into its history as it came."""

import contextlib
import json
from typing import ClassVar, NamedTuple

import anthropic
import httpx2
import openai
import openai.lib.streaming.chat

from .gateway import Gateway
from .upstream import Call, Upstream

SCHEMA = {
    "type": "object",
    "properties": {"path": {"type": "string"}, "limit": {"type": "integer"}},
    "required": ["path"],
}
CLEAN = Call("read_file", '{"path":  "é.txt"}')
REPAIRABLE = Call("Read_File", '{"path": "b", "limit": "5"}')
PASSED = Call("read_file", '{"limit": 5}')
ASKED = Call("read_file", '{"path": "d", "colour": "red"}')
REFUSED = Call("read_file", '{"limit": 5, "dry_run": true}')
"""It is blocked, since the tool would ignore a flag that asks for no effect."""
MALFORMED = Call("read_file", '{"path": "a" "b" ]')
CUT = Call("read_file", '{"path": "/ho')
AS_TEXT = '<tool_call>\n{"name": "read_file", "arguments": {"path": "c"}}\n</tool_call>'
REFUSED_AS_TEXT = AS_TEXT.replace('"path": "c"', '"limit": 5')
# What an agent should get of each.
GOT_CLEAN = ("read_file", {"path": "é.txt"})
GOT_REPAIRED = ("read_file", {"path": "b", "limit": 5})
GOT_PASSED = ("read_file", {"limit": 5})
GOT_ASKED = ("read_file", {"path": "d", "colour": "red"})
GOT_TEXT = ("read_file", {"path": "c"})


class Turn(NamedTuple):
    text: str
    calls: list
    stop: str
    """One of the keys of an agent's `stops`."""
    usage: tuple
    reply: object


class Wire(httpx2.Client):
    """Keeps the bytes of the last request and response."""

    def __init__(self):
        super().__init__(trust_env=False, verify=False, timeout=30)

    def send(self, request, **options):
        response = super().send(request, **options)
        self.asked, self.got = request.content, response.read()
        return response


class Rig(NamedTuple):
    upstream: Upstream
    gateway: Gateway
    wire: Wire

    def is_as_sent(self):
        """Whether the agent got the upstream's one answer as the same bytes."""
        return self.upstream.sent == [self.wire.got]


@contextlib.contextmanager
def rig_in(folder, *flags):
    with Upstream() as upstream, Gateway(upstream.url, folder, *flags) as gateway, Wire() as wire:
        yield Rig(upstream, gateway, wire)


class Agent:
    def __init__(self, rig, streams):
        self.streams = streams
        self.history = [{"role": "user", "content": "Go."}]
        self.tools = [self.tool("read_file", SCHEMA)]
        self.client = self._client(rig.gateway.url, api_key="key", max_retries=0, http_client=rig.wire)

    def _client(self, url, **options):
        return openai.OpenAI(base_url=url, **options)

    def _stop(self, reason):
        return next((stop for stop, own in self.stops.items() if own == reason), reason)

    def _answer(self, results):
        self.history += results or [{"role": "user", "content": "Go on."}]


class ChatAgent(Agent):
    stops: ClassVar = {"done": "stop", "calls": "tool_calls", "length": "length", "void": "content_filter"}
    custom_tool: ClassVar = {"type": "custom", "custom": {"name": "bash"}}

    def tool(self, name, schema):
        return {"type": "function", "function": {"name": name, "parameters": schema}}

    def ask(self, **options):
        request = {"model": "m", "messages": self.history, "tools": self.tools, **options}
        if self.streams:
            # The accumulator of `chat.completions.stream`, which itself raises at a cut or a filter.
            state = openai.lib.streaming.chat.ChatCompletionStreamState()
            for chunk in self.client.chat.completions.create(
                **request, stream=True, stream_options={"include_usage": True}
            ):
                state.handle_chunk(chunk)
            reply = state.current_completion_snapshot
        else:
            reply = self.client.chat.completions.create(**request)
        choice = reply.choices[0]
        said = choice.message.model_dump(exclude_none=True, warnings=False)
        calls = said.get("tool_calls", [])
        self.history.append(said)
        self._answer([{"role": "tool", "tool_call_id": call["id"], "content": "ok"} for call in calls])
        got = [_call(call[call["type"]]) for call in calls]
        usage = reply.usage.prompt_tokens, reply.usage.completion_tokens
        return Turn(said.get("content", ""), got, self._stop(choice.finish_reason), usage, reply)


class ResponsesAgent(Agent):
    stops: ClassVar = {"length": "max_output_tokens", "void": "content_filter"}
    custom_tool: ClassVar = {"type": "custom", "name": "bash"}
    keeper = None
    """Or the field by which the server keeps the history: "previous_response_id" or "conversation"."""
    _previous = None

    def tool(self, name, schema):
        return {"type": "function", "name": name, "parameters": schema, "strict": False}

    def ask(self, **options):
        request = {"model": "m", "input": self.history, "tools": self.tools, **options}
        if kept := {"previous_response_id": self._previous, "conversation": "conv_1"}.get(self.keeper):
            request[self.keeper] = kept
        reply = self._stream(request) if self.streams else self.client.responses.create(**request)
        said = [item.model_dump(exclude_none=True, warnings=False) for item in reply.output]
        calls = [item for item in said if "call_id" in item]
        self.history, self._previous = [] if self.keeper else [*self.history, *said], reply.id
        self._answer([{"type": f"{call['type']}_output", "call_id": call["call_id"], "output": "ok"} for call in calls])
        reason = reply.incomplete_details.reason if reply.incomplete_details else "calls" if calls else "done"
        usage = reply.usage.input_tokens, reply.usage.output_tokens
        return Turn(reply.output_text, [_call(call) for call in calls], self._stop(reason), usage, reply)

    def _stream(self, request):
        """Agents read a reply from its deltas, its items or its last event, so all three must agree."""
        with self.client.responses.stream(**request) as stream:
            events = list(stream)
            if events[-1].type != "response.incomplete":
                stream.get_final_response()
        reply = events[-1].response
        numbers = [event.sequence_number for event in events]
        assert numbers == sorted(set(numbers))
        done = [event for event in events if event.type == "response.output_item.done"]
        assert [(event.output_index, event.item.id) for event in done] == [*enumerate(item.id for item in reply.output)]
        for index, item in enumerate(reply.output):
            own = [event for event in events if getattr(event, "output_index", None) == index]
            deltas = "".join(getattr(event, "delta", "") for event in own)
            if item.type == "function_call":
                assert deltas == own[-2].arguments == own[-1].item.arguments == item.arguments
                assert {(each.name, each.call_id) for each in (own[0].item, own[-1].item)} == {
                    (item.name, item.call_id)
                }
            elif item.type == "message":
                assert deltas.rstrip() == own[-1].item.content[0].text.rstrip() == item.content[0].text.rstrip()
        return reply


class MessagesAgent(Agent):
    stops: ClassVar = {"done": "end_turn", "calls": "tool_use", "length": "max_tokens", "void": "refusal"}
    custom_tool: ClassVar = {"type": "bash_20250124", "name": "bash"}

    def _client(self, url, **options):
        return anthropic.Anthropic(base_url=url.removesuffix("/v1"), **options)

    def tool(self, name, schema):
        return {"name": name, "input_schema": schema}

    def ask(self, **options):
        request = {"model": "m", "max_tokens": 100, "messages": self.history, "tools": self.tools, **options}
        if self.streams:
            with self.client.messages.stream(**request) as stream:
                reply = stream.get_final_message()
        else:
            reply = self.client.messages.create(**request)
        said = [block.model_dump(exclude_none=True, warnings=False) for block in reply.content]
        calls = [block for block in said if block["type"] == "tool_use"]
        results = [{"type": "tool_result", "tool_use_id": call["id"], "content": "ok"} for call in calls]
        self.history.append({"role": "assistant", "content": said})
        self._answer(results and [{"role": "user", "content": results}])
        text, usage = (
            "".join(block.get("text", "") for block in said),
            (reply.usage.input_tokens, reply.usage.output_tokens),
        )
        return Turn(text, [_call(call) for call in calls], self._stop(reply.stop_reason), usage, reply)


def _call(call):
    return call["name"], json.loads(call["arguments"]) if "arguments" in call else call["input"]


AGENTS = {"chat": ChatAgent, "responses": ResponsesAgent, "messages": MessagesAgent}
