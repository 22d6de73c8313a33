"""The stream of OpenAI's Responses. A call's arguments stand in four of its events, and its name in three."""

from collections.abc import Iterator

from ...reply.machine import Machine
from ...syntax.values import Json
from ..responses import RUN_BY_THE_AGENT
from ..turn import Field
from .blocks import BlockStream
from .sse import Sse, event
from .stream import Entry, Role

_STARTS = ("response.created", "response.queued", "response.in_progress")
_ENDS = ("response.completed", "response.incomplete")


def _event(kind: str, **fields: Json) -> Sse:
    return event({"type": f"response.{kind}", "output_index": -1, **fields}, f"response.{kind}")


class ResponsesStream(BlockStream):
    def __init__(self) -> None:
        super().__init__()
        self._first: dict[str, Json] | None = None
        self._sequence = -1
        self._done: dict[int, dict[str, Json]] = {}
        """The items that the agent has been given, by its numbers."""

    def begin(self, machine: Machine) -> None:
        super().begin(machine)
        self._kinds: dict[int, str | None] = {}
        self._items: dict[int, dict[str, Json]] = {}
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
            self._out += [] if sent.data else [sent.raw]
        elif kind == "response.failed" and self._first:
            # Its output may hold the calls that were kept back.
            response = {**data.object("response").value, "id": self._first.get("id"), "output": self._given()}
            self._fail(event({**data.value, "response": response}, sent.name))
        elif kind in ("error", "response.failed") or data.value.get("error"):
            self._fail(sent)
        elif kind in _ENDS:
            data.object("response")
            self._end, self.is_over = sent, True
            self._hold(sent, "end", -1)
        elif kind in _STARTS:
            self._first = self._first or data.object("response").value
            if not self.attempt:
                self._hold(sent, "other", -1)
        elif (unit := data.number("output_index")) is None:
            self._hold(sent, "other", -1)
        else:
            self._take_item(sent, data, kind, unit)

    def _take_item(self, sent: Sse, data: Field, kind: str, unit: int) -> None:
        if unit not in self._kinds:
            guess = "function_call" if "function_call" in kind else "message" if "output_text" in kind else None
            self._kinds[unit] = data.object("item").text("type") if data.has("item") else guess
            self._starts(is_call=self._kinds[unit] in RUN_BY_THE_AGENT)
        if kind == "response.output_item.done":
            self._items[unit] = data.object("item").value
        role: Role = "call" if self._kinds[unit] in RUN_BY_THE_AGENT else "other"
        if self._kinds[unit] == "message":
            if kind == "response.output_text.delta" and (text := data.text("delta")):
                self._hold_text(sent, text, unit)
                return
            role = "closing" if kind.endswith(".done") else "other" if "refusal" in kind else "opening"
        self._hold(sent, role, unit)

    def reply(self) -> dict[str, Json] | None:
        if self._end is None:
            return None
        response = dict(self._end.data["response"])
        listed = [item.value for item in Field(response, "response").objects("output")]
        self._as_sent = {unit: self._gist(item) for unit, item in self._items.items()}
        # Some servers list the items only in their own events.
        self._blocks = (
            dict(zip(sorted(self._kinds), listed, strict=False)) if listed else dict(sorted(self._items.items()))
        )
        return {**response, "output": listed or list(self._blocks.values())}

    def _gist(self, call: dict[str, Json]) -> Json:
        return call.get("name"), call.get("arguments"), call.get("call_id")

    def _rewrite(self, held: list[Entry], reply: dict[str, Json], *, is_last: bool) -> None:
        self._rewrite_blocks(held, reply["output"], is_last=is_last)
        if is_last and self._end:
            response = {**reply, "id": (self._first or reply).get("id"), "output": self._given()}
            self._emit(Entry(event({**self._end.data, "response": response}, self._end.name), "end", -1))

    def _closed(self, entry: Entry) -> Entry:
        item, data = self._blocks.get(entry.unit), entry.event.data
        parts = (item or {}).get("content") or []
        at = data.get("content_index", 0)
        part = parts[at] if at in range(len(parts)) else {**data.get("part", {}), "text": ""}
        known = {"item": item, "part": part, "text": part.get("text", "")}
        changed = {key: value for key, value in known.items() if item and key in data}
        return Entry(event({**data, **changed}, entry.event.name), entry.role, entry.unit)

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

    def _with_text(self, sent: Sse, text: str, *, is_first: bool = True) -> Sse:
        return event({**sent.data, "delta": text, **({} if is_first else {"logprobs": []})}, sent.name)

    def _emit(self, entry: Entry) -> None:
        sent = entry.event
        changes: dict[str, int] = {}
        if entry.unit != -1:
            number = self._number(entry.unit)
            changes |= {} if number == sent.data["output_index"] else {"output_index": number}
            if sent.data.get("type") == "response.output_item.done":
                self._done[number] = sent.data["item"]
        # The upstream's numbers are its cursor for resuming, so they change only where they would go backward.
        own = sent.data.get("sequence_number")
        if type(own) is not int and not (self.attempt or entry.role == "call"):
            own = self._sequence
        elif type(own) is not int or own < self._sequence or (self.attempt and own == self._sequence):
            own = changes["sequence_number"] = self._sequence + 1
        self._sequence = own
        self._out.append(event({**sent.data, **changes}, sent.name).raw if changes else sent.raw)
