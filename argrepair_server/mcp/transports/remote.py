"""One session with a server that speaks Streamable HTTP, in either era."""

import asyncio
import contextlib
from collections.abc import Mapping

from aiohttp import ClientError, ClientResponse
from multidict import CIMultiDict

from ...system.http.failure import Failure, too_large
from ...system.http.limits import MAX_BODY, read_all
from ..message import CALL, CANCELLED, Message
from ..server import Deliver, ServerCallbacks, ServerEnded, ServerError, TurnedAway
from .endpoint import Endpoint, for_the_client, is_forgotten
from .events import EventStream, is_stream
from .headers import SESSION, VERSION, add_mirrors, wrapped

_ONLY_ASK = ("initialize", "server/discover", "ping", "tools/list", "prompts/list", "resources/list")
_RESUMPTIONS = 3
_END_OF_STREAM_SECONDS = 0.1
_GOODBYE_SECONDS = 2.0
_LONGEST_PAUSE_SECONDS = 30.0


class RemoteServer:
    def __init__(self, endpoint: Endpoint, passed: Mapping[str, str], callbacks: ServerCallbacks) -> None:
        """`passed` has the client's headers, for the requests that we make on its behalf."""
        self._endpoint, self._passed, self._callbacks = endpoint, passed, callbacks
        self._session: dict[str, str] = {}
        """The headers that `initialize` led to."""
        self._version: str | None = None
        """Of the latest request, in the era without sessions."""
        self._news: asyncio.Task[None] | None = None
        self.is_lost = False

    async def start(self) -> None:
        """Does nothing, since no connection is kept open for a session's requests."""

    async def send(self, message: Message, deliver: Deliver) -> None:
        if message.is_request:
            self._version = None if message.method == "initialize" else message.version
        elif message.method == CANCELLED and self._version:
            return  # the request's stream has been closed, which is how this era cancels
        headers, events, has_begun = self._headers(message), EventStream(), False
        if self._version:
            add_mirrors(headers, message, self._version)
        try:
            async with self._endpoint.send("POST", headers, message.line.rstrip()) as response:
                has_begun = True
                if await self._read(response, events, message, deliver):
                    return
            why = f"{self._endpoint.name} ended its stream before it answered {message.method}"
        except Failure as failure:
            self._callbacks.doubt()
            why = failure.message.replace("the upstream", "the server")
            if not failure.was_sent:
                raise ServerError(f"{why}. The call was not run" if message.method == CALL else why) from None
            if not has_begun and message.method in _ONLY_ASK:
                raise TurnedAway(why) from None  # as when a kept connection had just been closed
            if failure.status < 500:
                raise ServerEnded(why) from None
        if not await self._resume(events, message, deliver):
            self._callbacks.doubt()
            raise ServerEnded(why)

    async def close(self) -> None:
        if self._news:
            self._news.cancel()
        if SESSION in self._session and not self.is_lost:
            with contextlib.suppress(Failure, TimeoutError):
                async with asyncio.timeout(_GOODBYE_SECONDS), self._endpoint.send("DELETE", self._headers()):
                    pass

    def _headers(self, message: Message | None = None, events: EventStream | None = None) -> CIMultiDict[str]:
        headers = CIMultiDict(self._passed if message is None or message.headers is None else message.headers)
        headers.update(self._session)
        if events and events.last_id:
            headers["Last-Event-ID"] = events.last_id
        return headers

    async def _read(self, response: ClientResponse, events: EventStream, sent: Message, deliver: Deliver) -> bool:
        """Delivers the messages of a response, and says whether the exchange is complete."""
        if sent.method == "initialize" and response.ok and SESSION in response.headers:
            self._session[SESSION] = response.headers[SESSION]
        if not sent.is_request and response.status < 300:
            if sent.method == "notifications/initialized" and not self._news:
                self._news = asyncio.create_task(self._hear_news())
            return True
        if is_stream(response):
            return await self._read_stream(response, events, sent, deliver)
        answer = await self._body(response)
        if self.is_lost and response.status in (400, 404):
            raise TurnedAway(f"{self._endpoint.name} had forgotten the session, so a new one is opened")
        is_error = answer.string("error", "message") is not None and response.status not in (401, 403)
        if not (sent.is_request and (is_error or (response.status == 200 and answer.raw("result")))):
            raise self._endpoint.error(response)
        if response.status >= 400:
            answer.status, answer.headers = response.status, for_the_client(response)
        await self._answer(sent, answer, deliver)
        return True

    async def _body(self, response: ClientResponse) -> Message:
        if (body := await read_all(response.content)) is None:
            raise too_large(413, "a message from the server", MAX_BODY)
        message = Message.of(body)
        if SESSION in self._session and is_forgotten(response.status, message):
            self.is_lost = True
            self._callbacks.doubt()
        return message

    async def _answer(self, sent: Message, answer: Message, deliver: Deliver) -> None:
        if sent.method == "initialize" and (version := answer.string("result", "protocolVersion")):
            self._session[VERSION] = wrapped(version)
        # A request that is refused unread gets an error without its id.
        await deliver(answer if answer.id == sent.id else answer.changed(["id"], sent.id or b"null"))

    async def _read_stream(
        self, response: ClientResponse, events: EventStream, sent: Message, deliver: Deliver
    ) -> bool:
        async with contextlib.aclosing(events.read(response)) as messages:
            async for message in messages:
                if not message.is_answer:
                    await deliver(message)
                elif message.id in (sent.id, b"null") or message.key("id") == sent.key("id"):
                    await self._answer(sent, message, deliver)
                    break
            else:
                return False
        # The connection can be used again only if the stream has ended, as it should now.
        if not response.content.is_eof():
            with contextlib.suppress(TimeoutError, ClientError):
                await asyncio.wait_for(response.content.wait_eof(), _END_OF_STREAM_SECONDS)
        return True

    async def _resume(self, events: EventStream, sent: Message, deliver: Deliver) -> bool:
        """Asks for the rest of a stream, which is not to send the request again."""
        tries = 0
        while events.last_id and not sent.version and tries < _RESUMPTIONS:
            await asyncio.sleep(events.pause)
            last_id = events.last_id
            with contextlib.suppress(Failure):
                async with self._endpoint.send("GET", self._headers(sent, events)) as response:
                    if not is_stream(response):
                        await self._body(response)
                        return False
                    if await self._read_stream(response, events, sent, deliver):
                        return True
            tries = tries + 1 if events.last_id == last_id else 0
        return False

    async def _hear_news(self) -> None:
        """Reads the stream for what belongs to no request. A server need not have one."""
        events, has_worked, failures = EventStream(), False, 0
        while not self.is_lost:
            failures += 1
            with contextlib.suppress(Failure):
                async with self._endpoint.send("GET", self._headers(None, events)) as response:
                    if is_stream(response):
                        has_worked = True
                        async for message in events.read(response):
                            failures = 0
                            if not message.is_answer:
                                await self._callbacks.deliver(message)
                    elif has_worked:
                        await self._body(response)
                        events.last_id = None
                    elif response.status < 500:
                        return
            self._callbacks.doubt()
            await asyncio.sleep(max(events.pause, min(0.125 * 2 ** min(failures, 10), _LONGEST_PAUSE_SECONDS)))
