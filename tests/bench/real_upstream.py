"""A scripted model on loopback, which streams its replies to real agents in their own APIs."""

import contextlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

_QUESTION = re.compile(r"The call (to \S+ )?was not run")


class Reply(NamedTuple):
    calls: tuple[tuple[str, str], ...] = ()
    """The name and the argument text of each."""
    text: str = ""
    is_cut: bool = False
    input_tokens: int = 100


_DONE = Reply(text="Done.")
_SUBMIT = Reply((("submit_and_exit", '{"summary": "The script has ended.", "verified": true}'),))  # Cline insists


@contextlib.contextmanager
def serving(answer):
    """The URL of a server on loopback. `answer(path, body)` gives each POST's status, content type and body."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            status, kind, body = answer(self.path, self.rfile.read(int(self.headers["Content-Length"])))
            with contextlib.suppress(ConnectionError):  # an agent that is done does not wait for its title
                self.send_response(status)
                self.send_header("Content-Type", kind)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _chat_events(head, reply):
    head = {**head, "object": "chat.completion.chunk", "created": 1}
    deltas = [{"role": "assistant", "content": reply.text}]
    for index, (name, text) in enumerate(reply.calls):
        opening = {"id": f"call_{head['id']}_{index}", "type": "function", "function": {"name": name, "arguments": ""}}
        deltas += [{"tool_calls": [{"index": index, **part}]} for part in (opening, {"function": {"arguments": text}})]
    for delta in deltas:
        yield {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    stop = "length" if reply.is_cut else "tool_calls" if reply.calls else "stop"
    yield {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": stop}]}
    usage = {"prompt_tokens": reply.input_tokens, "completion_tokens": 20, "total_tokens": reply.input_tokens + 20}
    yield {**head, "choices": [], "usage": usage}


def _responses_events(head, reply):
    head = {**head, "object": "response", "created_at": 1}
    item = {"id": f"item_{head['id']}", "status": "completed"}
    place = {"item_id": item["id"], "output_index": 0}
    if reply.calls:
        [(name, text)] = reply.calls
        item |= {"type": "function_call", "call_id": f"call_{head['id']}", "name": name, "arguments": text}
        empty = {"arguments": ""}
        middle = [("function_call_arguments.delta", {"delta": text})]
        middle += [("function_call_arguments.done", {"arguments": text})]
    else:
        text, part = reply.text, {"type": "output_text", "text": reply.text, "annotations": []}
        item |= {"type": "message", "role": "assistant", "content": [part]}
        empty, place["content_index"] = {"content": []}, 0
        middle = [("content_part.added", {"part": {**part, "text": ""}}), ("output_text.delta", {"delta": text})]
        middle += [("output_text.done", {"text": text}), ("content_part.done", {"part": part})]
    usage = {"input_tokens": reply.input_tokens, "output_tokens": 20, "total_tokens": reply.input_tokens + 20}
    events = [
        ("created", {"response": {**head, "status": "in_progress", "output": []}}),
        ("output_item.added", {"output_index": 0, "item": {**item, **empty, "status": "in_progress"}}),
        *((kind, place | fields) for kind, fields in middle),
        ("output_item.done", {"output_index": 0, "item": item}),
        ("completed", {"response": {**head, "status": "completed", "output": [item], "usage": usage}}),
    ]
    for number, (kind, fields) in enumerate(events):
        yield {"type": f"response.{kind}", "sequence_number": number, **fields}


def _messages_events(head, reply):
    if reply.calls:
        [(name, text)] = reply.calls
        block = {"type": "tool_use", "id": f"toolu_{head['id']}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": text}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}
    usage = {"input_tokens": reply.input_tokens, "output_tokens": 20}
    message = {**head, "type": "message", "role": "assistant", "content": [], "stop_reason": None, "usage": usage}
    yield {"type": "message_start", "message": message}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if reply.calls else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def _gemini_events(head, reply):
    calls = [{"functionCall": {"name": name, "args": json.loads(text)}} for name, text in reply.calls]
    content = {"role": "model", "parts": calls or [{"text": reply.text}]}
    usage = {"promptTokenCount": reply.input_tokens, "candidatesTokenCount": 20}
    yield {
        "responseId": head["id"],
        "candidates": [{"index": 0, "content": content, "finishReason": "STOP"}],
        "usageMetadata": {**usage, "totalTokenCount": sum(usage.values())},
    }


def _whole_chat(head, reply):
    calls = [
        {"id": f"call_{head['id']}_{index}", "type": "function", "function": {"name": name, "arguments": text}}
        for index, (name, text) in enumerate(reply.calls)
    ]
    message = {"role": "assistant", "content": reply.text or None, **({"tool_calls": calls} if calls else {})}
    *_, end, usage = _chat_events(head, reply)
    choice = {"index": 0, "message": message, "finish_reason": end["choices"][0]["finish_reason"]}
    return {**usage, "object": "chat.completion", "choices": [choice]}


def _whole_message(head, reply):
    start, opening, *_, end, _ = _messages_events(head, reply)
    filling = {"input": json.loads(reply.calls[0][1])} if reply.calls else {"text": reply.text}
    return {**start["message"], **end["delta"], "content": [opening["content_block"] | filling]}


_WHOLE = {_chat_events: _whole_chat, _messages_events: _whole_message}
_APIS = {
    "completions": _chat_events,
    "responses": _responses_events,
    "messages": _messages_events,
    "streamGenerateContent": _gemini_events,
}


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)


def is_question(request):
    """Whether argrepair speaks after the model's last reply. After a tool's own error it does not speak first."""
    for message in reversed(request.get("messages") or request.get("input") or request["contents"]):
        if message.get("role") in ("assistant", "model") or message.get("type") == "function_call":
            break
        if any(map(_QUESTION.match, _strings(message))):
            return True
    return False


class ScriptedModel:
    """Gives the next reply to each request with tools, but the last one again to a question of argrepair's."""

    def __init__(self, replies):
        self.replies, self.reply = iter(replies), None
        self.requests, self.side_requests, self.questions, self.summaries = [], [], 0, 0

    def __call__(self, route, body):
        request = json.loads(body)
        if not (events := _APIS.get(re.split("[/:]", route.partition("?")[0])[-1])):
            return 404, "application/json", b'{"error": {"message": "That route is not scripted."}}'
        head = {"id": f"r{len(self.requests) + len(self.side_requests)}", "model": request.get("model")}
        reply = self._reply_to(request)
        if events in _WHOLE and not request.get("stream"):
            return 200, "application/json", json.dumps(_WHOLE[events](head, reply)).encode()
        stream = "".join(
            (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
            for event in events(head, reply)
        )
        return 200, "text/event-stream", (stream + ("data: [DONE]\n\n" if events is _chat_events else "")).encode()

    def _reply_to(self, request):
        # Only Claude Code sends its tools when it asks for a summary.
        if not request.get("tools") or "summary of the conversation" in json.dumps(request.get("messages", [])[-2:]):
            self.side_requests.append(request)
            self.summaries += len(self.requests) > 1
            return Reply(text="Colours")
        self.requests.append(request)
        if is_question(request):
            self.questions += 1
        else:
            self.reply = next(self.replies, _SUBMIT if "submit_and_exit" in _strings(request["tools"]) else _DONE)
        return self.reply
