"""A server that is our child process, on its standard input and output."""

import asyncio
import contextlib
import itertools
import shutil
import subprocess
import sys
from collections.abc import Sequence
from typing import NamedTuple

from ...rpc.messages import INTERNAL_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, notification
from ...system.log import warn
from ..message import CANCELLED, LISTEN, SUBSCRIPTION_KEY, Message
from ..server import Deliver, ServerCallbacks, ServerEnded, ServerError
from .lines import OVER_THE_LIMIT, LineSplitter, LongLine
from .process_group import ProcessGroup

_CHUNK = 1 << 16
_LAST_WORDS_SECONDS = 2.0
_CLOSING_SECONDS = 10.0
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
        self.is_over = asyncio.Event()
        """Set once it has exited, or is to be ended."""

    def process_exited(self) -> None:
        super().process_exited()
        self.has_exited.set()
        self.is_over.set()


class ChildServer:
    def __init__(self, command: Sequence[str], callbacks: ServerCallbacks) -> None:
        self._command, self._callbacks, self._pipes = command, callbacks, _Pipes()
        self._asked: dict[str, _OpenRequest] = {}
        self._group: ProcessGroup | None = None
        self._life: asyncio.Task[int] | None = None
        self._is_delivering = self._has_warned = self.is_lost = False

    async def start(self) -> None:
        # On Windows, only a search finds npx.cmd for npx.
        command = shutil.which(self._command[0]) or self._command[0], *self._command[1:]
        try:
            process, _ = await asyncio.get_running_loop().subprocess_exec(
                lambda: self._pipes,
                *command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None,
                start_new_session=True,
            )
        except OSError as error:
            raise CannotStart(f"{self._command[0]} cannot be started: {error.strerror}") from None
        self._group = ProcessGroup(process.get_pid())
        self._life = asyncio.create_task(self._live(process, self._group))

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
        if self._group and not self._pipes.has_exited.is_set():
            self._group.signal(number)

    def terminate(self) -> None:
        """Has the server ended, with all that it started. `wait` returns once it has."""
        self._pipes.is_over.set()

    async def close(self) -> None:
        if self._life:
            self.close_input()
            await asyncio.wait([self._life], timeout=_LAST_WORDS_SECONDS)
            self.terminate()
            await asyncio.wait([self._life], timeout=_CLOSING_SECONDS)

    async def _live(self, process: asyncio.SubprocessTransport, group: ProcessGroup) -> int:
        reading = asyncio.create_task(self._read())
        await self._pipes.is_over.wait()
        self.is_lost = True
        if self._pipes.has_exited.is_set():
            # That may have been only `npx`, with the server behind it still finishing.
            await asyncio.wait([reading], timeout=_LAST_WORDS_SECONDS)
        if sys.platform != "win32" or not self._pipes.has_exited.is_set():  # Windows soon gives the id to another
            await asyncio.to_thread(group.end)
        await self._pipes.has_exited.wait()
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
                    await (self._drop(line) if isinstance(line, LongLine) else self._deliver(Message(line)))
                self._is_delivering = False
        finally:
            self.is_lost = True
            self._callbacks.doubt()
            for asked in self._asked.values():
                asked.end(False)

    async def _drop(self, line: LongLine) -> None:
        """Gives an error to whoever waits because of a message that is too long."""
        message = line.envelope()
        if message.is_answer:
            text = f"argrepair: the server took the request, but its answer is {OVER_THE_LIMIT}."
            await self._deliver(message.error(INTERNAL_ERROR, text))
        elif message.is_request:
            self.write(message.error(INVALID_REQUEST, f"argrepair: the request is {OVER_THE_LIMIT}."))
        elif not self._has_warned:
            self._has_warned = True
            warn(f"a message from the server is {OVER_THE_LIMIT}, and was dropped")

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
        if message.method == "notifications/progress" and message.raw("params", "progressToken"):
            token = message.key("params", "progressToken")
            having = (asked for asked in self._asked.values() if asked.request.raw(*_TOKEN))
            return next((asked for asked in having if asked.request.key(*_TOKEN) == token), None)
        return self._guess_cause(message)

    def _guess_cause(self, message: Message) -> _OpenRequest | None:
        if message.is_request or message.method == "notifications/message":
            # These do not say which request they are for. If just one is open, it is likely that one.
            found = [asked for asked in self._asked.values() if asked.request.method != LISTEN]
            return found[0] if len(found) == 1 else None
        return None


class SharedChildServer(ChildServer):
    """Serves many clients with one process, in the era without sessions.

    They may all choose the same ids and progress tokens, so each request goes under a number of ours.
    """

    _numbers = itertools.count(1)

    async def _deliver(self, message: Message) -> None:
        if message.is_request:
            self.write(message.error(METHOD_NOT_FOUND, "argrepair: a client without a session takes no requests."))
        else:
            await super()._deliver(message)

    def _guess_cause(self, message: Message) -> None:
        """Never guesses: the message may be about another client's call, even one that is over."""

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
