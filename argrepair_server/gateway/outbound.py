"""The response to the agent, where it is written piece by piece."""

import asyncio
import contextlib
import time
from typing import Any

from aiohttp import StreamReader, web
from multidict import CIMultiDict

from ..core.providers.stream import Object, Writer

KEEP_ALIVE_SECONDS = 5.0


class AgentGone(Exception):
    """The agent has closed its connection. A plain ConnectionError may be the upstream's."""


class Outbound:
    def __init__(self, request: web.BaseRequest) -> None:
        self.request = request
        self.response = web.StreamResponse()
        self.has_begun = False
        self.writer: Writer[Any] | None = None
        self._ticker: asyncio.Task[None] | None = None
        self._last_write = 0.0

    async def begin(self, status: int, headers: CIMultiDict[str], writer: Writer[Any] | None = None) -> None:
        """Send the head. `writer` words our own events. Without one, only the upstream's bytes go out."""
        self.response.set_status(status)
        self.response.headers.extend(headers)
        self.has_begun, self.writer, self._last_write = True, writer, time.monotonic()
        try:
            await self.response.prepare(self.request)
        except ConnectionError:
            raise AgentGone from None
        if writer:
            self._ticker = asyncio.create_task(self._keep_alive(writer))

    async def write(self, data: bytes) -> None:
        """Send bytes to the agent. It waits for a slow reader, so that the upstream is read no faster."""
        if data:
            self._last_write = time.monotonic()
            try:
                await self.response.write(self.writer.on_the_wire(data) if self.writer else data)
            except ConnectionError:
                raise AgentGone from None

    async def relay(self, body: StreamReader) -> web.StreamResponse:
        while data := await body.readany():
            await self.write(data)
        return await self.end()

    async def end(self, data: bytes = b"") -> web.StreamResponse:
        self.stop_keep_alives()
        with contextlib.suppress(ConnectionError):
            await self.response.write_eof(self.writer.on_the_wire(data) if self.writer else data)
        return self.response

    async def fail(self, error: Object) -> web.StreamResponse:
        """End a response that has begun in a way that cannot look like success."""
        return await self.end(self.writer.error(error)) if self.writer else self.break_off()

    def break_off(self) -> web.StreamResponse:
        if self.request.transport:
            self.request.transport.close()
        return self.response

    def stop_keep_alives(self) -> None:
        if self._ticker:
            self._ticker.cancel()

    async def _keep_alive(self, writer: Writer[Any]) -> None:
        """Fill the silence of a held call, which agents would give up on."""
        with contextlib.suppress(AgentGone):
            while True:
                await asyncio.sleep(self._last_write + KEEP_ALIVE_SECONDS - time.monotonic())
                if time.monotonic() - self._last_write >= KEEP_ALIVE_SECONDS:
                    await self.write(writer.keep_alive())
