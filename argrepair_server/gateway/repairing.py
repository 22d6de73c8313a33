"""One request with tools, from its first try upstream to the end of the agent's response."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from typing import TypeVar

import aiohttp
from aiohttp import web

from ..providers.streams.stream import Stream
from ..reply.events import MAX_CALLS, ReplyError
from ..reply.machine import Machine
from ..rpc.messages import encode
from ..syntax.values import Json, loads_exactly
from .exchange import Exchange, Step
from .upstream import ABOUT_THE_BODY, MAX_BODY, Failure, Upstream, end_to_end, read_all

T = TypeVar("T")
Note = Callable[[Step, Callable[[], bytes]], None]

KEEP_ALIVE_SECONDS = 5.0
_LARGE = 32 << 10


async def off_the_loop(size: int, work: Callable[[], T]) -> T:
    """Large jobs go to a thread, so that the other streams keep moving. For small ones that would cost more."""
    return await asyncio.to_thread(work) if size > _LARGE else work()


class Repairing:
    def __init__(self, request: web.BaseRequest, exchange: Exchange, upstream: Upstream, note: Note) -> None:
        self._request, self._exchange, self._upstream, self._note = request, exchange, upstream, note
        self._response: web.StreamResponse | None = None
        """From when a stream to the agent has begun."""
        self._stream: Stream = exchange.api.stream(exchange.asked)
        self._ticker: asyncio.Task[None] | None = None
        self._last_write = 0.0

    async def run(self, body: bytes) -> web.StreamResponse:
        """`body` is the agent's own bytes. Raises Failure, unless the response has begun."""
        headers = end_to_end(self._request.headers, "content-length")
        headers["Accept-Encoding"] = "identity"
        try:
            for _ in range(MAX_CALLS):
                async with self._upstream.send(self._request, headers, body, decodes=True) as answer:
                    result = await self._take(answer)
                if not isinstance(result, bytes):
                    return result
                # A key that marks repeats would get the first answer again.
                body, headers = result, end_to_end(headers, *ABOUT_THE_BODY, "idempotency-key")
            raise Failure(502, "the upstream keeps asking for the outputs of further calls")
        except (Failure, ReplyError) as error:
            failure = (
                error if isinstance(error, Failure) else Failure(502, f"the upstream's answer is malformed: {error}")
            )
            if self._response is None:
                raise failure from None
            if self._exchange.terms.observe:
                return broken_off(self._request, self._response)
            await self._write(self._stream.error(f"argrepair: {failure.message}."))
            return self._response
        finally:
            if self._ticker:
                self._ticker.cancel()

    async def _take(self, answer: aiohttp.ClientResponse) -> web.StreamResponse | bytes:
        """The agent's response, or the next request to send."""
        if answer.status == 200 and answer.content_type == "text/event-stream":
            return await self._take_stream(answer)
        data = await read_all(answer.content, _too_large())
        if answer.status == 400 and (mended := self._exchange.mend(data)):
            return mended
        observes = self._exchange.terms.observe
        if self._response:
            raise Failure(502, f"when asked again, the upstream answered with status {answer.status} and no stream")
        if answer.content_type == "text/html" and not observes and not 300 <= answer.status < 400:
            status = answer.status if answer.status >= 400 else 502
            raise Failure(status, f"the upstream answered with an HTML page and status {answer.status}")
        if answer.status == 200:
            try:
                data, again = await off_the_loop(len(data), lambda: self._repair_whole(data))
            except ReplyError:
                if not observes:
                    raise
            else:
                if again:
                    return again
        return web.Response(status=answer.status, body=data, headers=end_to_end(answer.headers, *ABOUT_THE_BODY))

    def _repair_whole(self, data: bytes) -> tuple[bytes, bytes | None]:
        try:
            reply = loads_exactly(data)
        except (ValueError, RecursionError):
            raise ReplyError("it is not JSON") from None
        if isinstance(reply, dict) and reply.get("error") and not (reply.get("choices") or reply.get("output")):
            return data, None
        step = self._exchange.conclude(reply)
        self._note(step, lambda: data)
        return encode(reply) if step.is_changed and not step.again else data, step.again

    async def _take_stream(self, answer: aiohttp.ClientResponse) -> web.StreamResponse | bytes:
        stream, observes, machine = self._stream, self._exchange.terms.observe, self._exchange.machine(streams=True)
        response = self._response or await self._begin(answer)
        stream.begin(machine)
        size = 0
        while (observes or not stream.is_over) and (data := await answer.content.readany()):
            size += len(data)
            if observes:
                await self._write(data)
                _watch(stream, data, size)
            elif size > 4 * MAX_BODY:
                raise _too_large(4 * MAX_BODY)
            else:
                await self._write(await off_the_loop(len(data), lambda data=data: stream.feed(data)))  # type: ignore[misc]
        if stream.has_failed:
            return response
        with contextlib.suppress(*([ReplyError, Failure] if observes else [])):
            rest, again = await off_the_loop(size, lambda: self._repair_rest(machine))
            if not observes:
                await self._write(rest)
                return again or response
        return response

    def _repair_rest(self, machine: Machine) -> tuple[bytes, bytes | None]:
        reply: dict[str, Json] | None = self._stream.reply()
        if reply is None:
            raise Failure(502, "the upstream's stream ended before its last event")
        as_sent = encode(reply)
        step = self._exchange.conclude(reply, machine)
        self._note(step, lambda: as_sent)
        return self._stream.rest(reply, is_changed=step.is_changed, is_last=not step.again), step.again

    async def _begin(self, answer: aiohttp.ClientResponse) -> web.StreamResponse:
        self._response = web.StreamResponse(headers=end_to_end(answer.headers, *ABOUT_THE_BODY))
        await self._response.prepare(self._request)
        self._last_write = time.monotonic()
        if not self._exchange.terms.observe:
            self._ticker = asyncio.create_task(self._keep_alive())
        return self._response

    async def _keep_alive(self) -> None:
        """Holding a call makes silence, which agents give up on."""
        with contextlib.suppress(AgentGone):
            while True:
                await asyncio.sleep(self._last_write + KEEP_ALIVE_SECONDS - time.monotonic())
                if time.monotonic() - self._last_write >= KEEP_ALIVE_SECONDS:
                    await self._write(self._stream.keep_alive())

    async def _write(self, data: bytes) -> None:
        if data and self._response:
            self._last_write = time.monotonic()
            await write(self._response, data)


class AgentGone(Exception):
    pass


async def write(response: web.StreamResponse, data: bytes) -> None:
    """It waits for a slow reader, so that the upstream is read no faster."""
    try:
        await response.write(data)
    except ConnectionError:
        raise AgentGone from None


def broken_off(request: web.BaseRequest, response: web.StreamResponse) -> web.StreamResponse:
    """Where the gateway only relays, a broken answer reaches the agent as one, and never as a normal end."""
    if request.transport:
        request.transport.close()
    return response


def _watch(stream: Stream, data: bytes, size: int) -> None:
    try:
        stream.feed(data)
    except ReplyError:
        stream.is_over = stream.has_failed = True
    if size > MAX_BODY:
        stream.is_over = stream.has_failed = True


def _too_large(limit: int = MAX_BODY) -> Failure:
    return Failure(502, f"the upstream's answer is over the limit of {limit >> 20} MiB")
