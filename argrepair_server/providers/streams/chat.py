"""The stream of Chat Completions."""

from msgspec import Struct, field

from ...reply.events import MAX_CALLS, ReplyError
from ...reply.machine import Machine
from ...syntax.values import Json
from ..turn import Field
from .sse import Sse, event
from .stream import Entry, Stream

_HELD = ("tool_calls", "function_call")
_TEXTS = ("content", "reasoning_content", "reasoning", "refusal")


class _Call(Struct):
    fields: dict[str, Json] = field(default_factory=dict)
    """All but the pieces below. A signature may come in a delta of its own."""
    name: str = ""
    pieces: list[str] = field(default_factory=list)
    value: Json = None


class _Choice(Struct):
    texts: dict[str, list[str]] = field(default_factory=dict)
    calls: dict[object, _Call] = field(default_factory=dict)
    reasons: dict[str, Json] = field(default_factory=dict)


class ChatStream(Stream):
    def __init__(self, *, has_several_choices: bool) -> None:
        """Several choices interleave, so all of such a stream waits for its end."""
        super().__init__()
        self._has_several = has_several_choices
        self._head: dict[str, Json] = {}
        self._last_character = ""

    def begin(self, machine: Machine) -> None:
        super().begin(machine)
        self._choices: dict[int, _Choice] = {}
        self._usage: Json = None
        self._needs_gap = bool(self._last_character.strip())

    def error(self, message: str) -> bytes:
        return event({"error": {"message": message, "type": "server_error", "param": None, "code": "upstream"}}).raw

    def _take(self, sent: Sse, data: Field | None) -> None:
        if data is None:
            self.is_over = sent.data == "[DONE]"
            if self.is_over:
                self._hold(sent, "end")
            else:
                self._out.append(sent.raw)
            return
        if data.value.get("error"):
            self._fail(sent)
            return
        if not self._head.get("id"):
            self._head = {key: item for key, item in data.value.items() if key not in ("choices", "usage")}
        self._usage = data.value.get("usage") or self._usage
        choices = data.objects("choices")
        for choice in choices:
            self._gather(choice)
        if self._has_several or not choices:
            self._hold(sent, "end" if self._has_several or data.has("usage") else "other")
        else:
            self._sort(sent, choices[0].value, choices[0].value.get("delta") or {})

    def _sort(self, sent: Sse, choice: dict[str, Json], delta: dict[str, Json]) -> None:
        """One chunk may hold text, calls and the reason. Its text goes ahead."""
        has_calls = any(map(delta.get, _HELD))
        now = {key: item for key, item in delta.items() if key not in _HELD}
        is_held = has_calls or bool(choice.get("finish_reason"))
        if is_held and not any(now.values()):
            ahead = None
        elif is_held:
            ahead = event({**sent.data, "usage": None, "choices": [{**choice, "delta": now, "finish_reason": None}]})
            held = {key: delta[key] for key in _HELD if key in delta}
            sent = event({**sent.data, "choices": [{**choice, "delta": held, "logprobs": None}]})
        else:
            ahead = sent
        if ahead and isinstance(text := delta.get("content"), str) and text:
            self._hold_text(ahead, text)
        elif ahead:
            self._hold(ahead, "other")
        if has_calls:
            self._starts(is_call=True)
        if is_held:
            self._hold(sent, "end")

    def _gather(self, choice: Field) -> None:
        so_far = self._choices.setdefault(choice.number("index") or 0, _Choice())
        so_far.reasons |= {
            key: choice.text(key) for key in ("finish_reason", "native_finish_reason") if choice.value.get(key)
        }
        delta = choice.object("delta") if choice.has("delta") else Field({}, "")
        for key in _TEXTS:
            if isinstance(text := delta.value.get(key), str):
                so_far.texts.setdefault(key, []).append(text)
        if delta.has("function_call"):
            _add(so_far.calls.setdefault("function_call", _Call()), delta.object("function_call"))
        for piece in delta.objects("tool_calls"):
            call = so_far.calls.setdefault(_key_of(piece, so_far.calls), _Call())
            call.fields |= {key: item for key, item in piece.value.items() if item and key not in ("index", "function")}
            if piece.has("function"):
                _add(call, piece.object("function"))
        if len(so_far.calls) > MAX_CALLS or len(self._choices) > MAX_CALLS:
            raise ReplyError(f"reply has more than the limit of {MAX_CALLS} calls")

    def reply(self) -> dict[str, Json] | None:
        if not (self.is_over or (self._choices and all(choice.reasons for choice in self._choices.values()))):
            return None
        choices = [
            {"index": index, "message": _message(choice), "finish_reason": None, **choice.reasons}
            for index, choice in sorted(self._choices.items())
        ]
        return {**self._head, "choices": choices, **({"usage": self._usage} if self._usage else {})}

    def _rewrite(self, held: list[Entry], reply: dict[str, Json], *, is_last: bool) -> None:
        for entry in self._kept(held):
            if entry.role != "end":
                self._emit(entry)
        if not is_last:
            return
        for choice in reply["choices"]:
            message, where = choice["message"], {"index": choice["index"], "finish_reason": None}
            delta = dict(message) if self._has_several else {key: message[key] for key in _HELD if key in message}
            if not self._has_several and (added := (message.get("content") or "")[len(self._machine.content) :]):
                delta["content"] = added
            if delta.get("tool_calls"):
                delta["tool_calls"] = [{"index": index, **call} for index, call in enumerate(delta["tool_calls"])]
            reasons = {key: item for key, item in choice.items() if key != "message"}
            for part in ([{**where, "delta": delta}] if delta else []) + [{**reasons, "delta": {}}]:
                self._emit(Entry(event({**self._head, "choices": [part]}), "end"))
        if reply.get("usage"):
            self._out.append(event({**self._head, "choices": [], "usage": reply["usage"]}).raw)
        self._out.append(b"data: [DONE]\n\n")

    def _with_text(self, sent: Sse, text: str, *, is_first: bool = True) -> Sse:
        choice = sent.data["choices"][0]
        rest = {**choice, "delta": {**choice["delta"], "content": text}}
        return event({**sent.data, "choices": [rest if is_first else {"index": 0, "delta": {"content": text}}]})

    def _emit(self, entry: Entry) -> None:
        sent = entry.event
        if self.attempt and sent.data.get("choices"):
            # Accumulators join every string that comes twice, and start afresh at a new id.
            choice = sent.data["choices"][0]
            delta = {key: item for key, item in (choice.get("delta") or {}).items() if key != "role"}
            if self._needs_gap and isinstance(delta.get("content"), str) and delta["content"]:
                delta["content"], self._needs_gap = f"\n\n{delta['content'].lstrip()}", False
            sent = event({**sent.data, **self._head, "choices": [{**choice, "delta": delta}]})
        elif self.attempt:
            return
        self._last_character = entry.text[-1:] or self._last_character
        self._out.append(sent.raw)


def _key_of(piece: Field, calls: dict[object, _Call]) -> object:
    """Some servers give no index, or the same one to every call. Then a new id starts a call."""
    index, id = piece.number("index"), piece.text("id")
    keys = [key for key in calls if isinstance(key, tuple) and (index is None or key[0] == index)]
    if id:
        keys = [key for key in keys if calls[key].fields.get("id") in (id, None)]
    return keys[-1] if keys else (index, len(calls))


def _add(call: _Call, function: Field) -> None:
    name, arguments = function.text("name") or "", function.value.get("arguments")
    call.name = name if name == call.name else call.name + name
    if isinstance(arguments, str):
        call.pieces.append(arguments)
    elif arguments is not None:
        call.value = arguments


def _message(choice: _Choice) -> dict[str, Json]:
    message: dict[str, Json] = {"role": "assistant", **{key: "".join(texts) for key, texts in choice.texts.items()}}
    for key, call in choice.calls.items():
        function = {"name": call.name, "arguments": "".join(call.pieces) if call.value is None else call.value}
        if key == "function_call":
            message["function_call"] = function
        elif call.fields.get("type", "function") == "function":
            message.setdefault("tool_calls", []).append({**call.fields, "type": "function", "function": function})
        else:
            message.setdefault("tool_calls", []).append(call.fields)
    return message
