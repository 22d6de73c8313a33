"""What the model is told beside the server's answer."""

import asyncio
from collections.abc import Awaitable, Callable

from ..rpc.messages import encode
from .message import Message
from .server import Deliver, ServerConnection, ask

Conclude = Callable[[str | None], Awaitable[str | None]]
"""Takes the server's error, and gives the note. It counts the call, so it runs exactly once."""
PendingNote = str | Conclude
"""The text for the model, or the way to it once the server has answered."""

_MAX_PARKED = 1000


class NoteAppender:
    """Sends calls whose results get a note, and adds it, also when the result comes later as a task's."""

    def __init__(self, server: ServerConnection) -> None:
        self._server = server
        self._parked: dict[str, PendingNote] = {}
        """For the calls that became tasks, by task."""
        self._concluding: set[asyncio.Future[str | None]] = set()

    async def send(self, call: Message, deliver: Deliver, note: PendingNote) -> None:
        answer = None
        try:
            answer = await ask(self._server, call, deliver)
        finally:
            if answer is None:
                self._conclude(note, None)
        if answer is None:
            return
        is_handle = answer.string("result", "resultType") == "task"
        if id := answer.string("result", "taskId") if is_handle else answer.string("result", "task", "taskId"):
            self._park(id, note)
        else:
            answer = await self._added(answer, note, ())
        await deliver(answer)

    def awaits(self, request: Message) -> bool:
        """Whether the answer to this may be the result of a call that has a note."""
        asks_for_result = request.method == ("tasks/get" if request.version else "tasks/result")
        return asks_for_result and request.string("params", "taskId") in self._parked

    async def fetch(self, request: Message, deliver: Deliver) -> None:
        if answer := await ask(self._server, request, deliver):
            # In the newer era, the task holds the result once there is one.
            where = ("result",) if request.version else ()
            is_over = answer.raw(*where, "result") or answer.raw(*where, "error")
            if is_over and (note := self._parked.pop(request.string("params", "taskId") or "", None)):
                answer = await self._added(answer, note, where)
            await deliver(answer)

    async def close(self) -> None:
        while self._parked:
            self._conclude(self._parked.popitem()[1], None)
        await asyncio.gather(*self._concluding, return_exceptions=True)

    def _park(self, id: str, note: PendingNote) -> None:
        if id in self._parked or len(self._parked) >= _MAX_PARKED:
            self._conclude(self._parked.pop(id if id in self._parked else next(iter(self._parked))), None)
        self._parked[id] = note

    def _conclude(self, note: PendingNote, error: str | None) -> Awaitable[str | None] | None:
        if isinstance(note, str):
            return None
        future = asyncio.ensure_future(note(error))
        self._concluding.add(future)
        future.add_done_callback(self._concluding.discard)
        return asyncio.shield(future)

    async def _added(self, answer: Message, note: PendingNote, where: tuple[str, ...]) -> Message:
        """Adds the note to an answer. One without content, as when the server asks for input, stays as it is."""
        said = answer.string(*where, "error", "message")
        concluded = self._conclude(note, _error_in(answer, where))
        text = await concluded if concluded else note
        if text and concluded and said is not None:
            return answer.changed([*where, "error", "message"], encode(f"{said}\n{text}"))
        return answer.extended([*where, "result", "content"], {"type": "text", "text": text}) if text else answer


def _error_in(answer: Message, where: tuple[str, ...]) -> str | None:
    if answer.raw(*where, "error"):
        details = answer.raw(*where, "error", "data")
        return f"{answer.string(*where, 'error', 'message')} {bytes(details or b'').decode(errors='replace')}".strip()
    if answer.value(*where, "result", "isError") is not True:
        return None
    content = answer.value(*where, "result", "content")
    items = [item for item in content if isinstance(item, dict)] if isinstance(content, list) else []
    return "\n".join(item["text"] for item in items if isinstance(item.get("text"), str))
