"""A server that may restart or forget the client, which then need not open a new session itself."""

import asyncio

from ..message import CALL, Message
from ..server import (
    Deliver,
    OpenConnection,
    ServerCallbacks,
    ServerConnection,
    ServerEnded,
    ServerError,
    TurnedAway,
    ask,
)

_HANDSHAKE = ("initialize", "notifications/initialized")


class ReopeningServer:
    is_lost = False

    def __init__(self, open: OpenConnection, callbacks: ServerCallbacks) -> None:
        self._open, self._callbacks = open, callbacks
        self._server: ServerConnection | None = None
        self._is_open = False
        self._handshake: dict[str | None, Message] = {}
        self._opening = asyncio.Lock()
        self._closing: set[asyncio.Task[None]] = set()

    async def start(self) -> None:
        """Does nothing, since the first message starts the server."""

    async def send(self, message: Message, deliver: Deliver) -> None:
        try:
            try:
                await self._send(message, deliver)
            except TurnedAway as error:
                if message.method == CALL:
                    raise ServerError(f"{error}. The call was not run: make it again") from None
                if message.is_request:
                    await self._send(message, deliver)
        except ServerEnded as error:
            advice = ". The call may have run, and is not sent again" if message.method == CALL else ""
            raise ServerError(f"{error}{advice}") from None

    async def close(self) -> None:
        self._drop()
        await asyncio.gather(*self._closing)

    async def _send(self, message: Message, deliver: Deliver) -> None:
        if message.method is None:
            # An answer waits for nothing, and means nothing to a server that did not ask.
            return await self._server.send(message, deliver) if self._server else None
        async with self._opening:  # nothing may overtake the handshake
            if message.method == "initialize":
                self._handshake, self._is_open = {}, False
            if not (self._server and self._is_open and not self._server.is_lost):
                if not message.is_request and self._server and message.method not in _HANDSHAKE:
                    return None  # it is about a session that is gone
                await self._reopen()
            server = self._server
            assert server
            if message.method in _HANDSHAKE:
                return await self._shake_hands(server, message, deliver)
        return await server.send(message, deliver)

    async def _shake_hands(self, server: ServerConnection, message: Message, deliver: Deliver) -> None:
        async def keep(answer: Message) -> None:
            if answer.is_answer and "result" in answer.members:
                self._handshake[message.method] = message
            await deliver(answer)

        if not message.is_request:
            self._handshake[message.method] = message
        await server.send(message, keep)

    async def _reopen(self) -> None:
        self._drop()
        self._server = server = self._open(self._callbacks)
        await server.start()
        for message in self._handshake.values():
            answer = await ask(server, message, self._callbacks.deliver)
            if answer and "result" not in answer.members:
                raise ServerError("the server has forgotten the session, and refuses a new one")
        self._is_open = True

    def _drop(self) -> None:
        if self._server:
            task = asyncio.create_task(self._server.close())
            self._closing.add(task)
            task.add_done_callback(self._closing.discard)
        self._server, self._is_open = None, False
