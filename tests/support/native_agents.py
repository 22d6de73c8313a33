"""Agents on the official SDKs of Ollama and Gemini. Each `ask` is one turn, which also answers the last one's calls."""

import contextlib
import functools
from typing import NamedTuple

import httpx
import ollama
from google import genai
from google.genai import errors, types

from .gateway import Gateway
from .native_upstream import NativeUpstream
from .sdk_agents import SCHEMA
from .upstream import Call

KEY = "a-secret-key"
GO = [{"role": "user", "parts": [{"text": "Go."}]}]
BLOCKED = Call("read_file", '{"path": "held", "dry_run": true}')
"""The tool would ignore the flag, and do what it says not to."""
ERRORS = (ollama.ResponseError, errors.APIError)


class Turn(NamedTuple):
    text: str
    calls: list
    stop: str
    usage: tuple


class Wire(httpx.HTTPTransport):
    """Keeps the bytes of the last request and response."""

    def handle_request(self, request):
        response = super().handle_request(request)
        self.asked, self.got = request.read(), response.read()
        return httpx.Response(response.status_code, headers=response.headers, content=self.got)


class Rig(NamedTuple):
    upstream: NativeUpstream
    gateway: Gateway
    wire: Wire


@contextlib.contextmanager
def rig_in(folder, *flags, **how):
    with (
        NativeUpstream() as upstream,
        Gateway(upstream.url, folder, *flags, **how) as gateway,
        Wire(verify=False) as wire,
    ):
        yield Rig(upstream, gateway, wire)


class OllamaAgent:
    def __init__(self, rig, *, streams):
        self.streams, self._messages = streams, [{"role": "user", "content": "Go."}]
        self._client = ollama.Client(rig.gateway.url, transport=rig.wire, trust_env=False, timeout=30)
        self.tools = [self.tool("read_file", SCHEMA)]

    def tool(self, name, schema):
        return {"type": "function", "function": {"name": name, "parameters": schema}}

    def ask(self, limit=None, system=None, is_json=False):
        got = self._client.chat(
            "m",
            [{"role": "system", "content": system}] * bool(system) + self._messages,
            tools=self.tools,
            stream=self.streams,
            options={"num_predict": limit} if limit else None,
            format="json" if is_json else None,
        )
        chunks = list(got) if self.streams else [got]
        text = "".join(chunk.message.content for chunk in chunks)
        calls, last = [call for chunk in chunks for call in chunk.message.tool_calls or ()], chunks[-1]
        self._messages.append({"role": "assistant", "content": text, "tool_calls": calls})
        results = [{"role": "tool", "tool_name": call.function.name, "content": "ok"} for call in calls]
        self._messages += results or [{"role": "user", "content": "Go on."}]
        named = [(call.function.name, call.function.arguments) for call in calls]
        return Turn(text, named, last.done_reason, (last.prompt_eval_count, last.eval_count))


@functools.cache
def _gemini_client(rig):
    """One is slow to make."""
    wire = httpx.Client(transport=rig.wire, trust_env=False, timeout=30)
    options = types.HttpOptions(base_url=rig.gateway.url, httpx_client=wire)
    return genai.Client(vertexai=False, api_key=KEY, http_options=options)


class GeminiAgent:
    """It uses the SDK's own chat, which forgets a turn if any chunk of it is empty."""

    def __init__(self, rig, *, streams):
        self.streams, self._next = streams, "Go."
        self._chat = _gemini_client(rig).chats.create(model="m")
        self.tools = [self.tool("read_file", SCHEMA)]

    def tool(self, name, schema):
        return {"function_declarations": [{"name": name, "parameters": schema}]}

    def ask(self, limit=None, system=None, is_json=False):
        config = {
            "tools": self.tools,
            "automatic_function_calling": {"disable": True},
            "max_output_tokens": limit,
            "system_instruction": system,
            "response_mime_type": "application/json" if is_json else None,
        }
        send = self._chat.send_message_stream if self.streams else self._chat.send_message
        got = send(self._next, types.GenerateContentConfig(**config))
        chunks = list(got) if self.streams else [got]
        text = "".join(part.text or "" for chunk in chunks for part in chunk.parts or () if not part.thought)
        calls, usage = [call for chunk in chunks for call in chunk.function_calls or ()], chunks[-1].usage_metadata
        results = [types.FunctionResponse(id=call.id, name=call.name, response={"output": "ok"}) for call in calls]
        self._next = [types.Part(function_response=result) for result in results] or "Go on."
        reason = chunks[-1].candidates[0].finish_reason.value
        stop = {"STOP": "stop", "MAX_TOKENS": "length"}.get(reason, reason)
        counts = (usage.prompt_token_count, usage.candidates_token_count)
        assert usage.total_token_count == sum(counts)
        return Turn(text, [(call.name, call.args) for call in calls], stop, counts)


AGENTS = {"ollama": OllamaAgent, "gemini": GeminiAgent}


class ArrayAgent:
    """Reads Gemini's stream as one JSON array, which no SDK asks for."""

    def __init__(self, rig, *, streams=True):
        self._rig = rig

    def ask(self):
        tools = [{"functionDeclarations": [{"name": "read_file", "parametersJsonSchema": SCHEMA}]}]
        chunks = post(self._rig, "/v1beta/models/m:streamGenerateContent", {"contents": GO, "tools": tools}).json()
        if "error" in chunks[-1]:
            errors.APIError.raise_error(chunks[-1]["error"]["code"], chunks[-1], None)
        parts = parts_in(chunks)
        text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
        calls = [(call["name"], call["args"]) for part in parts if (call := part.get("functionCall"))]
        return Turn(text, calls, chunks[-1]["candidates"][0]["finishReason"], ())


def post(rig, path, body):
    return rig.wire.handle_request(httpx.Request("POST", rig.gateway.url + path, json=body))


def parts_in(chunks):
    return [part for chunk in chunks for part in chunk["candidates"][0].get("content", {}).get("parts", ())]


STREAMS = {**AGENTS, "array": ArrayAgent}
