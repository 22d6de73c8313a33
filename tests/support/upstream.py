"""A scripted model server. It speaks the gateway's three APIs, and is as strict about a history as the real ones."""

import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

INPUT_TOKENS, OUTPUT_TOKENS = 10, 7


class Call(NamedTuple):
    name: str
    arguments: str


class Thought(NamedTuple):
    text: str


class Custom(NamedTuple):
    """A call to a tool of the agent's that has no schema."""

    text: str


class Search(NamedTuple):
    """A tool that the server runs itself. Chat Completions has none."""

    query: str


class Reply:
    """`parts` are texts and the classes above. `stop` is "done", "length", "void" or, for the usual one, None.

    A stream has `size` characters to a delta and `newline` for its line ending. `edit` changes its list of events, or
    the whole response. `step` is the number of bytes to a write.
    """

    def __init__(self, *parts, stop=None, size=24, newline="\n", edit=lambda sent: sent, step=None):
        self.parts, self.stop, self.size, self.newline, self.edit, self.step = parts, stop, size, newline, edit, step

    def of(self, *kinds):
        return [part for part in self.parts if isinstance(part, kinds)]

    def pieces(self, text):
        return [text[at : at + self.size] for at in range(0, len(text), self.size)]

    def reason(self, **reasons):
        return reasons[self.stop or ("calls" if self.of(Call, Custom) else "done")]


class Error(NamedTuple):
    status: int
    message: str
    kind: str = "invalid_request_error"


class Rejected(Exception):
    pass


def _require(condition, message):
    if not condition:
        raise Rejected(message)


def _require_object(arguments):
    try:
        _require(isinstance(json.loads(arguments), dict), "arguments must be an object")
    except (ValueError, TypeError):
        raise Rejected("arguments must be JSON text") from None


class Chat:
    def check(self, request):
        waiting = []
        for message in request["messages"]:
            if message["role"] == "tool":
                _require(message["tool_call_id"] in waiting, "a result has no call")
                waiting.remove(message["tool_call_id"])
                continue
            _require(not waiting, "a call has no result")
            _require(message.get("tool_calls") != [], "tool_calls is empty")
            _require(message.get("content") is not None or message.get("tool_calls"), "a message is empty")
            for call in message.get("tool_calls") or ():
                waiting.append(call["id"])
                if call["type"] == "function":
                    _require_object(call["function"]["arguments"])
        _require(not waiting, "a call has no result")

    def whole(self, request, reply, number):
        replies = reply.choices if isinstance(reply, Choices) else [reply]
        usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
        return {
            "id": f"chatcmpl-{number}",
            "object": "chat.completion",
            "created": number,
            "model": "m",
            "choices": [self._choice(each, index, number) for index, each in enumerate(replies)],
            "usage": {**usage, "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS},
        }

    def _choice(self, reply, index, number):
        message = {"role": "assistant", "content": "".join(reply.of(str)) or None}
        for thought in reply.of(Thought):
            message["reasoning_content"] = thought.text
        for at, part in enumerate(reply.of(Call, Custom)):
            kind, body = ("function", part._asdict()) if isinstance(part, Call) else ("custom", _custom(part))
            message.setdefault("tool_calls", []).append({"id": f"call_{number}_{index}_{at}", "type": kind, kind: body})
        reason = reply.reason(calls="tool_calls", done="stop", length="length", void="content_filter")
        return {"index": index, "message": message, "finish_reason": reason}

    def events(self, request, reply, whole):
        head = {key: whole[key] for key in ("id", "created", "model")} | {"object": "chat.completion.chunk"}
        for parts in itertools.zip_longest(*(self._parts(choice, reply) for choice in whole["choices"])):
            yield from ({**head, "choices": [part]} for part in parts if part)
        if request.get("stream_options", {}).get("include_usage"):
            yield {**head, "choices": [], "usage": whole["usage"]}
        yield "data: [DONE]"

    def _parts(self, choice, reply):
        message = choice["message"]
        deltas = [
            {key: piece} for key in ("reasoning_content", "content") for piece in reply.pieces(message.get(key) or "")
        ]
        for index, call in enumerate(message.get("tool_calls", ())):
            kind = call["type"]
            key = "arguments" if kind == "function" else "input"
            deltas.append({"tool_calls": [{"index": index, **call, kind: {**call[kind], key: ""}}]})
            deltas += [{"tool_calls": [{"index": index, kind: {key: text}}]} for text in reply.pieces(call[kind][key])]
        deltas[:1] = [{"role": "assistant", **(deltas[0] if deltas else {})}]
        yield from ({"index": choice["index"], "delta": delta, "finish_reason": None} for delta in deltas)
        yield {"index": choice["index"], "delta": {}, "finish_reason": choice["finish_reason"]}


class Choices(Reply):
    def __init__(self, *choices):
        super().__init__()
        self.choices = choices


def _custom(part):
    return {"name": "bash", "input": part.text}


class Responses:
    def __init__(self):
        self.stored = {}
        """The items of each response and of each conversation, by its id."""
        self.context = []
        """What the model was last given."""

    def check(self, request):
        given = request["input"]
        given = [{"role": "user", "content": given}] if isinstance(given, str) else given
        previous = request.get("previous_response_id")
        _require(previous is None or previous in self.stored, "the previous response is not found")
        for item in given:
            if item.get("type") == "function_call":
                _require_object(item["arguments"])
            if item.get("type") == "reasoning" and request.get("store") is False:
                _require(item.get("encrypted_content"), "items are not kept when store is false")
        items, waiting = [*self.stored.get(previous or request.get("conversation"), ()), *given], {}
        ids = [item["id"] for item in items if item.get("id")]
        _require(len(ids) == len(set(ids)), "an item is given twice")
        for item in items:
            kind, id = item.get("type", ""), item.get("call_id")
            if kind in ("function_call", "custom_tool_call"):
                _require(id not in waiting, "a call is given twice")
                waiting[id] = kind
            elif kind.endswith("_output"):
                message = f"No tool call found for function call output with call_id {id}."
                _require(waiting.pop(id, None) == kind.removesuffix("_output"), message)
        for id, kind in waiting.items():
            raise Rejected(f"No tool output found for {kind.replace('_', ' ')} {id}.")
        self.context = items

    def whole(self, request, reply, number):
        output = [self._item(part, f"{number}_{at}") for at, part in enumerate(reply.parts)]
        reason = reply.reason(calls=None, done=None, length="max_output_tokens", void="content_filter")
        if reply.stop == "length":
            output[-1]["status"] = "incomplete"
        if request.get("store") is not False:
            self.stored[request.get("conversation") or f"resp_{number}"] = [*self.context, *output]
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
        return {
            "id": f"resp_{number}",
            "object": "response",
            "created_at": number,
            "model": "m",
            "error": None,
            "status": "incomplete" if reason else "completed",
            "incomplete_details": reason and {"reason": reason},
            "output": output,
            "usage": {**usage, "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS},
        }

    def _item(self, part, key):
        item = {"id": f"item_{key}", "status": "completed"}
        match part:
            case Call():
                return {**item, "type": "function_call", "call_id": f"call_{key}", **part._asdict()}
            case Custom():
                return {**item, "type": "custom_tool_call", "call_id": f"call_{key}", **_custom(part)}
            case Thought():
                return {**item, "type": "reasoning", "summary": [], "encrypted_content": part.text}
            case Search():
                return {**item, "type": "web_search_call", "action": {"type": "search", "query": part.query}}
        content = [{"type": "output_text", "text": part, "annotations": []}]
        return {**item, "type": "message", "role": "assistant", "content": content}

    def events(self, request, reply, whole):
        started = {**whole, "status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
        events = [("created", {"response": started}), ("in_progress", {"response": started})]
        for index, item in enumerate(whole["output"]):
            events += [(kind, {"output_index": index, **fields}) for kind, fields in self._item_events(item, reply)]
        events.append((whole["status"], {"response": whole}))
        for number, (kind, fields) in enumerate(events):
            yield {"type": f"response.{kind}", "sequence_number": number, **fields}

    def _item_events(self, item, reply):
        empty = {key: type(item[key])() for key in ("arguments", "input", "content") if key in item}
        yield "output_item.added", {"item": {**item, **empty, "status": "in_progress"}}
        where = {"item_id": item["id"]}
        for key in empty.keys() & {"arguments", "input"}:
            yield from ((f"{item['type']}_{key}.delta", {**where, "delta": text}) for text in reply.pieces(item[key]))
            yield f"{item['type']}_{key}.done", {**where, key: item[key]}
        for part in item.get("content", ()):
            where = {**where, "content_index": 0}
            yield "content_part.added", {**where, "part": {**part, "text": ""}}
            for text in reply.pieces(part["text"]):
                yield "output_text.delta", {**where, "delta": text, "logprobs": []}
            yield "output_text.done", {**where, "text": part["text"], "logprobs": []}
            yield "content_part.done", {**where, "part": part}
        yield "output_item.done", {"item": item}


class Messages:
    def check(self, request):
        waiting = set()
        for message in request["messages"]:
            blocks = message["content"]
            blocks = [{"type": "text", "text": blocks}] if isinstance(blocks, str) else blocks
            _require(blocks, "a message is empty")
            answered = {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"}
            _require(waiting <= answered, "a call has no result")
            _require(answered <= waiting, "a result has no call")
            waiting = {block["id"] for block in blocks if block["type"] == "tool_use"}
            for block in blocks:
                _require(block["type"] != "text" or block["text"].strip(), "a text block is empty")
                _require(isinstance(block.get("input", {}), dict), "input must be an object")
                if block["type"] == "thinking":
                    _require(block["signature"] == f"signed {block['thinking']}", "the signature is wrong")
        _require(not waiting, "a call has no result")

    def whole(self, request, reply, number):
        return {
            "id": f"msg_{number}",
            "type": "message",
            "role": "assistant",
            "model": "m",
            "stop_sequence": None,
            "content": [self._block(part, f"toolu_{number}_{at}") for at, part in enumerate(reply.parts)],
            "stop_reason": reply.reason(calls="tool_use", done="end_turn", length="max_tokens", void="refusal"),
            "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
        }

    def _block(self, part, id):
        match part:
            case Call():
                try:
                    arguments = json.loads(part.arguments)
                except ValueError:
                    arguments = {}  # only a stream can carry malformed text
                return {"type": "tool_use", "id": id, "name": part.name, "input": arguments}
            case Custom():
                return {"type": "tool_use", "id": id, "name": "bash", "input": {"command": part.text}}
            case Thought():
                return {"type": "thinking", "thinking": part.text, "signature": f"signed {part.text}"}
            case Search():
                return {"type": "server_tool_use", "id": id, "name": "web_search", "input": {"query": part.query}}
        return {"type": "text", "text": part}

    def events(self, request, reply, whole):
        usage = {**whole["usage"], "output_tokens": 1}
        yield {"type": "message_start", "message": {**whole, "content": [], "stop_reason": None, "usage": usage}}
        for index, (part, block) in enumerate(zip(reply.parts, whole["content"], strict=True)):
            empty = {key: type(block[key])() for key in ("text", "thinking", "signature", "input") if key in block}
            yield {"type": "content_block_start", "index": index, "content_block": {**block, **empty}}
            yield {"type": "ping"}
            for key in empty:
                if key == "input":
                    text = part.arguments if isinstance(part, Call) else json.dumps(block[key])
                    deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in reply.pieces(text)]
                else:
                    pieces = [block[key]] if key == "signature" else reply.pieces(block[key])
                    deltas = [{"type": f"{key}_delta", key: piece} for piece in pieces]
                yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
        delta = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
        yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": OUTPUT_TOKENS}}
        yield {"type": "message_stop"}


def as_bytes(event, newline):
    if isinstance(event, bytes):
        return event
    if isinstance(event, dict):
        name = f"event: {event['type']}{newline}" if "type" in event else ""
        event = f"{name}data: {json.dumps(event, ensure_ascii=False)}"
    return f"{event}{newline}{newline}".encode()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        status, kind, writes = self.server.answer(self.path, self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(status)
        self.send_header("Content-Type", kind)
        if status == 429:
            self.send_header("Retry-After", "7")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        try:
            for data in writes:
                if callable(data):
                    data()
                else:
                    self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
            self.wfile.write(b"0\r\n\r\n")
        except ConnectionError:
            self.close_connection = True

    def log_message(self, *_):
        pass


class Upstream(ThreadingHTTPServer):
    """`with Upstream() as upstream`, and then `upstream.play(reply, ...)`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.responses = Responses()
        self._apis = {"completions": Chat(), "responses": self.responses, "messages": Messages()}
        self._numbers = itertools.count(1)
        self.play()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A gateway may drop a connection that it has finished with. A fault here shows there, as a 502."""

    def play(self, *replies):
        """Starts afresh, with one of `replies` for each request that is accepted."""
        self.script = list(replies)
        self.bodies, self.sent, self.rejections = [], [], []
        self.responses.stored.clear()

    def request(self, index):
        return json.loads(self.bodies[index])

    def answer(self, path, body):
        """The status, the content type and the writes. A function among a stream's events is called in its turn."""
        self.bodies.append(body)
        api, request = self._apis[path.partition("?")[0].rpartition("/")[2]], json.loads(body)
        try:
            api.check(request)
            reply = self.script.pop(0) if self.script else Error(500, "the script has no more replies")
        except Rejected as rejection:
            self.rejections.append(str(rejection))
            reply = Error(400, str(rejection))
        if isinstance(reply, Error):
            error = {"type": "error", "error": {"type": reply.kind, "message": reply.message}}
            self.sent.append(json.dumps(error).encode())
            return reply.status, "application/json", self.sent[-1:]
        whole = api.whole(request, reply, next(self._numbers))
        if not request.get("stream"):
            self.sent.append(json.dumps(reply.edit(whole), indent=1).encode())
            return 200, "application/json", self.sent[-1:]
        events = reply.edit(list(api.events(request, reply, whole)))
        writes = [event if callable(event) else as_bytes(event, reply.newline) for event in events]
        self.sent.append(data := b"".join(write for write in writes if not callable(write)))
        if reply.step:
            writes = [data[at : at + reply.step] for at in range(0, len(data), reply.step)]
        return 200, "text/event-stream", writes
