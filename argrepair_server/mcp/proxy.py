"""Between one MCP client and its server, on any transports. What it need not change goes on as the bytes that came."""

import asyncio
import functools
from collections.abc import Awaitable, Callable

from ..rpc.messages import INTERNAL_ERROR
from ..system.log import log_bug, warn
from .asking import OwnRequests
from .calls import CallHandler, ProxySetup
from .catalogue import ToolCatalogue
from .message import CALL, CANCELLED, Message
from .server import Deliver, OpenConnection, ServerCallbacks, ServerEnded, ServerError

# Each only once, since a host may never read standard error.
_warn_once = functools.lru_cache(64)(warn)


class Proxy:
    def __init__(self, open: OpenConnection, setup: ProxySetup, deliver: Deliver) -> None:
        """`deliver` gets what the server sends that belongs to no open request."""
        self._deliver = deliver
        self.server = open(ServerCallbacks(self._unasked, lambda: self._catalogue.expire()))
        self._requests = OwnRequests(self.server, self._unasked)
        self._catalogue: ToolCatalogue = ToolCatalogue(self._requests, setup.naming)
        self._calls = CallHandler(self.server, self._catalogue, setup)
        self.open: dict[asyncio.Task[None], Message] = {}
        """The client's messages that are still being handled."""
        self._by_id: dict[str, asyncio.Task[None]] = {}

    def take(self, message: Message, deliver: Deliver) -> "asyncio.Task[None]":
        """Handles a message in a task of its own, which ends when `deliver` has had the answer."""
        if message.method == CANCELLED and (cancelled := self._by_id.get(message.key("params", "requestId"))):
            cancelled.cancel()
            if self.open[cancelled] in self._calls.held:
                return cancelled  # the server has not seen the call, and never will
        task, key = asyncio.create_task(self._handle(message, deliver)), message.key("id")
        self.open[task] = message
        if message.is_request:
            self._by_id[key] = task
        task.add_done_callback(functools.partial(self._forget, key))
        return task

    async def pass_on_calls(self) -> None:
        """Waits until no call is held back."""
        await self._calls.none_held.wait()

    async def close(self) -> None:
        self._catalogue.close()
        for task in self.open:
            task.cancel()
        await asyncio.gather(*self.open, return_exceptions=True)
        self._calls.notes.close()
        await self.server.close()

    def _forget(self, key: str, task: "asyncio.Task[None]") -> None:
        del self.open[task]
        if self._by_id.get(key) is task:
            del self._by_id[key]

    async def _handle(self, message: Message, deliver: Deliver) -> None:
        try:
            await self._route(message, functools.partial(self._pass_on, deliver))
            return
        except ServerEnded:
            return  # and the proxy ends with its server
        except ServerError as error:
            # A client finds out the server's era by a request that may well fail.
            if not error.answer and (message.method, error.status) != ("server/discover", 400):
                _warn_once(str(error))
            answer = error.answer_to(message)
        except Exception as error:
            log_bug(error)
            answer = message.error(INTERNAL_ERROR, "argrepair failed on this request. See its log.")
        if message.is_request:
            await deliver(answer)

    async def _route(self, message: Message, deliver: Deliver) -> None:
        calls, catalogue = self._calls, self._catalogue
        send: Callable[[Message, Deliver], Awaitable[None]] = self.server.send
        match message.method:
            case method if method == CALL:
                send = calls.handle
            case "initialize":
                deliver = _on_answer(calls.refused_tasks.learn_capabilities, _on_answer(catalogue.learn_name, deliver))
            case "server/discover":
                deliver = _on_answer(catalogue.learn_name, deliver)
            case "tools/list":
                deliver = _on_answer(functools.partial(catalogue.learn_page, catalogue.begin_page(message)), deliver)
            case "tasks/list":
                deliver = _on_answer(calls.refused_tasks.added_to, deliver)
            case "tasks/get" | "tasks/result" | "tasks/cancel":
                if answer := calls.refused_tasks.answer(message):
                    await deliver(answer)
                    return
                if calls.notes.awaits(message):
                    send = calls.notes.fetch
        await send(message, deliver)

    async def _pass_on(self, deliver: Deliver, message: Message) -> None:
        if message.method == "notifications/tools/list_changed":
            self._catalogue.expire()
        await deliver(message)

    async def _unasked(self, message: Message) -> None:
        if not self._requests.was_answered_by(message):
            await self._pass_on(self._deliver, message)


def _on_answer(look: Callable[[Message], Message | None], deliver: Deliver) -> Deliver:
    """Wraps `deliver` so that `look` sees the answer first, and may give another in its place."""
    return lambda message: deliver((message.is_answer and look(message)) or message)
