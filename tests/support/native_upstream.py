"""A scripted server of Ollama's and Gemini's own APIs, as strict about a history as the real ones."""

import json
from typing import NamedTuple

from .upstream import INPUT_TOKENS, OUTPUT_TOKENS, Call, Error, Rejected, Thought, Upstream, _require

UNSIGNED = "skip_thought_signature_validator"


class Unread(NamedTuple):
    """A call that the server's own parser rejects. It ends a reply."""

    error: str = "XML syntax error on line 3: element <parameter> closed by </function>"


class Ollama:
    def streams(self, path, request):
        return request.get("stream", True)

    def error(self, status, message):
        return {"error": message}

    def check(self, request):
        waiting = []
        for message in request["messages"]:
            if message["role"] == "tool":
                _require(waiting, "a result has no call")
                call = waiting.pop(0)
                _require(message["tool_name"] == call["function"]["name"], "a result is out of order")
                _require(message.get("tool_call_id") == call.get("id"), "a result has another id")
                continue
            _require(not waiting, "a call has no result")
            waiting = list(message.get("tool_calls") or ())
            _require(
                all(isinstance(call["function"]["arguments"], dict) for call in waiting), "arguments are no object"
            )
        _require(not waiting, "a call has no result")

    def chunks(self, reply, number):
        head, messages, chunks = {"model": "m", "created_at": f"2026-01-01T00:00:00.{number}Z"}, [], []
        for at, part in enumerate(reply.parts):
            if isinstance(part, Call):
                index = sum(isinstance(other, Call) for other in reply.parts[:at])
                function = {"index": index, "name": part.name, "arguments": _closed(part.arguments)}
                messages.append({"tool_calls": [{"id": f"call_{number}_{at}", "function": function}]})
            elif not isinstance(part, Unread):
                key, text = ("thinking", part.text) if isinstance(part, Thought) else ("content", part)
                messages += [{key: piece} for piece in reply.pieces(text)]
        for message in [*messages, {}]:
            chunks.append({**head, "message": {"role": "assistant", "content": "", **message}, "done": False})
        reason = reply.reason(calls="stop", done="stop", length="length")
        chunks[-1] |= {"done": True, "done_reason": reason, "prompt_eval_count": INPUT_TOKENS + number - 1}
        chunks[-1]["eval_count"] = OUTPUT_TOKENS
        return chunks[:-1] + ([{"error": part.error} for part in reply.of(Unread)] or chunks[-1:])

    def whole(self, chunks):
        if "error" in chunks[-1]:
            return chunks[-1]
        message = {}
        for chunk in chunks:
            for key, item in chunk["message"].items():
                message[key] = message[key] + item if key in message and key != "role" else item
        return {**chunks[-1], "message": message}

    def frame(self, path, chunks, newline):
        return "application/x-ndjson", [_write(chunk, "", newline) for chunk in chunks]


class Gemini:
    def __init__(self):
        self.signatures = {UNSIGNED}

    def streams(self, path, request):
        return ":streamGenerateContent" in path

    def error(self, status, message):
        return {"error": {"code": status, "message": message, "status": "INVALID_ARGUMENT"}}

    def check(self, request):
        steps = []
        for content in request["contents"]:
            _require(content.get("parts") and all(content["parts"]), "a content or a part is empty")
            # The Python SDK keeps each chunk of a stream as a content of its own.
            if steps and content.get("role") == steps[-1][0] == "model":
                steps[-1][1].extend(content["parts"])
            else:
                steps.append((content.get("role", "user"), list(content["parts"])))
        _require(steps[-1][0] == "user", "the last turn is the model's")
        waiting, is_signed = [], True
        for role, parts in steps:
            answered = [(each["name"], each.get("id")) for each in _all(parts, "functionResponse")]
            _require(answered == waiting, "the responses are not one for each call, in order")
            calls = _all(parts, "functionCall")
            _require(all(isinstance(call.get("args", {}), dict) for call in calls), "args are no object")
            _require(all(call.keys() <= {"id", "name", "args"} for call in calls), "a call has an unknown field")
            _require(set(_all(parts, "thoughtSignature")) <= self.signatures, "a signature is corrupt")
            waiting = [(call["name"], call.get("id")) for call in calls]
            if calls:
                is_signed &= "thoughtSignature" in next(part for part in parts if "functionCall" in part)
            elif role == "user" and not answered:
                is_signed = True  # only the current turn is checked
        _require(is_signed, "a call is missing a thought_signature")

    def chunks(self, reply, number):
        parts, signature = [], f"sig{number:05}"
        self.signatures.add(signature)
        for part in reply.parts:
            if isinstance(part, Call):
                parts.append({"functionCall": {"name": part.name, "args": _closed(part.arguments)}})
            elif isinstance(part, dict):
                parts.append(dict(part))
            elif isinstance(part, Thought):
                parts += [{"text": piece, "thought": True} for piece in reply.pieces(part.text)]
            elif isinstance(part, str):
                parts += [{"text": piece} for piece in reply.pieces(part)]
        parts.append({"text": ""})
        next((part for part in parts if "functionCall" in part), parts[-1])["thoughtSignature"] = signature
        candidates = [{"content": {"role": "model", "parts": [part]}, "index": 0} for part in parts]
        candidates[-1]["finishReason"] = reply.reason(calls="STOP", done="STOP", length="MAX_TOKENS", void="OTHER")
        if reply.of(Unread):
            candidates[-1] = {"finishReason": "MALFORMED_FUNCTION_CALL", "index": 0}
        usage = {"promptTokenCount": INPUT_TOKENS + number - 1, "candidatesTokenCount": OUTPUT_TOKENS}
        head = {"usageMetadata": {**usage, "totalTokenCount": sum(usage.values())}, "responseId": f"r{number}"}
        return [{"candidates": [candidate], **head} for candidate in candidates]

    def whole(self, chunks):
        parts = [part for chunk in chunks for part in chunk["candidates"][0].get("content", {}).get("parts", ())]
        parts = [part for part in parts if part != {"text": ""}]
        content = {"content": {"role": "model", "parts": parts}} if parts else {}
        return {**chunks[-1], "candidates": [{**chunks[-1]["candidates"][0], **content}]}

    def frame(self, path, chunks, newline):
        if "alt=sse" not in path:
            writes = [_write(chunk, ",\r\n" if at else "", "", indent=2) for at, chunk in enumerate(chunks)]
            return "application/json", [b"[", *writes, b"]"]
        return "text/event-stream", [
            _write(chunk, "", "\n", indent=2) if _is_error(chunk) else _write(chunk, "data: ", newline * 2)
            for chunk in chunks
        ]


def _closed(arguments):
    """These servers send only objects, so they close a string that was cut."""
    return json.loads(arguments if arguments.endswith("}") else arguments + '"}')


def _all(parts, key):
    return [part[key] for part in parts if key in part]


def _is_error(chunk):
    return isinstance(chunk, dict) and "error" in chunk


def _write(chunk, before, after, indent=None):
    """Bytes go out as they are, and a function is called in its turn."""
    if not isinstance(chunk, dict):
        return chunk
    return f"{before}{json.dumps(chunk, ensure_ascii=False, indent=indent)}{after}".encode()


class NativeUpstream(Upstream):
    """Plays `Reply` and `Error`. A reply's `edit` changes its chunks. Each request's input is one token longer."""

    def __init__(self):
        super().__init__()
        self.url = self.url.removesuffix("/v1")
        self._ollama, self._gemini = Ollama(), Gemini()

    def play(self, *replies):
        super().play(*replies)
        self.paths = []

    def answer(self, path, body):
        self.bodies.append(body)
        self.paths.append(path)
        api, request = self._ollama if path == "/api/chat" else self._gemini, json.loads(body)
        try:
            api.check(request)
            reply = self.script.pop(0) if self.script else Error(500, "the script has no more replies")
        except Rejected as rejection:
            self.rejections.append(str(rejection))
            reply = Error(400, str(rejection))
        is_error = isinstance(reply, Error)
        chunks = [api.error(*reply[:2])] if is_error else reply.edit(api.chunks(reply, len(self.bodies)))
        first = chunks[0] if is_error or api.streams(path, request) else api.whole(chunks)
        if _is_error(first) or not api.streams(path, request):
            self.sent.append(json.dumps(first).encode())
            return reply.status if is_error else 500 if _is_error(first) else 200, "application/json", self.sent[-1:]
        kind, writes = api.frame(path, chunks, reply.newline)
        self.sent.append(data := b"".join(write for write in writes if not callable(write)))
        if reply.step:
            writes = [data[at : at + reply.step] for at in range(0, len(data), reply.step)]
        return 200, kind, writes
