"""The stream of OpenAI's Responses. A call's arguments stand in four of its events, and its name in three."""

from collections.abc import Iterator

from ...reply.machine import Machine
from ...syntax.values import Json, dumps
from ..blocks import BlockStream
from ..sse import Sse, changed, event
from ..stream import Entry, Role
from ..turn import Field
from .turn import RUN_BY_THE_AGENT

_STARTS = ("response.created", "response.queued", "response.in_progress")
_ENDS = ("response.completed", "response.incomplete")


def _event(kind: str, **fields: Json) -> Sse:
    return event({"type": f"response.{kind}", **fields}, f"response.{kind}")


class ResponsesStream(BlockStream):
    def __init__(self) -> None:
        super().__init__()
        self._first: dict[str, Json] | None = None
        self._sequence = -1
        self._done: dict[int, dict[str, Json]] = {}
        """The items that the agent has been given, by its numbers."""

    def begin(self, machine: Machine) -> None:
        super().begin(machine)
        self._items: dict[int, dict[str, Json]] = {}
        """As their own events give them."""
        self._unfinished: set[int] = set()
        self._end: Sse | None = None

    def keep_alive(self) -> bytes:
        """Some agents count only events, and ignore a type that they do not know. None may come first."""
        alive = event({"type": "keepalive", "sequence_number": self._sequence}, "keepalive")
        return super().keep_alive() if self._first is None else alive.raw

    def error(self, message: str) -> bytes:
        error = {"code": "server_error", "message": message}
        if self._first is None:
            return event({"type": "error", **error, "param": None, "error": error}, "error").raw
        response = {**self._first, "status": "failed", "error": error, "output": self._given()}
        failed = {"type": "response.failed", "sequence_number": self._sequence + 1, "response": response}
        return event(failed, "response.failed").raw

    def _given(self) -> list[dict[str, Json]]:
        return [item for _, item in sorted(self._done.items())]

    def _take(self, sent: Sse, data: Field | None) -> None:
        kind = data.text("type") or "" if data else ""
        if data is None:
            if not sent.data:
                self._hold(sent, "aside")
        elif kind == "response.failed" and self._first:
            # Its output may hold the calls that were kept back.
            response = {**data.object("response").value, "id": self._first.get("id"), "output": self._given()}
            self._fail(changed(sent, {"response": response, **self._sequenced(sent)}))
        elif kind in ("error", "response.failed") or data.value.get("error"):
            self._fail(sent)
        elif kind in _ENDS:
            data.object("response")
            self._end, self.is_over = sent, True
            self._hold(sent, "end")
        elif kind in _STARTS:
            self._first = self._first or data.object("response").value
            if not self.attempt:
                self._hold(sent, "other")
        elif (unit := data.number("output_index")) is None:
            self._hold(sent, "aside" if kind == "keepalive" else "other")
        else:
            self._take_item(sent, data, kind, unit)

    def _take_item(self, sent: Sse, data: Field, kind: str, unit: int) -> None:
        if unit not in self._items:
            guess = "function_call" if "function_call" in kind else "message" if "output_text" in kind else None
            self._items[unit] = dict(data.object("item").value) if data.has("item") else {"type": guess}
            self._unfinished.add(unit)
            self._starts(is_call=self._items[unit].get("type") in RUN_BY_THE_AGENT)
        if kind == "response.output_item.done":
            self._items[unit] = data.object("item").value
            self._unfinished.discard(unit)
        item_type = self._items[unit].get("type")
        text = data.text("delta") or "" if kind == "response.output_text.delta" else ""
        role: Role = "call" if item_type in RUN_BY_THE_AGENT else "other"
        if item_type == "message" and "refusal" not in kind:
            role = "text" if text else "closing" if kind.endswith(".done") else "opening"
        self._hold(sent, role, unit, text if role == "text" else "")

    def reply(self) -> dict[str, Json] | None:
        if self._end is None:
            return None
        response = self._end.data["response"]
        # Some servers leave items out of the last event, and some send an item only there.
        listed = [item.value for item in Field(response, "response").objects("output")]
        for unit, item in sorted(self._items.items()):
            at = next((at for at, other in enumerate(listed) if other.get("type") == item.get("type")), None)
            unlisted = {"status": "incomplete"} if unit in self._unfinished else {}
            self._blocks[unit] = item | (unlisted if at is None else listed.pop(at))
            self._as_sent[unit] = self._gist(item)
        return {**response, "output": [*self._blocks.values(), *listed]}

    def _gist(self, call: dict[str, Json]) -> str:
        return dumps([call.get("name"), call.get("arguments"), call.get("call_id")])

    def _rewrite(self, held: list[Entry], reply: dict[str, Json], *, is_last: bool) -> None:
        self._rewrite_blocks(held, reply["output"], is_last=is_last)
        for unit, number in self._numbers.items():
            if unit in self._unfinished:
                self._done.setdefault(number, self._blocks[unit])
        if is_last and self._end:
            response = {**reply, "id": (self._first or reply).get("id"), "output": self._given()}
            end = changed(self._end, {"response": response})
            if reply.get("status") == "incomplete" != self._end.data["response"].get("status"):
                end = event({**end.data, "type": "response.incomplete"}, "response.incomplete")
            self._emit(Entry(end, "end"))

    def _closed(self, entry: Entry, block: dict[str, Json]) -> Entry:
        data, parts = entry.event.data, block.get("content") or []
        at = data.get("content_index", 0)
        part = parts[at] if at in range(len(parts)) else {**data.get("part", {}), "text": ""}
        known = {"item": block, "part": part, "text": part.get("text", "")}
        changes = {key: value for key, value in known.items() if key in data}
        return Entry(changed(entry.event, changes), entry.role, entry.unit)

    def _events_of(self, block: dict[str, Json]) -> Iterator[Sse]:
        item = {"id": f"fc_{block.get('call_id')}", **block}
        where, started = {"item_id": item["id"]}, {**item, "status": "in_progress"}
        if item["type"] == "function_call":
            yield _event("output_item.added", item={**started, "arguments": ""})
            yield _event("function_call_arguments.delta", **where, delta=item["arguments"])
            yield _event("function_call_arguments.done", **where, name=item["name"], arguments=item["arguments"])
        elif item["type"] == "message":
            yield _event("output_item.added", item={**started, "content": []})
            for index, part in enumerate(item["content"]):
                here = {**where, "content_index": index}
                yield _event("content_part.added", **here, part={**part, "text": ""})
                yield _event("output_text.delta", **here, delta=part.get("text", ""), logprobs=[])
                yield _event("output_text.done", **here, text=part.get("text", ""), logprobs=[])
                yield _event("content_part.done", **here, part=part)
        else:
            yield _event("output_item.added", item=started)
        yield _event("output_item.done", item=item)

    def _with_text(self, sent: Sse, text: str) -> Sse:
        return changed(sent, {"delta": text})

    def _emit(self, entry: Entry) -> None:
        sent = changed(entry.event, self._numbered(entry, "output_index") | self._sequenced(entry.event))
        if entry.unit is not None and sent.data.get("type") == "response.output_item.done":
            self._done[self._numbers[entry.unit]] = sent.data["item"]
        self._out.append(sent.raw)

    def _sequenced(self, sent: Sse) -> dict[str, int]:
        """The upstream's numbers are its cursor for resuming, so one changes only where it would not go forward."""
        own = sent.data.get("sequence_number")
        is_forward = type(own) is int and own > self._sequence
        self._sequence = own if is_forward else self._sequence + 1
        return {"sequence_number": self._sequence} if self._is_rewriting and not is_forward else {}
