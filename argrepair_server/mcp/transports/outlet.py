"""One HTTP response to a client: a single answer as JSON, or else a stream of events."""

import asyncio
import contextlib
from collections.abc import Mapping

from aiohttp import web

from ...rpc.messages import METHOD_NOT_FOUND
from ...system.http.limits import MAX_BODY
from ..message import Message

_KEEP_ALIVE_SECONDS = 15.0
# Without sessions, these errors have a status of their own, by which a client tells the server's era.
_STATUSES = {-32020: 400, -32021: 400, -32022: 400, METHOD_NOT_FOUND: 404}


class ResponseOutlet:
    def __init__(self) -> None:
        self._waiting: asyncio.Queue[Message | None] = asyncio.Queue()
        self._backlog = 0
        self.is_open = True
        self.answer: Message | None = None

    def put(self, message: Message) -> bool:
        """Queues a message, and never waits. A client that falls too far behind loses the stream."""
        if self._backlog > MAX_BODY:
            self.end()
        if not self.is_open:
            return False
        self._backlog += len(message.line)
        self._waiting.put_nowait(message)
        if message.is_answer:
            self.answer = message
            self.end()
        return True

    def end(self) -> None:
        if self.is_open:
            self.is_open = False
            self._waiting.put_nowait(None)

    async def reply(
        self, request: web.BaseRequest, headers: Mapping[str, str], *, has_session: bool
    ) -> web.StreamResponse:
        try:
            first = await self._next()
        except TimeoutError:
            return await self.stream(request, headers)
        if first is None or not first.is_answer:
            return await self.stream(request, headers, first, has_ended=first is None)
        status = first.status
        if has_session:
            status = 200 if status == 404 else status  # which would tell the client that its session is gone
        elif status == 200 and isinstance(code := first.value("error", "code"), int):
            status = _STATUSES.get(code, 200)
        more = headers if "result" in first.members else first.headers
        return web.Response(status=status, body=first.line, content_type="application/json", headers=more)

    async def stream(
        self,
        request: web.BaseRequest,
        headers: Mapping[str, str],
        first: Message | None = None,
        *,
        has_ended: bool = False,
    ) -> web.StreamResponse:
        response = web.StreamResponse(
            headers={**headers, "Content-Type": "text/event-stream", "Cache-Control": "no-cache"}
        )
        with contextlib.suppress(ConnectionError):
            await response.prepare(request)
            data = _event(first) if first else b": open\n\n"
            while data:
                await response.write(data)
                try:
                    message = None if has_ended else await self._next()
                    data = _event(message) if message else b""
                except TimeoutError:
                    data = b": open\n\n"  # clients and load balancers give up on silence
            await response.write_eof()
        return response

    async def _next(self) -> Message | None:
        async with asyncio.timeout(_KEEP_ALIVE_SECONDS):
            message = await self._waiting.get()
        self._backlog -= len(message.line) if message else 0
        return message


def _event(message: Message) -> bytes:
    return b"event: message\ndata: %b\n\n" % message.line.strip().replace(b"\r", b" ")
