"""The stream of Chat Completions."""

from collections.abc import Iterable

from ...reply.events import MAX_CALLS, ReplyError
from ...reply.gate import Gate
from ...syntax.values import Json
from ..deltas import LABELS, UNPLACED, Arguments, Buffer, as_text, built, give_ids, is_same_entry, merge
from ..sse import Sse, event
from ..stream import Object, Piece, Reader, ReaderState, Role, Writer, continues
from ..turn import Field

_CALL_KEYS = ("tool_calls", "function_call")
_NOT_MERGED = ("content", *_CALL_KEYS)
_ARGUMENTS_KEY = {"function": "arguments", "custom": "input"}
"""By the type of a call, which is also the key of the object that has its name."""


class _Call:
    def __init__(self, index: int | None, id: str | None = None, name: str = "") -> None:
        self.index, self.id, self.name = index, id, name
        self.kind = "function"
        self.arguments = Arguments()
        self.extras: Object = {}
        self.head_had_arguments = self.was_just_named = False

    def ends_before(self, id: str | None, name: str, text: str) -> bool:
        """Whether a delta at this call's place starts another call. A name may come in pieces, or in every delta."""
        if name and self.name and id and self.id and id != self.id:
            return True
        if not (self.arguments and self.name):
            return False
        if name and name != self.name:
            return True
        is_repeat = bool(self.id) and self.arguments.are(text)
        return bool(name or self.was_just_named) and not is_repeat and self.arguments.end_before(text)

    def value(self) -> Object:
        call: Object = {"id": self.id, "type": self.kind, **built(self.extras)}
        if key := _ARGUMENTS_KEY.get(self.kind):
            if not self.name and (self.arguments or self.id is None):
                raise ReplyError(UNPLACED)
            call[self.kind] = {**call.get(self.kind, {}), "name": self.name, key: str(self.arguments)}
        return call


class _Choice:
    def __init__(self) -> None:
        self.message: Object = {}
        self.content: Buffer | None = None
        self.calls: list[_Call] = []
        self.legacy: Object = {}
        """The one `function_call` of the API's first form."""
        self.logprobs: Object = {}
        self.end: Object = {}
        """The stop reason, and the fields that stand beside it."""

    def add_calls(self, delta: Field) -> int:
        """Add the pieces of calls that a delta has, and give the size that was added."""
        size = merge(self.legacy, delta.object("function_call").value) if delta.value.get("function_call") else 0
        return size + sum(map(self._add_call, delta.objects("tool_calls"))) if delta.value.get("tool_calls") else size

    def _add_call(self, piece: Field) -> int:
        kind = next(filter(piece.has, _ARGUMENTS_KEY), None)
        body, key = piece.object(kind) if kind else Field({}, piece.path), _ARGUMENTS_KEY.get(kind or "", "")
        id, name, text = piece.text("id"), body.text("name") or "", as_text(body.value.get(key))
        call = self._place(piece.number("index"), id, name, text)
        size = len(text) + (len(name) if name != call.name else 0)
        call.id, call.kind = call.id or id, kind or piece.text("type") or call.kind
        call.was_just_named = bool(name and not text and call.arguments)
        call.head_had_arguments |= bool(name and text)
        call.name += name if name != call.name else ""
        call.arguments.add(text)
        size += merge(call.extras, piece.value, but=("index", "id", "type", *_ARGUMENTS_KEY))
        if kind and body.value.keys() - {"name", key}:
            size += merge(call.extras.setdefault(kind, {}), body.value, but=("name", key))
        return size

    def _place(self, index: int | None, id: str | None, name: str, text: str) -> _Call:
        """Find or start the call of a delta. Servers give no index or no id, or the same one to every call."""
        same_id = [call for call in self.calls if call.id == id] if id else []
        found = [call for call in same_id or self.calls if index is None or call.index in (index, None)]
        if not name and index is not None and not (same_id or any(call.index == index for call in found)):
            found = self._by_position(index) or found
        if not name:
            found = found or same_id
        if found and not found[-1].ends_before(id, name, text):
            return found[-1]
        if len(self.calls) >= MAX_CALLS:
            raise ReplyError(f"reply has more than the limit of {MAX_CALLS} calls")
        self.calls.append(_Call(index, name="" if name or not found else found[-1].name))
        return self.calls[-1]

    def _by_position(self, index: int) -> list[_Call]:
        """Find the call at `index` where the heads had one index or none, and only the arguments are numbered."""
        calls = self.calls
        indexes = {call.index for call in calls}
        if index not in range(len(calls)) or (len(indexes) == len(calls) and None not in indexes):
            return []
        first, last = calls[0], calls[-1]
        if first.index == last.index == 0 and not (first.arguments or last.head_had_arguments):
            first.arguments, last.arguments = last.arguments, first.arguments  # what came at 0 was the first call's
        for position, call in enumerate(calls):
            call.index = position
        return [calls[index]]

    def value(self, index: int, seed: Json) -> Object:
        message = {"role": "assistant", **built(self.message)}
        if self.content is not None:
            message["content"] = str(self.content)
        if self.legacy:
            message["function_call"] = {"name": "", "arguments": "", **built(self.legacy)}
        # A delta that only numbers a call, and never names it or gives it arguments, is no call.
        if calls := [call.value() for call in self.calls if call.id or call.name or call.arguments or call.extras]:
            give_ids(calls, "id", (seed, index))
            message["tool_calls"] = calls
        logprobs = {"logprobs": built(self.logprobs)} if self.logprobs else {}
        return {"index": index, "message": message, **logprobs, "finish_reason": None, **self.end}


class ChatReader(Reader):
    def __init__(self, choices: int) -> None:
        """Several `choices` interleave, so all of such a stream is held."""
        super().__init__()
        self._has_several = choices > 1
        self._choices: dict[int, _Choice] = {}
        self.head: Object = {}
        """The fields that every chunk repeats."""
        self._tail: Object = {}
        """The usage, and whatever else only the last chunks bring."""
        self.has_usage_chunk = False

    def reply(self) -> Object | None:
        has_reasons = self._choices and all(choice.end for choice in self._choices.values())
        if not (self.state is ReaderState.ENDED or has_reasons):
            return None
        choices = [choice.value(index, self.head.get("id")) for index, choice in sorted(self._choices.items())]
        return {**self._tail, **self.head, "choices": choices}

    def _take(self, event: Sse) -> Iterable[Piece]:
        if event.data == "[DONE]":
            self.state = ReaderState.ENDED
            return [Piece(event, Role.END)]
        if not isinstance(event.data, dict):
            return [Piece(event, Role.ASIDE)]
        data = Field(event.data, "event")
        if data.value.get("error"):
            return self._fail({key: item for key, item in data.value.items() if key != "choices"})
        if not self.head.get("id"):
            self.head = {key: item for key, item in data.value.items() if key not in ("choices", "usage")}
        pieces = [self._add(event, choice) for choice in data.objects("choices")]
        if data.value.get("usage"):
            self._tail["usage"] = data.value["usage"]
            self.has_usage_chunk |= not pieces
        if len(pieces) > 1 or (pieces and self._has_several):
            return [Piece(event, Role.CALL)]
        piece = pieces[0] if pieces else Piece(event, Role.END if data.value.get("usage") else Role.ASIDE)
        if piece.role is Role.END:
            self._count(len(event.raw))
            self._tail |= {key: item for key, item in data.value.items() if key != "choices" and item is not None}
        return [piece]

    def _add(self, event: Sse, sent: Field) -> Piece:
        # Asked for one choice, some servers still give its calls an index of their own.
        index = sent.number("index") or 0 if self._has_several else 0
        choice = self._choices.get(index) or self._choices.setdefault(index, _Choice())
        if len(self._choices) > MAX_CALLS:
            raise ReplyError(f"reply has more than the limit of {MAX_CALLS} choices")
        delta = sent.object("delta") if sent.has("delta") else Field({}, sent.path)
        size = merge(choice.message, delta.value, but=_NOT_MERGED)
        if isinstance(text := delta.value.get("content"), str):
            choice.content = Buffer() if choice.content is None else choice.content
            choice.content.add(text)
            size += len(text)
        if self._has_several and sent.has("logprobs"):
            size += merge(choice.logprobs, sent.object("logprobs").value)
        size += choice.add_calls(delta)
        has_calls = delta.value.get("tool_calls") or delta.value.get("function_call")
        # A few servers put the whole message beside the delta, or in its place.
        if sent.has("message") and any(map((message := sent.object("message")).value.get, _CALL_KEYS)):
            has_calls, size = True, size + (0 if choice.legacy else choice.add_calls(message))
        self._count(size)
        if is_last := bool(sent.text("finish_reason")):
            inner = ("index", "delta", "message", "logprobs")
            choice.end = {key: item for key, item in sent.value.items() if key not in inner}
        if has_calls or is_last:
            return Piece(event, Role.CALL if has_calls else Role.END)
        return Piece(event, Role.TEXT, text) if text and isinstance(text, str) else Piece(event, Role.PART)


class ChatWriter(Writer[ChatReader]):
    def __init__(self, first: ChatReader, gate: Gate | None) -> None:
        super().__init__(first, gate)
        self._sent: Object = {}
        """The message, as far as the agent has it."""

    def error(self, body: Object) -> bytes:
        return event(body if body.get("error") else {"error": body}).raw

    def _send(self, piece: Piece) -> None:
        if piece.role in (Role.TEXT, Role.PART):
            merge(self._sent, piece.event.data["choices"][0].get("delta") or {})
        self._out.append(piece.event.raw)

    def _write_rest(self, reply: Object) -> None:
        chunks: list[Object] = []
        for index, choice in enumerate(reply["choices"]):
            message, place = choice["message"], {"index": choice.get("index", index)}
            deltas = [rest] if (rest := _unsent(message, built(self._sent))) else []
            if message.get("function_call"):
                deltas.append({"function_call": message["function_call"]})
            calls = message.get("tool_calls") or ()
            deltas += [{"tool_calls": [{**_plain(call), "index": at}]} for at, call in enumerate(calls)]
            parts = [{**place, "delta": delta, "finish_reason": None} for delta in deltas]
            parts.append({**{key: item for key, item in choice.items() if key != "message"}, **place, "delta": {}})
            chunks += [{"choices": [part]} for part in parts]
        # An agent that did not ask for a chunk of usage may not expect one without choices.
        if self._first.has_usage_chunk or not chunks:
            chunks.append({"choices": []})
        chunks[-1] = {**reply, **chunks[-1]}
        # Accumulators start afresh at a new id, so every chunk has the first try's.
        self._out += [event({**self._first.head, **chunk, **self._first.head}).raw for chunk in chunks]
        self._out.append(b"data: [DONE]\n\n")


def _plain(call: Object) -> Object:
    if not isinstance(function := call.get("function"), dict):
        return call
    return {**call, "function": {**function, "arguments": as_text(function.get("arguments")) or "{}"}}


def _unsent(message: Object, sent: Object) -> Object:
    """What the agent lacks of a message, but for its calls. Accumulators join every string that comes twice."""
    rest = {key: _beyond(item, sent.get(key)) for key, item in message.items() if key not in _CALL_KEYS}
    if isinstance(text := message.get("content"), str) and isinstance(given := sent.get("content"), str):
        rest["content"] = (text[len(given) :] if continues(text, given) else f"\n\n{text.lstrip()}") or None
    return {key: item for key, item in rest.items() if item is not None and (item or key not in sent)}


def _beyond(value: Json, sent: Json) -> Json:
    """The delta that makes `sent` into `value`, or None if there is none, as when `value` is another try's."""
    if not sent:
        return value
    if isinstance(value, str) and isinstance(sent, str):
        return value[len(sent) :] if value.startswith(sent) else None
    if isinstance(value, dict) and isinstance(sent, dict):
        rest = {key: _beyond(item, sent.get(key)) for key, item in value.items() if item and key not in LABELS}
        if None in rest.values() or not any(rest.values()):
            return None
        return {key: item for key, item in value.items() if key in ("index", "type")} | rest
    if isinstance(value, list) and isinstance(sent, list):
        rests = []
        for at, entry in enumerate(value):
            # An accumulator joins the entries of one index, so another try's signature would spoil the first.
            begun = sent[at] if at < len(sent) else None
            if entry != begun:
                rests.append(_beyond(entry, begun) if is_same_entry(begun, entry) else entry)
        return [rest for rest in rests if rest]
    return "" if value == sent else None
