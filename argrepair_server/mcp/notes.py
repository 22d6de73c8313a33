"""What the model is told beside the server's answer."""

from ..rpc.messages import encode
from ..service.mcp_calls import McpCall
from .message import Message
from .server import Deliver, ServerConnection, ask

_MAX_PARKED = 1000


class NoteAppender:
    """Sends calls whose results get a note, and adds it, also when the result comes later as a task's."""

    def __init__(self, server: ServerConnection) -> None:
        self._server = server
        self._parked: dict[str, McpCall] = {}
        """For the calls that became tasks, by task."""

    async def send(self, call: Message, deliver: Deliver, judged: McpCall) -> None:
        answer = None
        try:
            answer = await ask(self._server, call, deliver)
        finally:
            if answer is None:
                judged.conclude(None, is_over=False)
        if answer is None:
            return
        is_handle = answer.string("result", "resultType") == "task"
        if id := answer.string("result", "taskId") if is_handle else answer.string("result", "task", "taskId"):
            self._park(id, judged)
        else:
            answer = _with_note(answer, judged, ())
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
            if is_over and (judged := self._parked.pop(request.string("params", "taskId") or "", None)):
                answer = _with_note(answer, judged, where)
            await deliver(answer)

    def close(self) -> None:
        while self._parked:
            self._parked.popitem()[1].conclude(None, is_over=False)

    def _park(self, id: str, judged: McpCall) -> None:
        if id in self._parked or len(self._parked) >= _MAX_PARKED:
            self._parked.pop(id if id in self._parked else next(iter(self._parked))).conclude(None, is_over=False)
        self._parked[id] = judged


def _with_note(answer: Message, judged: McpCall, where: tuple[str, ...]) -> Message:
    """Concludes the call, and adds its note. An answer without content, as when it asks for input, stays as it is."""
    is_over = answer.string(*where, "result", "resultType") in (None, "complete")
    said, note = answer.string(*where, "error", "message"), judged.conclude(_error_in(answer, where), is_over=is_over)
    if note and judged.awaits_answer and said is not None:
        return answer.changed([*where, "error", "message"], encode(f"{said}\n{note}"))
    return answer.extended([*where, "result", "content"], {"type": "text", "text": note}) if note else answer


def _error_in(answer: Message, where: tuple[str, ...]) -> str | None:
    if answer.raw(*where, "error"):
        details = answer.raw(*where, "error", "data")
        return f"{answer.string(*where, 'error', 'message')} {bytes(details or b'').decode(errors='replace')}".strip()
    if answer.value(*where, "result", "isError") is not True:
        return None
    content = answer.value(*where, "result", "content")
    items = [item for item in content if isinstance(item, dict)] if isinstance(content, list) else []
    return "\n".join(item["text"] for item in items if isinstance(item.get("text"), str))
