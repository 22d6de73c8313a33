"""A server that is our child process, on its standard input and output."""

import asyncio
import contextlib
import functools
import itertools
import os
import shutil
import subprocess
from collections.abc import Sequence
from signal import SIGTERM
from typing import NamedTuple

from ...rpc.messages import notification
from ..message import CANCELLED, LISTEN, SUBSCRIPTION_KEY, LineSplitter, Message
from ..server import Deliver, ServerCallbacks, ServerEnded, ServerError

_CHUNK = 1 << 16
_LAST_WORDS_SECONDS = 2.0
_TOKEN = ("params", "_meta", "progressToken")


class CannotStart(ServerError):
    pass


class _OpenRequest(NamedTuple):
    request: Message
    deliver: Deliver
    was_answered: "asyncio.Future[bool]"

    def end(self, was_answered: bool) -> None:
        if not self.was_answered.done():
            self.was_answered.set_result(was_answered)


class _Pipes(asyncio.subprocess.SubprocessStreamProtocol):
    """Notices the process's exit. asyncio's `wait` also waits for the pipes, which a grandchild may hold open."""

    def __init__(self) -> None:
        super().__init__(_CHUNK, asyncio.get_running_loop())
        self.has_exited = asyncio.Event()

    def process_exited(self) -> None:
        super().process_exited()
        self.has_exited.set()


class ChildServer:
    def __init__(self, command: Sequence[str], callbacks: ServerCallbacks) -> None:
        self._command, self._callbacks, self._pipes = command, callbacks, _Pipes()
        self._asked: dict[str, _OpenRequest] = {}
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
        """Returns its exit status, once all that it wrote has been delivered."""
        assert self._life
        return await asyncio.shield(self._life)

    async def send(self, message: Message, deliver: Deliver) -> None:
        if not message.is_request:
            return self.write(message)
        key, asked = message.key("id"), _OpenRequest(message, deliver, asyncio.get_running_loop().create_future())
        if earlier := self._asked.get(key):
            earlier.end(False)  # there is no telling their answers apart
        self._asked[key] = asked
        try:
            self.write(message)
            if self.is_lost or not await asked.was_answered:
                raise ServerEnded(f"the server ended before it answered {message.method}")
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
        lines, chunk = LineSplitter(), b"\n"
        try:
            while chunk:
                chunk, self._is_delivering = await self._pipes.stdout.read(_CHUNK), True
                for line in lines.feed(chunk):
                    await self._deliver(Message(line))
                self._is_delivering = False
        finally:
            self.is_lost = True
            self._callbacks.doubt()
            for asked in self._asked.values():
                asked.end(False)

    async def _deliver(self, message: Message) -> None:
        asked = self._asked.pop(message.key("id"), None) if message.is_answer else self._cause_of(message)
        await (asked.deliver if asked else self._callbacks.deliver)(message)
        if asked and message.is_answer:
            asked.end(True)

    def _cause_of(self, message: Message) -> _OpenRequest | None:
        """Finds the open request that a message belongs to, since an HTTP client looks for it on that stream."""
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


class SharedChildServer(ChildServer):
    """Serves many clients with one process, in the era without sessions.

    They may all choose the same ids and progress tokens, so each request goes under a number of ours.
    """

    _numbers = itertools.count(1)

    async def send(self, message: Message, deliver: Deliver) -> None:
        if message.id is None or message.method is None:
            return await super().send(message, deliver)
        number, id, token = next(self._numbers), message.id, message.raw(*_TOKEN)
        sent = message.changed(["id"], b"%d" % number)
        sent = sent.changed(_TOKEN, b"%d" % number) if token else sent

        async def restore(message: Message) -> None:
            places: dict[tuple[str, ...], bytes] = {
                (part, "_meta", SUBSCRIPTION_KEY): id for part in ("params", "result")
            }
            places |= {("id",): id} if message.is_answer else {("params", "requestId"): id}
            places |= {("params", "progressToken"): bytes(token)} if token else {}
            for where, original in places.items():
                if message.raw(*where):
                    message = message.changed(where, original)
            await deliver(message)

        try:
            await super().send(sent, restore)
        except asyncio.CancelledError:
            # Over HTTP, a client cancels by hanging up.
            self.write(Message.of(notification(CANCELLED, {"requestId": number})))
            raise
