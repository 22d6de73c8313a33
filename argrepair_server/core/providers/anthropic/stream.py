"""The stream of Anthropic's Messages."""

from collections.abc import Iterator

from ...reply.events import ReplyError
from ...reply.machine import Machine
from ...syntax.values import Json, dumps, loads_exactly
from ..blocks import BlockStream
from ..sse import Sse, changed, event
from ..stream import Entry, Role
from ..turn import Field
from .turn import THOUGHTS

_FIELD_OF = {"text_delta": "text", "thinking_delta": "thinking", "signature_delta": "signature"}


def _event(kind: str, **fields: Json) -> Sse:
    return event({"type": kind, **fields}, kind)


class AnthropicStream(BlockStream):
    _has_started = False

    def begin(self, machine: Machine) -> None:
        super().begin(machine)
        self._message: dict[str, Json] = {}
        self._last_delta: dict[str, Json] = {"type": "message_delta", "delta": {}}
        self._units: dict[int | None, int] = {}
        """By index, which the block after an unfinished one may use again."""
        self._pieces: dict[tuple[int, str], list[str]] = {}

    def keep_alive(self) -> bytes:
        return _event("ping").raw if self._has_started else super().keep_alive()

    def error(self, message: str) -> bytes:
        return _event("error", error={"type": "api_error", "message": message}).raw

    def _take(self, sent: Sse, data: Field | None) -> None:
        kind = data.text("type") if data else None
        if data is None or kind == "ping":
            self._hold(sent, "aside")
        elif kind == "error":
            self._fail(sent)
        elif kind == "message_start":
            self._message = dict(data.object("message").value)
            self._out += [] if self._has_started else [sent.raw]
            self._has_started = True
        elif kind in ("message_delta", "message_stop"):
            if kind == "message_delta":
                usage = _counts(Field(self._message, "message")) | _counts(data)
                self._message |= {**data.object("delta").value, "usage": usage}
                self._last_delta = data.value
            self.is_over = kind == "message_stop"
            self._hold(sent, "end")
        elif kind in ("content_block_start", "content_block_delta", "content_block_stop"):
            self._take_block(sent, data, kind)
        else:
            self._hold(sent, "other")

    def _take_block(self, sent: Sse, data: Field, kind: str) -> None:
        if kind == "content_block_start":
            unit = self._units[data.number("index")] = len(self._blocks)
            self._blocks[unit] = dict(data.object("content_block").value)
            self._starts(is_call=self._blocks[unit].get("type") == "tool_use")
        elif (unit := self._units.get(data.number("index"), -1)) < 0:
            raise ReplyError("an event is about a block that has not started")
        block, text = self._blocks[unit], ""
        if kind == "content_block_delta":
            delta = data.object("delta")
            if key := "partial_json" if delta.has("partial_json") else _FIELD_OF.get(delta.text("type") or ""):
                self._pieces.setdefault((unit, key), []).append(text := delta.text(key) or "")
        elif data.value.get("incomplete") is True:
            block["incomplete"] = True
        role: Role = "call" if block.get("type") == "tool_use" else "other"
        if block.get("type") == "text":
            if kind == "content_block_start":
                text = data.object("content_block").text("text") or ""
            role = "text" if text else "closing" if kind == "content_block_stop" else "opening"
        # A retry's thinking is signed for a history that the agent will not have.
        if not (self.attempt and block.get("type") in THOUGHTS):
            self._hold(sent, role, unit, text if role == "text" else "")

    def reply(self) -> dict[str, Json] | None:
        if not self.is_over:
            return None
        for (unit, key), pieces in self._pieces.items():
            block, text = self._blocks[unit], "".join(pieces)
            if key != "partial_json":
                block[key] = (Field(block, "content_block").text(key) or "") + text
            elif text:
                # A call's text goes to the cascade as it is, since only the text shows a cut.
                block["input"] = text if block.get("type") == "tool_use" else _parsed(text)
        self._as_sent = {unit: self._gist(block) for unit, block in self._blocks.items()}
        return {**self._message, "type": "message", "content": list(self._blocks.values())}

    def _gist(self, call: dict[str, Json]) -> str:
        return dumps([call.get("name"), call.get("input")])

    def _rewrite(self, held: list[Entry], reply: dict[str, Json], *, is_last: bool) -> None:
        self._rewrite_blocks(held, reply["content"], is_last=is_last)
        if is_last:
            delta = {**self._last_delta["delta"], "stop_reason": reply.get("stop_reason")}
            last = event({**self._last_delta, "delta": delta, "usage": reply.get("usage") or {}}, "message_delta")
            self._out += [last.raw, _event("message_stop").raw]

    def _events_of(self, block: dict[str, Json]) -> Iterator[Sse]:
        if block["type"] == "text":
            start, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            text = block["input"] if isinstance(block["input"], str) else dumps(block["input"])
            start, delta = {**block, "input": {}}, {"type": "input_json_delta", "partial_json": text}
        yield _event("content_block_start", content_block=start)
        yield _event("content_block_delta", delta=delta)
        yield _event("content_block_stop")

    def _with_text(self, sent: Sse, text: str) -> Sse:
        key = "delta" if "delta" in sent.data else "content_block"
        return event({**sent.data, key: {**sent.data[key], "text": text}}, sent.name)

    def _emit(self, entry: Entry) -> None:
        self._out.append(changed(entry.event, self._numbered(entry, "index")).raw)


def _counts(holder: Field) -> dict[str, Json]:
    usage = holder.object("usage").value if holder.has("usage") else {}
    return {key: count for key, count in usage.items() if count is not None}


def _parsed(text: str) -> Json:
    try:
        return loads_exactly(text)
    except (ValueError, RecursionError):
        return {}
