"""A loopback server that answers from a script as OpenAI's Chat Completions and Ollama do."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.client.adapters.hosts import halves


def openai_reply(calls, is_cut_off, is_streamed):
    reason = "length" if is_cut_off else "tool_calls" if calls else "stop"
    head = {"id": f"reply-{calls[0][0] if calls else 'last'}", "created": 1, "model": "m1-2030-01-01"}
    if not is_streamed:
        made = [
            {"id": id, "type": "function", "function": {"name": name, "arguments": text}} for id, name, text in calls
        ]
        message = {"role": "assistant", "content": None if calls else "done", "tool_calls": made or None}
        choice = {"index": 0, "message": message, "finish_reason": reason}
        return "application/json", json.dumps({**head, "object": "chat.completion", "choices": [choice]})
    deltas = [{"role": "assistant", "content": "" if calls else "done"}]
    for index, (id, name, text) in enumerate(calls):
        start = {"index": index, "id": id, "type": "function", "function": {"name": name, "arguments": ""}}
        pieces = [{"index": index, "function": {"arguments": half}} for half in halves(text)]
        deltas += [{"tool_calls": [piece]} for piece in (start, *pieces)]
    choices = [{"delta": delta, "finish_reason": None} for delta in deltas] + [{"delta": {}, "finish_reason": reason}]
    chunks = [{**head, "object": "chat.completion.chunk", "choices": [{"index": 0, **choice}]} for choice in choices]
    return "text/event-stream", "".join(f"data: {line}\n\n" for line in [*map(json.dumps, chunks), "[DONE]"])


def ollama_reply(calls, is_cut_off, is_streamed):
    made = [{"function": {"name": name, "arguments": json.loads(text)}} for _, name, text in calls]
    first = {"model": "m1", "message": {"role": "assistant", "content": "" if calls else "done", "tool_calls": made}}
    end = {"done": True, "done_reason": "length" if is_cut_off else "stop"}
    last = {"model": "m1", "message": {"role": "assistant", "content": ""}, **end}
    lines = [{**first, "done": False}, last] if is_streamed else [first | end]
    return "application/x-ndjson", "".join(json.dumps(line) + "\n" for line in lines)


@contextlib.contextmanager
def serving(script):
    """Yields the address and the list of requests."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(request := json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            reply = ollama_reply if self.path == "/api/chat" else openai_reply
            kind, body = reply(*script.next({}), request.get("stream"))
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body.encode())))
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
