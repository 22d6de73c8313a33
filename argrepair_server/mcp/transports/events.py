"""The messages in a remote server's stream of events."""

from collections.abc import AsyncGenerator

from aiohttp import ClientResponse

from ...core.providers.sse import Splitter, fields
from ...system.http.failure import Failure, too_large
from ...system.http.limits import MAX_BODY
from ..message import Message

_LONGEST_PAUSE_SECONDS = 60.0


class EventStream:
    """One stream, over however many connections it takes."""

    def __init__(self) -> None:
        self.last_id: str | None = None
        self.pause = 0.25
        """The seconds to wait before connecting again."""

    async def read(self, response: ClientResponse) -> AsyncGenerator[Message, None]:
        """Yields the messages of one connection. Raises Failure."""
        splitter, size = Splitter(), 0
        while data := await response.content.readany():
            events = splitter.feed(data)
            size = len(data) + (0 if events else size)
            if size > MAX_BODY:
                raise too_large(413, "a message from the server", MAX_BODY)
            for event in events:
                if message := self._take(event):
                    yield message

    def _take(self, event: bytes) -> Message | None:
        try:
            found = fields(event)
        except UnicodeError:
            raise Failure(422, "a message from the server is not UTF-8") from None
        if found.get("id", "\0").isprintable():
            self.last_id = found["id"] or None
        if (retry := found.get("retry", "")).isdecimal():
            self.pause = min(float(retry) / 1000, _LONGEST_PAUSE_SECONDS)
        if found.get("event", "") not in ("", "message"):
            return None
        message = Message.of(found.get("data", "").encode())
        return message if message.members else None


def is_stream(response: ClientResponse) -> bool:
    return response.status == 200 and response.headers.get("Content-Type", "").lower().startswith("text/event-stream")
