"""The stream of Messages."""

from collections.abc import Iterable, Iterator

from ...reply.events import ReplyError
from ...reply.gate import Gate
from ...syntax.values import Json, loads_exactly
from ..blocks import Block, BlockReader, BlockWriter, Sent
from ..deltas import UNPLACED, Arguments, as_text, built, give_ids, merge
from ..sse import Sse, changed, event
from ..stream import Object, Piece, ReaderState, Role
from ..turn import Field

_NOT_IN_THE_DELTA = ("id", "type", "role", "model", "content", "usage")


class _Block(Block):
    def __init__(self, number: int, index: int | None, start: Field) -> None:
        super().__init__(number, index, start.text("type"))
        self.fields: Object = {}
        self.input, self.deltas = start.value.get("input"), Arguments()
        self._nulls = {key: None for key, item in start.value.items() if item is None}
        merge(self.fields, start.value, but=("input",))

    def takes(self, delta: Field) -> bool:
        if delta.has("partial_json"):
            # Some proxies stop a call before its last delta.
            return self.kind == "tool_use" or (self.is_open and (self.kind or "").endswith("tool_use"))
        return self.kind == "text" if delta.has("text") else self.kind == "thinking" or not delta.has("thinking")

    def value(self) -> Object:
        block: Object = self._nulls | built(self.fields)
        if self.deltas:
            # A call's text goes to the cascade as it is, since only the text shows a cut.
            block["input"] = str(self.deltas) if self.kind == "tool_use" else _parsed(str(self.deltas))
        elif self.input is not None or self.kind == "tool_use":
            block["input"] = {} if self.input is None else self.input
        return block


class AnthropicReader(BlockReader[_Block]):
    def __init__(self) -> None:
        super().__init__()
        self._message: Object = {}
        self.trailer: Object = {}
        """The fields of `message_delta` that are not the message's."""

    def reply(self) -> Object | None:
        if self.state is not ReaderState.ENDED:
            return None
        content = [block.value() for block in self.blocks]
        give_ids([block for block in content if block.get("type") == "tool_use"], "id", self._message.get("id"))
        return {**self._message, "type": "message", "content": content}

    def _take(self, event: Sse) -> Iterable[Piece]:
        if not isinstance(event.data, dict):
            return [Piece(event, Role.ASIDE)]
        data = Field(event.data, "event")
        kind = data.text("type") or event.name
        if kind == "content_block_delta":
            return [self._add(event, data.number("index"), data.object("delta"))]
        if kind == "error":
            return self._fail(data.value)
        if kind == "message_start":
            return self._start(event, data.object("message"))
        if kind in ("message_delta", "message_stop"):
            return [self._end(event, data, kind)]
        if kind == "content_block_start":
            return [self._open(event, data.number("index"), data.object("content_block"))]
        if kind == "content_block_stop":
            return self._close(event, data)
        if data.has("content_block") or data.has("index"):
            # Its block may be a call, or not have the same number for the agent.
            return [self._piece(event, self._place(data.number("index"), None))]
        return [Piece(event, Role.ASIDE)]

    def _start(self, event: Sse, message: Field) -> Iterable[Piece]:
        is_first, self._message = not self._message, self._message or dict(message.value)
        if not (is_first and (blocks := message.objects("content"))):
            return [Piece(event, Role.PART)] if is_first else []
        # A call that the provider's own code makes comes whole, in the first event.
        for index, block in enumerate(blocks):
            self._open(event, index, block)
            self.blocks[-1].is_open = False
        empty = changed(event, {"message": {**message.value, "content": []}})
        return [Piece(empty, Role.PART), Piece(event, Role.CALL)]

    def _end(self, event: Sse, data: Field, kind: str) -> Piece:
        if kind == "message_stop":
            self.state = ReaderState.ENDED
        else:
            self._count(len(event.raw))
            usage = _counts(Field(self._message, "message")) | _counts(data)
            self._message |= {**data.object("delta").value, "usage": usage}
            self.trailer = {key: item for key, item in data.value.items() if key not in ("type", "delta", "usage")}
        return Piece(event, Role.END)

    def _open(self, event: Sse, index: int | None, start: Field) -> Piece:
        self._count(len(event.raw))
        last = self.blocks[-1] if self.blocks else None
        is_repeat = last and last.is_open and last.index == index and start.has("id") and last.value() == start.value
        if not is_repeat:
            self.blocks.append(_Block(len(self.blocks), index, start))
        block = self.blocks[-1]
        if block.kind != "text":
            return self._piece(event, block)
        text = start.text("text") or ""
        return Piece(event, Role.TEXT if text else Role.OPENING, text, block.number)

    def _add(self, event: Sse, index: int | None, delta: Field) -> Piece:
        block = self._place(index, delta)
        if (text := delta.text("partial_json")) is not None:
            block.deltas.add(text)
            self._count(len(text))
        elif delta.has("citation"):
            self._count(merge(block.fields, {"citations": [delta.value["citation"]]}))
        else:
            self._count(merge(block.fields, delta.value, but=("type", "input")))
        if block.kind != "text":
            return self._piece(event, block)
        text = delta.text("text") or ""
        return Piece(event, Role.TEXT if text else Role.OPENING, text, block.number)

    def _close(self, event: Sse, data: Field) -> Iterable[Piece]:
        index, is_incomplete = data.number("index"), data.value.get("incomplete") is True
        if is_incomplete:
            self._place(index, None).fields["incomplete"] = True
        block = next((block for block in self._at(index) if block.is_open), None)
        if block is None:
            return []
        block.is_open = False
        return [self._piece(event, block)]

    def _at(self, index: int | None) -> Iterator[_Block]:
        """The blocks that an event may be about, latest first. The one after an unfinished block may have its index."""
        for block in reversed(self.blocks):
            if block.is_open if index is None or block.index is None else block.index == index:
                yield block

    def _place(self, index: int | None, delta: Field | None) -> _Block:
        last = self.blocks[-1] if self.blocks else None
        if (
            last
            and delta
            and last.is_open
            and last.index == index
            and (last.kind != "tool_use" or last.deltas)
            and last.takes(delta)
        ):
            return last  # the usual case
        blocks = (block for block in self._at(index) if delta is None or block.takes(delta))
        block = next(blocks, None)
        # An earlier call that still waits for its arguments has as good a claim to them.
        if block is None or (not block.deltas and any(map(_waits, blocks))):
            raise ReplyError(UNPLACED)
        return block

    def _piece(self, event: Sse, block: _Block) -> Piece:
        return Piece(event, Role.CALL if block.kind == "tool_use" else Role.PART, block=block.number)


class AnthropicWriter(BlockWriter[AnthropicReader]):
    index_key, prose_kind, closing_event = "index", "text", "content_block_stop"

    def __init__(self, first: AnthropicReader, gate: Gate | None) -> None:
        super().__init__(first, gate)
        self._has_started = False

    def keep_alive(self) -> bytes:
        return event(_event("ping"), "ping").raw if self._has_started else super().keep_alive()

    def error(self, body: Object) -> bytes:
        return event({**body, "type": "error"}, "error").raw

    def _put(self, event: Sse) -> None:
        self._has_started = self._has_started or (isinstance(event.data, dict) and "message" in event.data)
        super()._put(event)

    def _write_rest(self, reply: Object) -> None:
        if not self._has_started:
            self._say(_event("message_start", message={**reply, "content": [], "stop_reason": None}))
        self._write_blocks(reply["content"])
        delta = {key: item for key, item in reply.items() if key not in _NOT_IN_THE_DELTA}
        self._say(_event("message_delta", **self._first.trailer, delta=delta, usage=reply.get("usage") or {}))
        self._say(_event("message_stop"))

    def _prose_of(self, block: Object) -> str:
        return str(block.get("text") or "")

    def _cut(self, block: Object, length: int) -> Object:
        return {**block, "text": self._prose_of(block)[:length]}

    def _events_of(self, block: Object, sent: Sent) -> Iterator[Object]:
        start = {key: item for key, item in block.items() if key != "incomplete"}
        deltas: list[tuple[str, str, Json]] = []
        if block.get("type") == "text":
            start["text"], deltas = "", [("text", "text", self._prose_of(block)[len(str(sent.text)) :])]
        elif sent.events:
            pass  # all its deltas have been relayed
        elif block.get("type") == "thinking":
            start |= {"thinking": "", "signature": ""}
            deltas = [(key, key, block.get(key)) for key in ("thinking", "signature")]
        elif "input" in block:
            start["input"], deltas = {}, [("input_json", "partial_json", as_text(block["input"]))]
        yield _event("content_block_start", content_block=start)
        for kind, key, text in deltas:
            if text:
                yield _event("content_block_delta", delta={"type": f"{kind}_delta", key: text})
        yield _event("content_block_stop", **({"incomplete": True} if block.get("incomplete") else {}))


def _event(kind: str, /, **fields: Json) -> Object:
    return {"type": kind, **fields}


def _waits(block: _Block) -> bool:
    return block.kind == "tool_use" and block.is_open and not (block.deltas or block.input)


def _counts(holder: Field) -> Object:
    usage = holder.object("usage").value if holder.has("usage") else {}
    return {key: count for key, count in usage.items() if count is not None}


def _parsed(text: str) -> Json:
    try:
        return loads_exactly(text)
    except (ValueError, RecursionError):
        return {}
