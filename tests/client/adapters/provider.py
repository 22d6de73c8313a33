"""A loopback server that answers from a script as OpenAI's two APIs and Ollama do, and the models that use it."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import agents
from langchain_ollama import ChatOllama
from langchain_openai import ChatOpenAI
from openai import AsyncOpenAI
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider

from tests.client.adapters.hosts import Script, halves, run_agents, run_langchain, run_pydantic


def as_events(events):
    return "text/event-stream", "".join(f"data: {line}\n\n" for line in [*map(json.dumps, events), "[DONE]"])


def chat_reply(turn, calls, reply, is_streamed):
    head = {"id": f"reply-{turn}", "created": 1, "model": "m1-2030-01-01"}
    counts = {"prompt_tokens": 0, "completion_tokens": reply.tokens, "total_tokens": reply.tokens}
    usage = {"usage": counts} if reply.tokens else {}
    thought = {"reasoning_content": reply.thought} if reply.thought else {}
    if not is_streamed:
        made = [
            {"id": id, "type": "function", "function": {"name": name, "arguments": text}} for id, name, text in calls
        ]
        message = {"role": "assistant", "content": reply.text or None, "tool_calls": made or None, **thought}
        choice = {"index": 0, "message": message, "finish_reason": reply.reason or None}
        return "application/json", json.dumps({**head, "object": "chat.completion", "choices": [choice], **usage})
    deltas = [thought] * bool(thought) + [{"role": "assistant", "content": half} for half in halves(reply.text)]
    for index, (id, name, text) in enumerate(calls):
        start = {"index": index, "id": id, "type": "function", "function": {"name": name, "arguments": ""}}
        pieces = [{"index": index, "function": {"arguments": half}} for half in halves(text)]
        deltas += [{"tool_calls": [piece]} for piece in (start, *pieces)]
    choices = [{"delta": delta, "finish_reason": None} for delta in deltas]
    choices += [{"delta": {}, "finish_reason": reason} for reason in reply.reason.split()]  # some servers repeat it
    chunks = [{"choices": [{"index": 0, **one}]} for one in choices] + [{"choices": [], **usage}] * bool(usage)
    return as_events({**head, "object": "chat.completion.chunk", **chunk} for chunk in chunks)


def responses_reply(turn, calls, reply, is_streamed):
    output = [{"type": "reasoning", "id": f"rs_{turn}", "summary": [], "encrypted_content": "secret"}]
    if reply.text:
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        output.append(
            {"type": "message", "id": f"msg_{turn}", "role": "assistant", "status": "completed", "content": content}
        )
    for id, name, text in calls:
        call = {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": name, "arguments": text}
        output.append({**call, "status": "completed", **reply.fields})
    response = {"id": f"resp_{turn}", "object": "response", "created_at": 1, "model": "m1", "tools": []}
    response |= {"parallel_tool_calls": True, "tool_choice": "auto", "status": "completed", "output": output}
    if reply.tokens:
        response["usage"] = {"input_tokens": 0, "output_tokens": reply.tokens, "total_tokens": reply.tokens}
        response["usage"]["input_tokens_details"] = {"cached_tokens": 0, "cache_write_tokens": 0}
        response["usage"]["output_tokens_details"] = {"reasoning_tokens": 0}
    if not is_streamed:
        return "application/json", json.dumps(response)
    events = [("created", {"response": {**response, "status": "in_progress", "output": []}})]
    for index, item in enumerate(output):
        place = {"output_index": index, "item_id": item["id"]}
        empty = {"function_call": {"arguments": ""}, "message": {"content": []}}.get(item["type"], {})
        events.append(("output_item.added", {"output_index": index, "item": item | empty}))
        if item["type"] == "function_call":
            events += [
                ("function_call_arguments.delta", {**place, "delta": half}) for half in halves(item["arguments"])
            ]
            events.append(
                ("function_call_arguments.done", {**place, "name": item["name"], "arguments": item["arguments"]})
            )
        elif item["type"] == "message":
            place |= {"content_index": 0, "logprobs": []}
            events += [("output_text.delta", {**place, "delta": half}) for half in halves(reply.text)]
        events.append(("output_item.done", {"output_index": index, "item": item}))
    events += [("completed", {"response": response})] * bool(reply.reason)
    return as_events(
        {"type": f"response.{kind}", "sequence_number": n, **rest} for n, (kind, rest) in enumerate(events)
    )


def ollama_reply(turn, calls, reply, is_streamed):
    made = [{"function": {"name": name, "arguments": json.loads(text)}} for _, name, text in calls]
    first = {"model": "m1", "message": {"role": "assistant", "content": reply.text, "tool_calls": made}}
    first["message"] |= {"thinking": reply.thought} if reply.thought else {}
    end = {"done": True, "done_reason": "length" if reply.is_cut_off else "stop"}
    end |= {"prompt_eval_count": 0, "eval_count": reply.tokens} if reply.tokens else {}
    last = {"model": "m1", "message": {"role": "assistant", "content": ""}, **end}
    lines = [{**first, "done": False}, *[last] * bool(reply.reason)] if is_streamed else [first | end]
    return "application/x-ndjson", "".join(json.dumps(line) + "\n" for line in lines)


APIS = {"/chat/completions": chat_reply, "/responses": responses_reply, "/api/chat": ollama_reply}


@contextlib.contextmanager
def serving(script):
    """Yields the address and the list of requests."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(request := json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            calls, _ = script.next({})
            kind, body = APIS[self.path](len(requests), calls, script.reply, request.get("stream"))
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body.encode())))
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.002,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


def langchain_openai(**options):
    return run_langchain, lambda url: ChatOpenAI(model="m1", base_url=url, api_key="none", **options)


def agents_openai(kind):
    return run_agents, lambda url: kind("m1", AsyncOpenAI(base_url=url, api_key="none"))


def pydantic_openai(kind, name):
    return run_pydantic, lambda url: kind(name, provider=OpenAIProvider(url, api_key="none"))


MODELS = {
    "ChatOllama": (run_langchain, lambda url: ChatOllama(model="m1", base_url=url)),
    "ChatOpenAI": langchain_openai(),
    "ChatOpenAI.v1": langchain_openai(output_version="v1"),
    "ChatOpenAI.responses": langchain_openai(use_responses_api=True),
    "ChatOpenAI.v1.responses": langchain_openai(use_responses_api=True, output_version="v1"),
    "agents": agents_openai(agents.OpenAIChatCompletionsModel),
    "agents.responses": agents_openai(agents.OpenAIResponsesModel),
    "pydantic": pydantic_openai(OpenAIChatModel, "m1"),
    "pydantic.responses": pydantic_openai(
        OpenAIResponsesModel, "gpt-6.1-sol"
    ),  # only a reasoning model's ids are replayed
}
# A way is a model and a mode of its framework.
WHOLE = ["ChatOpenAI-invoke", "agents-run", "pydantic-run"]
STREAMED = ["ChatOpenAI-stream", "agents-run_streamed", "pydantic-events"]
RESPONSES = [way.replace("-", ".responses-") for way in (*WHOLE, *STREAMED, "ChatOpenAI.v1-invoke")]


def talk(way, functions, *replies, fields=(), **options):
    """Runs an agent to its end. Gives what it saw, or the error that ended it, and the requests that it made.

    `fields` are set on the model.
    """
    name, mode = way.split("-")
    run, make = MODELS[name]
    with serving(Script(*replies)) as (url, requests):
        chat = make(url)
        for key, value in dict(fields).items():
            setattr(chat, key, value)
        try:
            return run(mode, None, functions, chat=chat, **options), requests
        except Exception as error:
            return error, requests


def calls_and_results(request):
    """The history of a request to any of the APIs: its calls as (name, arguments), and its tools' results."""
    items = request.get("messages") or request["input"]
    calls = [call["function"] for item in items for call in item.get("tool_calls") or ()]
    calls += [item for item in items if item.get("type") == "function_call"]
    results = [item["content"] for item in items if item.get("role") == "tool"]
    results += [item["output"] for item in items if item.get("type") == "function_call_output"]
    sent = [(call["name"], call["arguments"]) for call in calls]
    return [(name, json.loads(value) if isinstance(value, str) else value) for name, value in sent], results
