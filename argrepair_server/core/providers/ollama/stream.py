"""Ollama's stream: one JSON object to a line, with each call whole in one of them."""

from collections.abc import Iterable

from ...reply.events import MAX_CALLS, ReplyError
from ...reply.gate import Gate
from ...syntax.values import dumps, loads_exactly
from ..deltas import UNPLACED, built, give_ids, merge
from ..sse import Sse
from ..stream import Object, Piece, Reader, ReaderState, Role, Writer, continues
from ..turn import Field
from ..whole import well_formed

_IN_EVERY_CHUNK = ("model", "created_at")


class _Lines:
    def __init__(self) -> None:
        self._begun = bytearray()

    def feed(self, data: bytes) -> list[Sse]:
        if not data:
            try:
                return self.feed(b"\n")
            except ReplyError:
                return []  # it was cut off
        *lines, rest = data.split(b"\n")
        if lines:
            lines[0], self._begun = bytes(self._begun) + lines[0], bytearray()
        self._begun += rest
        try:
            return [Sse(line + b"\n", None, loads_exactly(line)) for line in lines if line.strip()]
        except (ValueError, RecursionError):
            raise ReplyError("a line of the stream is not UTF-8 JSON") from None


class OllamaReader(Reader):
    def __init__(self) -> None:
        super().__init__(_Lines())
        self.head: Object = {}
        """The fields that every chunk has."""
        self._message: Object = {}
        self._calls: list[Object] = []
        self._last: Object = {}

    def reply(self) -> Object | None:
        if self.state is not ReaderState.ENDED:
            return None
        message = {"role": "assistant", "content": "", **built(self._message)}
        if calls := built(self._calls):
            give_ids([call for call in calls if call.get("id")], "id", self.head.get("created_at"))
            message["tool_calls"] = calls
        return {**self._last, "message": message}

    def _take(self, event: Sse) -> Iterable[Piece]:
        chunk = Field(event.data, "event")
        if chunk.value.get("error"):
            return self._fail(chunk.value)
        if chunk.value.get("tool_calls"):
            raise ReplyError(UNPLACED)
        self.head |= {key: chunk.value[key] for key in _IN_EVERY_CHUNK if key in chunk.value}
        message = chunk.object("message") if chunk.has("message") else Field({}, chunk.path)
        text, calls = message.text("content"), message.objects("tool_calls")
        self._count(merge(self._message, message.value, but=("tool_calls",)) + (len(event.raw) if calls else 0))
        for call in calls:
            self._add_call(call)
        if chunk.value.get("done"):
            self.state, self._last = ReaderState.ENDED, chunk.value
        if calls or self._last:
            return [Piece(event, Role.CALL if calls else Role.END)]
        return [Piece(event, Role.TEXT, text) if text else Piece(event, Role.PART)]

    def _add_call(self, call: Field) -> None:
        if not call.object("function").text("name"):
            raise ReplyError(UNPLACED)
        # A proxy may list the calls once more in the last chunk. Only an id tells that from a second call.
        if not (call.text("id") and call.value in self._calls):
            self._calls.append(call.value)
        if len(self._calls) > MAX_CALLS:
            raise ReplyError(f"reply has more than the limit of {MAX_CALLS} calls")


class OllamaWriter(Writer[OllamaReader]):
    def __init__(self, first: OllamaReader, gate: Gate | None) -> None:
        super().__init__(first, gate)
        self._sent: Object = {}
        """The message, as far as the agent has it."""

    def keep_alive(self) -> bytes:
        # Clients parse every line, so it must be a chunk.
        return self._chunk({})

    def error(self, body: Object) -> bytes:
        return _line(body if body.get("error") else {"error": dumps(body)})

    def _send(self, piece: Piece) -> None:
        merge(self._sent, piece.event.data.get("message") or {})
        self._out.append(piece.event.raw)

    def _write_rest(self, reply: Object) -> None:
        message, sent = reply["message"], built(self._sent)
        rest = {key: item for key, item in message.items() if item and key not in (*sent, "role", "tool_calls")}
        for key in ("thinking", "content"):
            text, given = message.get(key) or "", sent.get(key) or ""
            if more := text[len(given) :] if continues(text, given) else f"\n\n{text.lstrip()}":
                rest[key] = more
        if calls := message.get("tool_calls"):
            rest["tool_calls"] = plain_calls(calls)
        # Some agents read nothing but the counts from the last chunk.
        self._out += [self._chunk(rest)] if rest else []
        self._out.append(_line({**reply, "message": {"role": "assistant", "content": ""}}))

    def _chunk(self, message: Object) -> bytes:
        return _line({**self._first.head, "message": {"role": "assistant", "content": "", **message}, "done": False})


def plain_calls(calls: list[Object]) -> list[Object]:
    """Number calls from 0, and give each an object as its arguments. Ollama and its clients take no other."""
    functions = [
        {**call["function"], "arguments": well_formed(call["function"].get("arguments")) or {}} for call in calls
    ]
    return [{**call, "function": {**functions[at], "index": at}} for at, call in enumerate(calls)]


def _line(chunk: Object) -> bytes:
    return f"{dumps(chunk, ensure_ascii=True)}\n".encode()
