"""The one client that started the proxy, on standard input and output."""

import asyncio
import contextlib
import functools
import signal
import sys
import threading
from collections.abc import Awaitable, Callable, Sequence
from typing import cast

import msgspec

from ...rpc.messages import INVALID_REQUEST, PARSE_ERROR, early_id, error_response
from ...rpc.outbox import MAX_BACKLOG, Outbox, read
from ...rpc.stdio import INPUT
from ...system.log import log_bug
from ..calls import ProxySetup
from ..message import CALL, LISTEN, Message
from ..proxy import Proxy
from ..server import OpenConnection
from .child import ChildServer
from .lines import OVER_THE_LIMIT, LineSplitter, LongLine
from .reopening import ReopeningServer

_LAST_ANSWERS_SECONDS = 60.0
_LEAVING_SECONDS = 5.0
"""How long a server may go on once its input has ended and it has answered everything."""


async def serve_child(command: Sequence[str], setup: ProxySetup, outbox: Outbox) -> int:
    """Runs a proxy for as long as the server lives, and returns its exit status. Raises CannotStart."""

    async def serve() -> None:
        try:
            await host.read(proxy, child.room)
        finally:
            child.close_input()
        await _last_answers(proxy)
        await asyncio.sleep(_LEAVING_SECONDS)
        child.terminate()

    def pass_on(number: int) -> None:
        # A server may outlive Ctrl-C, as it could without us: in some hosts that only interrupts a turn.
        child.terminate() if number == signal.SIGTERM else child.signal(number)

    host = _StdioClient(outbox, lambda: child.terminate())
    proxy = Proxy(functools.partial(ChildServer, command), setup, host.deliver)
    child: ChildServer = cast(ChildServer, proxy.server)
    _prepare_loop(pass_on)
    await child.start()
    serving = asyncio.create_task(serve())
    status = await child.wait()
    serving.cancel()
    if proxy.open:
        await asyncio.wait(proxy.open, timeout=_LAST_ANSWERS_SECONDS)
    await proxy.close()
    return status


async def serve_remote(
    open: OpenConnection, setup: ProxySetup, outbox: Outbox, at_end: Callable[[], Awaitable[None]]
) -> int:
    """Runs a proxy for as long as the client lives, whatever becomes of the server."""
    status = 0

    async def serve() -> None:
        await host.read(proxy, None)
        await _last_answers(proxy)

    def stop(number: int) -> None:
        nonlocal status
        status = 128 + number
        serving.cancel()

    host = _StdioClient(outbox, lambda: stop(signal.SIGPIPE))
    proxy = Proxy(functools.partial(ReopeningServer, open), setup, host.deliver)
    serving = asyncio.create_task(serve())
    _prepare_loop(stop)
    await asyncio.wait([serving])
    await proxy.close()
    await at_end()
    return status


async def _last_answers(proxy: Proxy) -> None:
    if awaited := [task for task, message in proxy.open.items() if message.method != LISTEN]:
        await asyncio.wait(awaited, timeout=_LAST_ANSWERS_SECONDS)


def _prepare_loop(on_signal: Callable[[int], None]) -> None:
    loop = asyncio.get_running_loop()

    def handle(number: int, _frame: object) -> None:
        if loop.is_closed():
            sys.exit(128 + number)
        loop.call_soon_threadsafe(on_signal, number)

    # asyncio's own report would go to standard error, and may quote a call.
    loop.set_exception_handler(lambda _, context: log_bug(context.get("exception") or RuntimeError()))
    # The loop's own `add_signal_handler` does not exist on Windows.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle)


class _StdioClient:
    def __init__(self, outbox: Outbox, on_leaving: Callable[[], None]) -> None:
        self._outbox, self._on_leaving = outbox, on_leaving

    async def deliver(self, message: Message) -> None:
        self._outbox.send(message.line)
        if self._outbox.backlog > MAX_BACKLOG:
            await asyncio.to_thread(self._outbox.wait_for_room)
        if self._outbox.broken:
            self._on_leaving()

    async def read(self, proxy: Proxy, room: Callable[[], Awaitable[None]] | None) -> None:
        """Reads until the input has ended and every call has been passed on.

        `room` waits for a server on stdio, which gets any line. Without it, only single messages can be sent.
        """
        loop, lines, credit = asyncio.get_running_loop(), LineSplitter(), threading.Semaphore(16)
        chunks: asyncio.Queue[bytes] = asyncio.Queue()

        def pump() -> None:
            # An event loop cannot wait on a file, nor on Windows on a pipe.
            with contextlib.suppress(RuntimeError):  # the loop has closed
                while credit.acquire() and (chunk := read(INPUT)):
                    loop.call_soon_threadsafe(chunks.put_nowait, chunk)
                loop.call_soon_threadsafe(chunks.put_nowait, b"")

        threading.Thread(target=pump, daemon=True).start()
        while True:
            chunk = await chunks.get()
            for line in lines.feed(chunk):
                if isinstance(line, LongLine):
                    self._drop(line, proxy)
                    continue
                if not chunk:
                    await proxy.pass_on_calls()  # nothing may follow a line that has no end
                for message in _unbatched(line, always=room is None):
                    self._take(message, proxy, only_json=room is None)
                    await asyncio.sleep(0)  # so that it is on its way before the next can cancel it
                if room:
                    await room()
            if not chunk:
                return await proxy.pass_on_calls()
            credit.release()

    def _drop(self, line: LongLine, proxy: Proxy) -> None:
        """Gives an error to whoever waits because of a message that is too long."""
        message = line.envelope()
        error = message.error(INVALID_REQUEST, f"argrepair: the client's message is {OVER_THE_LIMIT}.")
        if message.is_answer:
            proxy.take(error, self.deliver)
        else:
            self._outbox.send(error.line)

    def _take(self, message: Message, proxy: Proxy, *, only_json: bool) -> None:
        if message.members and message.is_utf8:
            proxy.take(message, self.deliver)
        elif message.line.strip() and (only_json or message.method == CALL or CALL.encode() in message.line):
            # A more forgiving server might run it unchecked.
            refusal = error_response(early_id(message.line), PARSE_ERROR, "The message is not UTF-8 JSON.")
            self._outbox.send(refusal + b"\n")
        elif not only_json:
            proxy.take(message, self.deliver)


def _unbatched(line: bytes, *, always: bool) -> list[Message]:
    """Takes apart a batch that holds a call, so that the call is checked like any other."""
    if line.lstrip().startswith(b"["):
        with contextlib.suppress(msgspec.DecodeError, RecursionError):
            items = [Message(bytes(item) + b"\n") for item in msgspec.json.decode(line, type=list[msgspec.Raw])]
            if always or any(item.method == CALL for item in items):
                return items
    return [Message(line)]
