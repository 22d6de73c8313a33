"""The response to the agent, where it is written piece by piece."""

import asyncio
import contextlib
import time

from aiohttp import StreamReader, web
from multidict import CIMultiDict

from ..core.providers.stream import Stream

KEEP_ALIVE_SECONDS = 5.0


class AgentGone(Exception):
    """The agent has closed its connection. A plain ConnectionError may be the upstream's."""


class Outbound:
    def __init__(self, request: web.BaseRequest) -> None:
        self.request = request
        self.response = web.StreamResponse()
        self.has_begun = False
        self._stream: Stream | None = None
        self._ticker: asyncio.Task[None] | None = None
        self._last_write = 0.0

    async def begin(self, status: int, headers: CIMultiDict[str], stream: Stream | None = None) -> None:
        """`stream` words our own events: keep-alives and errors. Without one, only the upstream's bytes go out."""
        self.response.set_status(status)
        self.response.headers.extend(headers)
        self.has_begun, self._stream, self._last_write = True, stream, time.monotonic()
        try:
            await self.response.prepare(self.request)
        except ConnectionError:
            raise AgentGone from None
        if stream:
            self._ticker = asyncio.create_task(self._keep_alive(stream))

    async def write(self, data: bytes) -> None:
        """Send bytes to the agent. It waits for a slow reader, so that the upstream is read no faster."""
        if data:
            self._last_write = time.monotonic()
            try:
                await self.response.write(data)
            except ConnectionError:
                raise AgentGone from None

    async def relay(self, body: StreamReader) -> web.StreamResponse:
        while data := await body.readany():
            await self.write(data)
        return await self.end()

    async def end(self, data: bytes = b"") -> web.StreamResponse:
        self.stop_keep_alives()
        with contextlib.suppress(ConnectionError):
            await self.response.write_eof(data)
        return self.response

    async def fail(self, message: str) -> web.StreamResponse:
        """End a response that has begun in a way that cannot look like success."""
        return await self.end(self._stream.error(message)) if self._stream else self.break_off()

    def break_off(self) -> web.StreamResponse:
        if self.request.transport:
            self.request.transport.close()
        return self.response

    def stop_keep_alives(self) -> None:
        if self._ticker:
            self._ticker.cancel()

    async def _keep_alive(self, stream: Stream) -> None:
        """Fill the silence of a held call, which agents would give up on."""
        with contextlib.suppress(AgentGone):
            while True:
                await asyncio.sleep(self._last_write + KEEP_ALIVE_SECONDS - time.monotonic())
                if time.monotonic() - self._last_write >= KEEP_ALIVE_SECONDS:
                    await self.write(stream.keep_alive())
