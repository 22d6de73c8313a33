"""The stream of Chat Completions."""

from msgspec import Struct, field

from ...reply.events import MAX_CALLS, ReplyError
from ...reply.machine import Machine
from ...syntax.values import Json
from ..sse import Sse, changed, event
from ..stream import Entry, Stream
from ..turn import Field

_HELD = ("tool_calls", "function_call")
_LABELS = ("id", "type", "role", "name")
"""Some servers repeat these in every piece."""

_Pieces = dict[str, list[Json]]


class _Choice(Struct):
    message: _Pieces = field(default_factory=dict)
    calls: dict[tuple[int | None, int], _Pieces] = field(default_factory=dict)
    """By the server's index and then by order of arrival."""
    logprobs: list[Json] = field(default_factory=list)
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
        self._has_usage_chunk = False
        self._needs_gap = bool(self._last_character.strip())

    def error(self, message: str) -> bytes:
        return event({"error": {"message": message, "type": "server_error", "param": None, "code": "upstream"}}).raw

    def _take(self, sent: Sse, data: Field | None) -> None:
        if data is None:
            self.is_over = sent.data == "[DONE]"
            self._hold(sent, "end" if self.is_over else "aside")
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
        self._has_usage_chunk |= not choices and data.has("usage")
        if self._has_several or not choices:
            self._hold(sent, "end" if self._has_several or data.has("usage") else "other")
            return
        deltas = [choice.value.get("delta") or {} for choice in choices]
        text = content if isinstance(content := deltas[0].get("content"), str) else ""
        has_calls = any(delta.get(key) for delta in deltas for key in _HELD)
        # One chunk may hold text, calls and the reason.
        is_held = has_calls or any(choice.value.get("finish_reason") for choice in choices)
        self._hold(sent, "call" if is_held else "text" if text else "other", text=text)
        if has_calls:
            self._starts(is_call=True)

    def _gather(self, choice: Field) -> None:
        # Asked for one choice, some servers still give its calls an index of their own.
        index = choice.number("index") or 0 if self._has_several else 0
        so_far = self._choices.get(index) or self._choices.setdefault(index, _Choice())
        for key in ("finish_reason", "native_finish_reason"):
            if choice.value.get(key):
                so_far.reasons[key] = choice.text(key)
        if self._has_several and choice.has("logprobs"):
            so_far.logprobs.append(choice.value["logprobs"])
        if choice.has("delta"):
            delta = choice.object("delta")
            _add(so_far.message, delta.value, but="tool_calls")
            for piece in delta.objects("tool_calls"):
                _add(so_far.calls.setdefault(_key_of(piece, so_far.calls), {}), piece.value, but="index")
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
            if entry.role == "call" or (entry.role == "text" and not entry.text):
                self._emit_all_but_calls(entry)
            elif entry.role != "end":
                self._send(entry)
        if not is_last:
            return
        chunks: list[dict[str, Json]] = []
        for choice in reply["choices"]:
            if delta := self._unsent(choice["message"]):
                logprobs = _joined(self._choices[choice["index"]].logprobs)
                part = {"index": choice["index"], "delta": delta, "logprobs": logprobs, "finish_reason": None}
                chunks.append({"choices": [part]})
            chunks.append(
                {"choices": [{key: item for key, item in choice.items() if key != "message"} | {"delta": {}}]}
            )
        # An agent that did not ask for a chunk of usage may not expect one without choices.
        if self._has_usage_chunk or not chunks:
            chunks.append({"choices": []})
        if reply.get("usage"):
            chunks[-1]["usage"] = reply["usage"]
        for chunk in chunks:
            self._emit(Entry(event({**self._head, **chunk}), "end"))
        self._out.append(b"data: [DONE]\n\n")

    def _emit_all_but_calls(self, entry: Entry) -> None:
        """The chunk of a call may also bring the role, some text or a signature."""
        choice = entry.event.data["choices"][0]
        delta = {key: item for key, item in (choice.get("delta") or {}).items() if key not in _HELD}
        if any(delta.values()):
            part = {"index": 0, "delta": delta, "logprobs": choice.get("logprobs"), "finish_reason": None}
            self._emit(Entry(event({**self._head, "choices": [part]}), "other", text=entry.text))

    def _unsent(self, message: dict[str, Json]) -> dict[str, Json]:
        """What the agent still lacks of the repaired message, as one delta."""
        delta = {key: item for key, item in message.items() if self._has_several or key in _HELD}
        if not self._has_several and (refusal := (message.get("content") or "")[len(self._machine.content) :]):
            delta["content"] = refusal
        if not delta and message.get("content") == "":
            delta["content"] = ""  # or an accumulator would give a message that no history may have
        if delta.get("tool_calls"):
            delta["tool_calls"] = [{"index": index, **call} for index, call in enumerate(delta["tool_calls"])]
        return delta

    def _with_text(self, sent: Sse, text: str) -> Sse:
        choice = sent.data["choices"][0]
        return changed(sent, {"choices": [{**choice, "delta": {**choice["delta"], "content": text}}]})

    def _emit(self, entry: Entry) -> None:
        sent = entry.event
        if self.attempt and sent.data.get("choices"):
            # Accumulators join every string that comes twice, and start afresh at a new id.
            choice = sent.data["choices"][0]
            delta = {key: item for key, item in (choice.get("delta") or {}).items() if key != "role"}
            if self._needs_gap and isinstance(delta.get("content"), str) and delta["content"]:
                delta["content"], self._needs_gap = f"\n\n{delta['content'].lstrip()}", False
            sent = changed(sent, {**self._head, "choices": [{**choice, "delta": delta}]})
        elif self.attempt and entry.role != "end":
            return
        self._last_character = entry.text[-1:] or self._last_character
        self._out.append(sent.raw)


def _key_of(piece: Field, calls: dict[tuple[int | None, int], _Pieces]) -> tuple[int | None, int]:
    """Some servers give no index, or the same one to every call. Then a new id starts a call, or else a name."""
    index, id = piece.number("index"), piece.text("id")
    name = piece.object("function").text("name") if piece.has("function") else None
    keys = [key for key in calls if index is None or key[0] in (index, None)]
    if id:
        keys = [key for key in keys if id in calls[key].get("id", (id,))]
    elif index is None and name:
        keys = [key for key in keys[-1:] if not any(part.get("arguments") for part in calls[key].get("function", ()))]
    return keys[-1] if keys else (index, len(calls))


def _add(pieces: _Pieces, more: dict[str, Json], *, but: str = "") -> None:
    for key, item in more.items():
        if item is not None and key != but and (item or key != "id"):
            pieces.setdefault(key, []).append(item)


def _joined(pieces: list[Json], key: str = "") -> Json:
    """The value that a field's pieces add up to. Any field may matter: a signature can come in a delta of its own."""
    pieces = [piece for piece in pieces if piece] or pieces[-1:] or [None]
    if len(pieces) == 1:
        return pieces[0]
    if all(isinstance(piece, str) for piece in pieces):
        return pieces[0] if key in _LABELS and len(set(pieces)) == 1 else "".join(pieces)
    if all(isinstance(piece, list) for piece in pieces):
        return [item for piece in pieces for item in piece]
    if key != "arguments" and all(isinstance(piece, dict) for piece in pieces):
        fields: _Pieces = {}
        for piece in pieces:
            _add(fields, piece)
        return _whole(fields)
    return pieces[-1]


def _whole(fields: _Pieces) -> dict[str, Json]:
    return {key: _joined(pieces, key) for key, pieces in fields.items()}


def _message(choice: _Choice) -> dict[str, Json]:
    message = {**_whole(choice.message), "role": "assistant"}
    if "content" in message:  # only text has gone through the machine
        message["content"] = "".join(piece for piece in choice.message["content"] if isinstance(piece, str))
    calls = [_whole(pieces) for pieces in choice.calls.values()]
    for call in calls:
        call["type"] = call.get("type") or "function"
        if call["type"] == "function":
            function = {key: item for key, item in call.get("function", {}).items() if item is not None}
            call["function"] = {"name": "", "arguments": "", **function}
    return {**message, "tool_calls": calls} if calls else message
