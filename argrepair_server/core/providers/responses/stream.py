"""The stream of Responses. A call's arguments may stand in four of its events, and the latest that has them counts."""

from collections.abc import Iterable, Iterator

from ...reply.events import ReplyError
from ...reply.gate import Gate
from ...syntax.values import Json
from ..blocks import Block, BlockReader, BlockWriter, Sent
from ..deltas import UNPLACED, Arguments, Buffer, as_text, built, give_ids
from ..sse import Sse, changed, event
from ..stream import Object, Piece, ReaderState, Role
from ..turn import Field
from .turn import RUN_BY_THE_AGENT

_STARTS = ("response.created", "response.queued", "response.in_progress")
_ENDS = ("response.completed", "response.incomplete")
_ADDED, _DONE = "response.output_item.added", "response.output_item.done"
_ARGUMENTS_KEY = {"function_call": "arguments", "custom_tool_call": "input"}
_KIND_BY_START = {
    **{f"response.{kind}": kind for kind in RUN_BY_THE_AGENT},
    "response.output_text": "message",
    "response.refusal": "message",
    "response.reasoning": "reasoning",
}
"""The type of item that an event is about, by how the event's own type starts."""
_KIND_BY_DELTA = {
    **{f"response.{kind}_{key}.delta": kind for kind, key in _ARGUMENTS_KEY.items()},
    "response.output_text.delta": "message",
    "response.reasoning_text.delta": "reasoning",
}
_STARTS_OF_KINDS = tuple(_KIND_BY_START)


class _Item(Block):
    def __init__(self, number: int, index: int | None, kind: str | None, id: str | None) -> None:
        super().__init__(number, index, kind)
        self.ids = {id} - {None}
        self.fields: Object = {"type": kind}
        self.deltas = Arguments() if kind == "function_call" else Buffer()
        self.was_added = self.has_all_its_text = False
        self.size = 0

    def update(self, item: Field) -> None:
        """Take in the item as a later event has it. An empty field there does not undo an earlier one."""
        self.ids |= {item.text("id"), item.text("call_id")} - {None, ""}
        self.fields |= {key: value for key, value in item.value.items() if value or not self.fields.get(key)}

    def may_be(self, item: Field) -> bool:
        """Whether no field of `item` says that it is another call."""
        return all(
            self.fields.get(key) in (None, "", item.text(key)) or not item.text(key) for key in ("call_id", "name")
        )

    def may_repeat(self, other: "_Item") -> bool:
        """Whether two calls may be one whose events came apart: they say the same, and one has no `call_id`."""
        if other.kind != self.kind or (self.fields.get("call_id") and other.fields.get("call_id")):
            return False
        return self.says_the_same(other.value())

    def says_the_same(self, call: Object) -> bool:
        mine = self.value()
        return all(mine.get(key) == call.get(key) for key in ("name", "arguments", "input", "action"))

    def value(self) -> Object:
        item: Object = {key: value if key == "arguments" else built(value) for key, value in self.fields.items()}
        if key := _ARGUMENTS_KEY.get(self.kind or ""):
            is_only_begun = self.is_open and self.deltas and not self.has_all_its_text
            item[key] = str(self.deltas) if is_only_begun or item.get(key) in (None, "") else as_text(item[key])
        elif self.deltas and not _prose_of(item):
            text = {"type": "output_text", "annotations": []} if self.kind == "message" else {"type": "reasoning_text"}
            item["content"] = [{**text, "text": str(self.deltas)}]
        return {"role": "assistant", **item} if self.kind == "message" else item


class ResponsesReader(BlockReader[_Item]):
    def __init__(self) -> None:
        super().__init__()
        self._response: Object = {}

    def reply(self) -> Object | None:
        if self.state is not ReaderState.ENDED:
            return None
        output: list[Object] = []
        for block in self.blocks:
            item = self._ended(block)
            is_repeat = bool(item and item.get("call_id")) and item in output
            if (
                item
                and not is_repeat
                and block.kind in RUN_BY_THE_AGENT
                and any(map(block.may_repeat, self.blocks[: block.number]))
            ):
                raise ReplyError(UNPLACED)
            output += [item] if item and not is_repeat else []
        calls = [item for item in output if item.get("type") in RUN_BY_THE_AGENT]
        give_ids(calls, "call_id", self._response.get("id"))
        for at, call in enumerate(calls):
            if "id" in call and any(other.get("id") == call["id"] for other in calls[:at]):
                del call["id"]  # no history may have one twice
        return {**self._response, "output": output}

    def _ended(self, block: _Item) -> Object | None:
        """Build an item at the end of the stream. Proxies leave out the events that close one."""
        item, is_cut = block.value(), self._response.get("status") == "incomplete"
        if block.kind in _ARGUMENTS_KEY and not item.get("name"):
            raise ReplyError(UNPLACED)
        if not block.is_open:
            return item
        if block.kind in RUN_BY_THE_AGENT and block.kind != "function_call" and not block.has_all_its_text:
            # Unlike JSON, free text does not show whether it is whole.
            if is_cut:
                return None
            raise ReplyError("the stream never finished one of its calls")
        is_whole = not is_cut and (block.kind != "function_call" or item["arguments"])
        return {**item, "status": "completed" if is_whole else "incomplete"}

    def _take(self, event: Sse) -> Iterable[Piece]:
        if not isinstance(event.data, dict):
            return [] if event.data else [Piece(event, Role.ASIDE)]
        data = Field(event.data, "event")
        kind = data.text("type") or event.name or ""
        if kind in _KIND_BY_DELTA:
            return [self._take_delta(event, data, _KIND_BY_DELTA[kind])]
        if kind == "response.failed":
            return self._fail({"error": data.object("response").value.get("error")})
        if kind == "error" or data.value.get("error"):
            return self._fail({**data.value, "type": "error"})
        if kind in _ENDS:
            return [self._end(event, data.object("response"), kind)]
        if data.has("response"):
            response = data.object("response").value
            self._response = self._response or dict(response)
            bare = changed(event, {"response": {**response, "output": []}}) if response.get("output") else event
            return [Piece(bare, Role.PART if kind in _STARTS else Role.ASIDE)]
        if data.has("item"):
            return [self._take_item(event, data, kind)]
        if kind.startswith(_STARTS_OF_KINDS) or data.has("item_id") or data.has("output_index"):
            return [self._take_other(event, data, kind)]
        return [Piece(event, Role.ASIDE)]

    def _take_item(self, event: Sse, data: Field, kind: str) -> Piece:
        item, index = data.object("item"), data.number("output_index")
        id, item_kind = item.text("id") or item.text("call_id"), item.text("type")
        block = self._find(id, index, item_kind, item)
        is_repeat = block and id in block.ids and block.index == index and not block.deltas
        if kind == _ADDED and block and block.was_added and not is_repeat:
            block = None
        block = block or self._start(id, index, item_kind)
        if block.kind in RUN_BY_THE_AGENT and kind == _DONE and not (block.is_open or block.says_the_same(item.value)):
            raise ReplyError(UNPLACED)  # it would take the place of another call
        had = str(block.deltas) or _prose_of(block.fields) if block.kind == "message" else ""
        block.update(item)
        block.was_added |= kind == _ADDED
        block.is_open &= kind != _DONE
        if not (block.is_open or item.has("status")):
            block.fields.pop("status", None)
        self._resize(block, len(event.raw))
        if block.kind != "message":
            return _piece(event, block)
        # Some servers give the text only in the item.
        return _piece(event, block, _prose_of(item.value)[len(had) :], Role.OPENING if kind == _ADDED else Role.PART)

    def _take_delta(self, event: Sse, data: Field, item_kind: str) -> Piece:
        id, index, text = data.text("item_id"), data.number("output_index"), data.text("delta") or ""
        block = self._find(id, index, item_kind, None) or self._start(id, index, item_kind)
        if isinstance(block.deltas, Arguments) and block.deltas.end_before(text) and not block.deltas.are(text):
            raise ReplyError(UNPLACED)  # it is of another call, whose first event is missing
        block.deltas.add(text)
        self._resize(block, len(block.deltas))
        return _piece(event, block, text, Role.OPENING) if item_kind == "message" else _piece(event, block)

    def _take_other(self, event: Sse, data: Field, kind: str) -> Piece:
        """Take in any other event about an item."""
        id, index = data.text("item_id"), data.number("output_index")
        item_kind = next((item_kind for start, item_kind in _KIND_BY_START.items() if kind.startswith(start)), None)
        block = self._find(id, index, item_kind, None)
        if block is None and item_kind is None and not kind.startswith("response.content_part"):
            if "delta" in data.value or "arguments" in data.value:
                raise ReplyError(UNPLACED)
            return Piece(event, Role.ASIDE)
        block = block or self._start(id, index, item_kind or "message")
        key, text = _ARGUMENTS_KEY.get(block.kind or ""), ""
        if key and kind == f"response.{block.kind}_{key}.done":
            if (block.has_all_its_text or not block.is_open) and as_text(data.value.get(key)) != block.value()[key]:
                raise ReplyError(UNPLACED)  # it would take the place of another call
            block.update(Field({key: data.value.get(key), "name": data.text("name")}, data.path))
            block.has_all_its_text = bool(data.value.get(key))
            self._resize(block, len(event.raw))
        elif kind == "response.output_text.done" and not block.deltas:
            block.deltas.add(text := data.text("text") or "")
            self._resize(block, len(block.deltas))
        if block.kind != "message":
            return _piece(event, block)
        return _piece(event, block, text, Role.PART if kind.endswith(".done") or "refusal" in kind else Role.OPENING)

    def _end(self, event: Sse, response: Field, kind: str) -> Piece:
        """Take in the last event, whose list may lack items, have new ones, or have them in another order."""
        self.state, unlisted = ReaderState.ENDED, list(self.blocks)
        self._response |= {"status": kind.removeprefix("response."), **response.value}
        for item in response.objects("output"):
            block = self._listed_as(item, unlisted)
            if block:
                unlisted.remove(block)
            block = block or self._start(None, None, item.text("type"))
            if block.is_open or block.kind != "message":
                block.update(item)
            if block.is_open and not item.has("status"):
                block.fields.pop("status", None)
            block.is_open = False
        calls = [block for block in self.blocks if block.kind in RUN_BY_THE_AGENT]
        # A call that lacks its first or its last event, and that the list leaves out, may be a stray part of another.
        strays = [block for block in calls if block in unlisted and (block.is_open or not block.was_added)]
        if strays and not all(block in unlisted for block in calls):
            raise ReplyError(UNPLACED)
        return Piece(event, Role.CALL if calls else Role.END)

    def _listed_as(self, item: Field, blocks: list[_Item]) -> _Item | None:
        """Find an item of the last event among those that were streamed. Some servers give it new ids there."""
        ids = {item.text("id"), item.text("call_id")}
        alike = [block for block in blocks if block.kind == item.text("type")]
        same = [block for block in alike if block.may_be(item) and block.ids & ids]
        if item.text("type") not in RUN_BY_THE_AGENT:
            return next(iter(same or alike), None)
        key, name = _ARGUMENTS_KEY.get(item.text("type") or "", "action"), item.text("name")
        equal = [
            block
            for block in same or alike
            if block.fields.get("name") in (None, name) and block.value().get(key) == item.value.get(key)
        ]
        unknown = [block for block in alike if block.may_be(item) and (block.is_open or not block.ids)]
        return next(iter(equal or same or unknown), None)

    def _find(self, id: str | None, index: int | None, kind: str | None, item: Field | None) -> _Item | None:
        """Find the item of an event: by its id, else by its index, else the latest one that is open.

        Servers leave out either of them, use an index again, or give every event a new id.
        """
        best, best_rank = None, 0
        for block in reversed(self.blocks):
            if kind not in (None, block.kind) or (item and not block.may_be(item)):
                continue
            is_at = index is not None and block.index == index
            if id in block.ids or (item and item.text("call_id") in block.ids):
                rank = 4 if is_at or index is None else 3
            elif not block.is_open:
                continue
            else:
                rank = 2 if is_at else int((index is None or block.index is None) and not (id and block.ids))
            if rank > best_rank:
                best, best_rank = block, rank
            if rank == 4:
                break
        return best

    def _start(self, id: str | None, index: int | None, kind: str | None) -> _Item:
        self.blocks.append(_Item(len(self.blocks), index, kind, id))
        return self.blocks[-1]

    def _resize(self, block: _Item, size: int) -> None:
        """Count an item by its largest form, since each event of it replaces the one before."""
        if size > block.size:
            self._count(size - block.size)
            block.size = size


class ResponsesWriter(BlockWriter[ResponsesReader]):
    index_key, prose_kind, closing_event = "output_index", "message", _DONE

    def __init__(self, first: ResponsesReader, gate: Gate | None) -> None:
        super().__init__(first, gate)
        self._started: Object | None = None
        """The response as the agent was first given it."""
        self._sequence = -1

    def keep_alive(self) -> bytes:
        """Give an event, since some agents count no comment. They ignore its type, but none may come first."""
        alive = event({"type": "keepalive", "sequence_number": self._sequence}, "keepalive")
        return super().keep_alive() if self._started is None else alive.raw

    def error(self, body: Object) -> bytes:
        given = body["error"] if isinstance(body.get("error"), dict) else {"message": str(body.get("error"))}
        # Codex asks again after any other code.
        code = "invalid_prompt" if given.get("type") == "invalid_request_error" else "server_error"
        error = {**given, "code": given.get("code") or code}
        if body.get("type") == "error" or self._started is None:
            return event({**error, **body, "type": "error"}, "error").raw
        done = [number for number, sent in self._sent.items() if (_DONE, 0) in sent.events]
        output = [self._first.blocks[number].value() for number in done]
        self._say(_event("failed", response={**self._started, "status": "failed", "error": error, "output": output}))
        return self._flush()

    def _say(self, data: Object) -> None:
        # The upstream's numbers are its cursor for resuming, so they stay, and ours follow them.
        super()._say({**data, "sequence_number": self._sequence + 1})

    def _put(self, event: Sse) -> None:
        data = event.data if isinstance(event.data, dict) else {}
        if type(data.get("sequence_number")) is int:
            self._sequence = max(self._sequence, data["sequence_number"])
        if self._started is None and data.get("type") in _STARTS:
            self._started = data.get("response")
        super()._put(event)

    def _write_rest(self, reply: Object) -> None:
        if self._started is None:
            self._say(_event("created", response={**reply, "status": "in_progress", "output": []}))
        output = self._write_blocks(reply["output"])
        # Accumulators raise if the id changes.
        response = {**reply, "id": (self._started or reply).get("id"), "output": output}
        self._say(_event("incomplete" if reply.get("status") == "incomplete" else "completed", response=response))

    def _prose_of(self, block: Object) -> str:
        return _prose_of(block)

    def _cut(self, block: Object, length: int) -> Object:
        parts = []
        for part in _parts(block):
            text = part.get("text")
            parts.append({**part, "text": text[:length]} if isinstance(text, str) else part)
            length -= len(parts[-1].get("text") or "")
        return {**block, "status": "completed", "content": parts}

    def _fresh(self, block: Object, listed: list[Object]) -> Object:
        id = block.get("id") or (f"fc_{block['call_id']}" if block.get("call_id") else f"msg_{len(listed)}")
        is_taken = any(other.get("id") == id for other in listed)
        item = {**block, "id": f"{id}_{len(listed)}" if is_taken else id}
        if block.get("type") == "function_call":
            item["arguments"] = as_text(block.get("arguments")) or "{}"
        return item

    def _events_of(self, block: Object, sent: Sent) -> Iterator[Object]:
        kind, where, started = block.get("type"), {"item_id": block.get("id")}, {**block, "status": "in_progress"}
        if key := _ARGUMENTS_KEY.get(kind or ""):
            yield _event("output_item.added", item={**started, key: ""})
            yield _event(f"{kind}_{key}.delta", **where, delta=block.get(key))
            yield _event(f"{kind}_{key}.done", **where, name=block.get("name"), **{key: block.get(key)})
        elif kind == "message":
            yield _event("output_item.added", item={**started, "content": []})
            skipped = len(str(sent.text))
            for index, part in enumerate(_parts(block)):
                here, text = {**where, "content_index": index}, part.get("text")
                yield _event("content_part.added", **here, part=part if text is None else {**part, "text": ""})
                if isinstance(text, str):
                    if text[skipped:]:
                        yield _event("output_text.delta", **here, delta=text[skipped:], logprobs=[])
                    yield _event("output_text.done", **here, text=text, logprobs=[])
                    skipped = max(skipped - len(text), 0)
                yield _event("content_part.done", **here, part=part)
        else:
            yield _event("output_item.added", item=started)
        yield _event("output_item.done", item=block)


def _piece(event: Sse, block: _Item, text: str = "", role: Role = Role.PART) -> Piece:
    if block.kind in RUN_BY_THE_AGENT:
        return Piece(event, Role.CALL)
    return Piece(event, Role.TEXT if text else role, text, block.number)


def _event(kind: str, /, **fields: Json) -> Object:
    return {"type": f"response.{kind}", **fields}


def _parts(item: Object) -> list[Object]:
    return [part.value for part in Field(item, "item").objects("content")]


def _prose_of(item: Object) -> str:
    return "".join(part["text"] for part in _parts(item) if isinstance(part.get("text"), str))
