"""Gemini's stream: each chunk is a reply that holds only the new parts."""

from collections.abc import Iterable, Iterator

from ...reply.events import MAX_CALLS, ReplyError
from ...reply.gate import Gate
from ...syntax.values import Json, dumps
from ..deltas import UNPLACED, Buffer, built, give_ids
from ..recognise import MAX_CHOICES
from ..sse import Sse
from ..stream import Object, Piece, Reader, Role, Writer, continues
from ..turn import Field
from .calls import StreamedCall, plain
from .framing import Array, Events
from .turn import CALL, SIGNATURE, member, parts_of, spelt


class _Candidate:
    def __init__(self) -> None:
        self.fields: Object = {}
        self._parts: list[Object | StreamedCall] = []
        self._calls: list[StreamedCall] = []

    def add(self, part: Field) -> int:
        """Add a part, and give the size that was added."""
        text, last = part.text("text"), self._parts[-1] if self._parts else None
        if member(part.value, CALL) is not None:
            self._add_call(part)
        elif text is None or part.value.keys() - {"text", "thought"}:
            self._parts.append(part.value)  # a signed part is never joined to another
        else:
            is_open = isinstance(last, dict) and isinstance(last.get("text"), Buffer)
            if not (isinstance(last, dict) and is_open and last.get("thought") == part.value.get("thought")):
                if not text:
                    return 0
                self._parts.append(last := {**part.value, "text": Buffer()})
            last["text"].add(text)
            return len(text)
        return len(ascii(part.value))

    def _add_call(self, part: Field) -> None:
        call = part.object(spelt(part.value, CALL))
        if call.text("name"):
            if len(self._calls) >= MAX_CALLS:
                raise ReplyError(f"reply has more than the limit of {MAX_CALLS} calls")
            self._calls.append(StreamedCall(part.value))
            self._parts.append(self._calls[-1])
        elif not self._calls or (call.value and not self._calls[-1].is_open):
            raise ReplyError(UNPLACED)
        self._calls[-1].add(part)

    def value(self, seed: Json) -> Object:
        parts, with_ids = [], list[Object]()
        for each in self._parts:
            part = each.value() if isinstance(each, StreamedCall) else built(each)
            if member(call := member(part, CALL), "id"):
                if call in with_ids:
                    continue  # only an id tells a repeated chunk from a second call
                with_ids.append(call)
            parts.append(part)
        give_ids(with_ids, "id", seed)
        return {"content": {"role": "model", "parts": parts}, **self.fields}


class GeminiReader(Reader):
    """It stays open to the end of the body, since no chunk is marked as the last."""

    def __init__(self, framing: Events | Array) -> None:
        super().__init__(framing)
        self.framing = framing
        self.fields: Object = {}
        """All but the candidates, each as the last chunk that had it gave it."""
        self._candidates: dict[int, _Candidate] = {}

    def reply(self) -> Object | None:
        if not self._candidates:
            return dict(self.fields) if member(member(self.fields, "promptFeedback"), "blockReason") else None
        if not all(member(each.fields, "finishReason") for each in self._candidates.values()):
            return None
        seed = member(self.fields, "responseId")
        return {"candidates": [each.value(seed) for _, each in sorted(self._candidates.items())], **self.fields}

    def _take(self, event: Sse) -> Iterable[Piece]:
        if not isinstance(event.data, dict):
            return ()  # a proxy's comment, on which Google's SDKs would fail
        chunk = Field(event.data, "event")
        if chunk.value.get("error"):
            return self._fail(chunk.value)
        self._keep(self.fields, chunk.value, but="candidates", size=len(event.raw))
        pieces = [self._add(event, candidate) for candidate in chunk.objects("candidates")]
        if len(pieces) > 1 or self._candidates.keys() - {0}:
            return [Piece(event, Role.CALL)]  # several candidates interleave, so all the rest is held
        return pieces or [Piece(event, Role.END if member(chunk.value, "promptFeedback") else Role.PART)]

    def _add(self, event: Sse, sent: Field) -> Piece:
        index = sent.number("index") or 0
        candidate = self._candidates.get(index) or self._candidates.setdefault(index, _Candidate())
        if len(self._candidates) > MAX_CHOICES:
            raise ReplyError(f"reply has more than the limit of {MAX_CHOICES} choices")
        parts = sent.object("content").objects("parts") if sent.has("content") else []
        self._count(sum(map(candidate.add, parts)))
        self._keep(candidate.fields, sent.value, but="content", size=len(event.raw))
        if any(member(part.value, CALL) is not None for part in parts):
            return Piece(event, Role.CALL)
        if member(sent.value, "finishReason"):
            return Piece(event, Role.END)
        text = "".join(part.text("text") or "" for part in parts if not part.value.get("thought"))
        return Piece(event, Role.TEXT, text) if text else Piece(event, Role.PART)

    def _keep(self, total: Object, fields: Object, *, but: str, size: int) -> None:
        known = len(total)
        total |= {key: item for key, item in fields.items() if key != but and item is not None}
        self._count(size if len(total) > known else 0)


class GeminiWriter(Writer[GeminiReader]):
    def __init__(self, first: GeminiReader, gate: Gate | None) -> None:
        super().__init__(first, gate)
        self._sent_texts = {False: Buffer(), True: Buffer()}
        """By whether they are thoughts."""
        self._sent_others: list[Json] = []
        """Signatures, and parts that are not text."""

    def finish(self, reply: Object) -> bytes:
        return super().finish(reply) + self._first.framing.end()

    def keep_alive(self) -> bytes:
        return self._first.framing.keep_alive()

    def on_the_wire(self, data: bytes) -> bytes:
        return self._first.framing.on_the_wire(data)

    def error(self, body: Object) -> bytes:
        # The Python SDK sees an error only if it is the first key.
        return self._first.framing.fail({"error": body.get("error") or {"code": 500, "message": dumps(body)}})

    def _send(self, piece: Piece) -> None:
        for part in parts_of(next(iter(piece.event.data.get("candidates") or ()), None)):
            if part.get("text") is None:
                self._sent_others.append(part)
                continue
            self._sent_texts[bool(part.get("thought"))].add(part["text"])
            self._sent_others += filter(None, [member(part, SIGNATURE)])
        self._out.append(self._first.framing.write(piece.event.data, piece.event.raw))

    def _write_rest(self, reply: Object) -> None:
        chunk, candidates = dict(reply), []
        for at, candidate in enumerate(reply.get("candidates") or ()):
            parts = list(map(plain, parts_of(candidate) if at else self._unsent(parts_of(candidate))))
            # The Python SDK's chat forgets a whole turn if one of its chunks has no part.
            candidates.append({**candidate, "content": {"role": "model", "parts": parts or [{"text": ""}]}})
        chunk |= {"candidates": candidates} if candidates else {}
        if id := member(self._first.fields, "responseId"):
            chunk[spelt(self._first.fields, "responseId")] = id
        self._out.append(self._first.framing.write(chunk))

    def _unsent(self, parts: list[Object]) -> Iterator[Object]:
        skips, gaps = {}, {}
        for is_thought, sent in self._sent_texts.items():
            text = "".join(part.get("text") or "" for part in parts if bool(part.get("thought")) == is_thought)
            skips[is_thought], gaps[is_thought] = (len(str(sent)), "") if continues(text, str(sent)) else (0, "\n\n")
        for part in parts:
            if part.get("text") is None:
                if not self._was_sent(part):
                    yield part
                continue
            kind = bool(part.get("thought"))
            text, skips[kind] = part["text"][skips[kind] :], max(skips[kind] - len(part["text"]), 0)
            rest = {**part, "text": gaps.pop(kind, "") + text if text else ""}
            if self._was_sent(member(part, SIGNATURE)):
                del rest[spelt(part, SIGNATURE)]
            if text or member(rest, SIGNATURE):
                yield rest

    def _was_sent(self, other: Json) -> bool:
        """Whether the agent has it. Each that it has answers for only one."""
        if was_sent := other is not None and other in self._sent_others:
            self._sent_others.remove(other)
        return was_sent
