"""The clients of `--listen`. Each has a proxy of its own, and its own session with the server or its own process."""

import asyncio
import collections
import concurrent.futures
import functools
import secrets
import time
from collections.abc import Callable, Hashable
from typing import Any

from ...system.http.failure import Failure
from ..calls import ProxySetup
from ..message import Message
from ..proxy import Proxy
from ..server import OpenConnection
from .outlet import ResponseOutlet
from .reopening import ReopeningServer

MAX_PROCESSES = 64
MAX_SESSIONS = 1024
MAX_OPEN_REQUESTS = 1024
IDLE_SECONDS = 30 * 60
_SPARE_SECONDS = 60
"""At the limit, a session that has been idle this long makes room."""
_MAX_UNDELIVERED = 100
_MAX_THREADS, _THREADS_EACH = 256, 8


class ClientSession:
    def __init__(self, open: OpenConnection, setup: ProxySetup, credential: str | None, *, has_id: bool) -> None:
        self.id = secrets.token_hex(16) if has_id else None
        self.credential = credential
        self.proxy = Proxy(functools.partial(ReopeningServer, open), setup, self._unasked)
        self.outlets: dict[ResponseOutlet, Message | None] = {}
        """The open responses, each with its request. The one for a GET has none."""
        self._undelivered: collections.deque[Message] = collections.deque(maxlen=_MAX_UNDELIVERED if has_id else 0)
        self.last_used = time.monotonic()
        self.has_worked = False

    def idle_seconds(self) -> float:
        return -1 if self.outlets else time.monotonic() - self.last_used

    def open_outlet(self, request: Message | None) -> ResponseOutlet:
        outlet = ResponseOutlet()
        self.outlets[outlet] = request
        while self._undelivered:
            outlet.put(self._undelivered.popleft())
        return outlet

    def close_outlet(self, outlet: ResponseOutlet) -> None:
        outlet.end()
        del self.outlets[outlet]
        self.last_used = time.monotonic()
        self.has_worked = self.has_worked or bool(outlet.answer and "result" in outlet.answer.members)

    def take(self, message: Message, outlet: ResponseOutlet | None) -> "asyncio.Task[None]":
        async def deliver(message: Message) -> None:
            if not (outlet and outlet.put(message)):
                await self._unasked(message)

        self.last_used = time.monotonic()
        return self.proxy.take(message, deliver)

    async def _unasked(self, message: Message) -> None:
        """Sends a message on the GET stream, or else on any other. Without a session, it is for nobody."""
        if self.id and message.method:
            outlets = sorted(self.outlets, key=lambda outlet: self.outlets[outlet] is not None)
            if not any(outlet.put(message) for outlet in outlets):
                self._undelivered.append(message)


class SessionTable:
    def __init__(self, setup: ProxySetup) -> None:
        self._setup, self._limit = setup, MAX_SESSIONS if setup.is_remote else MAX_PROCESSES
        self.all: dict[Hashable, ClientSession] = {}
        """By id, or where there is none by what the client says of itself."""
        self._threads = concurrent.futures.ThreadPoolExecutor(_MAX_THREADS)
        self._closing: set[asyncio.Task[None]] = set()
        self._sweeper = asyncio.create_task(self._sweep())

    def add(self, open: OpenConnection, credential: str | None, identity: Hashable | None) -> ClientSession:
        """Opens a session, and ends an idle one if that makes room. Raises Failure."""
        if len(self.all) >= self._limit:
            spare = [one for one in self.all.values() if one.idle_seconds() >= (_SPARE_SECONDS if one.id else 0)]
            if not spare:
                raise Failure(503, f"there are already {self._limit:,} clients, which is the limit")
            self.end(max(spare, key=ClientSession.idle_seconds))
        turns, loop = asyncio.Semaphore(_THREADS_EACH), asyncio.get_running_loop()

        async def in_a_thread(work: Callable[[], Any]) -> Any:
            async with turns:
                return await loop.run_in_executor(self._threads, work)

        session = ClientSession(open, self._setup._replace(work=in_a_thread), credential, has_id=identity is None)
        self.all[session.id or identity] = session
        return session

    def end(self, session: ClientSession) -> None:
        for key in [key for key, one in self.all.items() if one is session]:
            del self.all[key]
            for outlet in session.outlets:
                outlet.end()
            task = asyncio.create_task(session.proxy.close())
            self._closing.add(task)
            task.add_done_callback(self._closing.discard)

    async def close(self) -> None:
        self._sweeper.cancel()
        for session in [*self.all.values()]:
            self.end(session)
        await asyncio.gather(*self._closing, return_exceptions=True)

    async def _sweep(self) -> None:
        """Ends idle sessions, since many clients leave without a word."""
        while True:
            await asyncio.sleep(IDLE_SECONDS / 30)
            for session in [one for one in self.all.values() if one.idle_seconds() > IDLE_SECONDS]:
                self.end(session)
