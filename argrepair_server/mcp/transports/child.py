"""A server that is our child process, on its standard input and output."""

import asyncio
import contextlib
import functools
import os
import shutil
import subprocess
from collections.abc import Sequence
from signal import SIGTERM
from typing import NamedTuple

from ..message import CANCELLED, LISTEN, SUBSCRIPTION_KEY, Lines, Message
from ..server import Deliver, Ended, ServerError, Watcher

_CHUNK = 1 << 16
_LAST_WORDS_SECONDS = 2.0


class CannotStart(ServerError):
    pass


class _Asked(NamedTuple):
    request: Message
    deliver: Deliver
    was_answered: "asyncio.Future[bool]"

    def end(self, was_answered: bool) -> None:
        if not self.was_answered.done():
            self.was_answered.set_result(was_answered)


class _Pipes(asyncio.subprocess.SubprocessStreamProtocol):
    """asyncio's own `wait` also waits for the pipes, which a child of the server may hold open."""

    def __init__(self) -> None:
        super().__init__(_CHUNK, asyncio.get_running_loop())
        self.has_exited = asyncio.Event()

    def process_exited(self) -> None:
        super().process_exited()
        self.has_exited.set()


class Child:
    def __init__(self, command: Sequence[str], watcher: Watcher) -> None:
        self._command, self._watcher, self._pipes = command, watcher, _Pipes()
        self._asked: dict[str, _Asked] = {}
        self._process: asyncio.SubprocessTransport | None = None
        self._life: asyncio.Task[int] | None = None
        self._reads = 0
        self._is_delivering = self.is_lost = False

    async def start(self) -> None:
        # On Windows, only a search finds npx.cmd for npx.
        command = shutil.which(self._command[0]) or self._command[0], *self._command[1:]
        try:
            self._process, _ = await asyncio.get_running_loop().subprocess_exec(
                lambda: self._pipes, *command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=None
            )
        except OSError as error:
            raise CannotStart(f"{self._command[0]} cannot be started: {error.strerror}") from None
        self._life = asyncio.create_task(self._live(self._process))

    async def wait(self) -> int:
        """Its exit status, once all that it wrote has been delivered."""
        assert self._life
        return await asyncio.shield(self._life)

    async def send(self, message: Message, deliver: Deliver) -> None:
        if not message.is_request:
            return self.write(message)
        key, asked = message.key("id"), _Asked(message, deliver, asyncio.get_running_loop().create_future())
        if earlier := self._asked.get(key):
            earlier.end(False)  # there is no telling their answers apart
        self._asked[key] = asked
        try:
            self.write(message)
            if self.is_lost or not await asked.was_answered:
                raise Ended(f"the server ended before it answered {message.method}")
        finally:
            if self._asked.get(key) is asked:
                del self._asked[key]

    def write(self, message: Message) -> None:
        if self._pipes.stdin and not self._pipes.stdin.is_closing():
            self._pipes.stdin.write(message.line)

    async def room(self) -> None:
        assert self._pipes.stdin
        with contextlib.suppress(OSError):  # its exit is noticed elsewhere
            await self._pipes.stdin.drain()

    def close_input(self) -> None:
        if self._pipes.stdin:
            self._pipes.stdin.close()

    def signal(self, number: int) -> None:
        if self._process and not self._pipes.has_exited.is_set():
            with contextlib.suppress(ProcessLookupError):
                # `send_signal` may reap a server that has just ended, and asyncio then never learns its status.
                os.kill(self._process.get_pid(), number)

    async def close(self) -> None:
        if self._process and self._life:
            self.close_input()
            for end in (functools.partial(self.signal, SIGTERM), self._process.kill):
                if (await asyncio.wait([self._life], timeout=_LAST_WORDS_SECONDS))[1]:
                    with contextlib.suppress(ProcessLookupError):
                        end()
            await asyncio.wait([self._life], timeout=_LAST_WORDS_SECONDS)

    async def _live(self, process: asyncio.SubprocessTransport) -> int:
        reading = asyncio.create_task(self._read())
        await self._pipes.has_exited.wait()
        self.is_lost = True
        # What the server itself wrote must get through, however slowly the client reads.
        while (await asyncio.wait([reading], timeout=_LAST_WORDS_SECONDS))[1] and self._is_delivering:
            pass
        reading.cancel()
        process.close()
        status = process.get_returncode() or 0
        return status if status >= 0 else 128 - status

    async def _read(self) -> None:
        assert self._pipes.stdout
        lines, chunk = Lines(), b"\n"
        try:
            while chunk:
                chunk, self._is_delivering = await self._pipes.stdout.read(_CHUNK), True
                for line in lines.feed(chunk):
                    await self._deliver(Message(line))
                self._is_delivering = False
        finally:
            self.is_lost = True
            self._watcher.doubt()
            for asked in self._asked.values():
                asked.end(False)

    async def _deliver(self, message: Message) -> None:
        asked = self._asked.pop(message.key("id"), None) if message.is_answer else self._cause_of(message)
        await (asked.deliver if asked else self._watcher.deliver)(message)
        if asked and message.is_answer:
            asked.end(True)

    def _cause_of(self, message: Message) -> _Asked | None:
        """Over HTTP each request has a stream, which is where the client looks for what belongs to it."""
        if message.raw("params", "_meta", SUBSCRIPTION_KEY):
            return self._asked.get(message.key("params", "_meta", SUBSCRIPTION_KEY))
        if message.method == CANCELLED:
            asked = self._asked.get(message.key("params", "requestId"))
            return asked if asked and asked.request.method == LISTEN else None
        if message.method == "notifications/progress":
            token = message.key("params", "progressToken")
            return next(
                (a for a in self._asked.values() if a.request.key("params", "_meta", "progressToken") == token), None
            )
        if message.is_request or message.method == "notifications/message":
            # These do not say which request they are for, so that is known only if there is just one.
            found = [asked for asked in self._asked.values() if asked.request.method != LISTEN]
            return found[0] if len(found) == 1 else None
        return None
