"""One request with tools, from its first try upstream to the end of the agent's response."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator

import aiohttp
from aiohttp import web

from ..core.reply.events import MAX_CALLS, ReplyError
from ..core.reply.machine import Machine
from ..core.syntax.values import loads_exactly
from ..rpc.messages import encode
from ..system.http.failure import Failure, too_large
from ..system.http.limits import MAX_BODY, MAX_STREAM, off_the_loop, read_all
from ..system.http.upstream import ABOUT_THE_BODY, Upstream, end_to_end
from ..system.log import log_bug
from .exchange import Exchange, Step
from .outbound import AgentGone, Outbound

Note = Callable[[Step, bytes], None]
"""Told what came of a reply, with its JSON as the upstream sent it."""

_MAX_QUOTED = 1000
_LAST_BYTES_SECONDS = 0.05


class Repairing:
    def __init__(self, outbound: Outbound, exchange: Exchange, upstream: Upstream, note: Note, quick: int) -> None:
        """A reply of more than `quick` bytes is judged in a thread, since its tools' schemas may make that slow."""
        self._quick = quick
        self._outbound, self._exchange, self._upstream, self._note = outbound, exchange, upstream, note
        self._observes = exchange.terms.observe
        self._stream = exchange.api.stream(exchange.asked)

    async def run(self, body: bytes) -> web.StreamResponse:
        """`body` is the agent's own bytes. Raises Failure or AgentGone."""
        request = self._outbound.request
        target = request.rel_url.raw_path_qs
        headers = end_to_end(request.headers, "content-length")
        headers["Accept-Encoding"] = "identity"
        for _ in range(MAX_CALLS):
            try:
                async with self._upstream.send(request.method, target, headers, body, decodes=True) as answer:
                    result = await self._take(answer)
            except ReplyError as error:
                raise Failure(502, f"the upstream's answer is malformed: {error}") from None
            if not isinstance(result, bytes):
                return result
            # A key that marks repeats would get the first answer again.
            body, headers = result, end_to_end(headers, *ABOUT_THE_BODY, "idempotency-key")
        raise Failure(502, "the upstream keeps asking for the outputs of further calls")

    async def _take(self, answer: aiohttp.ClientResponse) -> web.StreamResponse | bytes:
        """The agent's response, or the next request to send."""
        if not self._is_stream(answer):
            return await self._take_whole(answer)
        if not self._outbound.has_begun:
            headers = end_to_end(answer.headers, *ABOUT_THE_BODY)
            await self._outbound.begin(200, headers, None if self._observes else self._stream)
        machine = self._exchange.machine(streams=True)
        self._stream.begin(machine)
        return await (self._watch_stream if self._observes else self._repair_stream)(answer, machine)

    def _is_stream(self, answer: aiohttp.ClientResponse) -> bool:
        if answer.status != 200 or answer.content_type in ("application/json", "text/html"):
            return False
        # Not every server labels its stream.
        return answer.content_type == "text/event-stream" or self._exchange.asked.raw("stream") == b"true"

    async def _take_whole(self, answer: aiohttp.ClientResponse) -> web.StreamResponse | bytes:
        data, status = await read_all(answer.content), answer.status
        if data is None:
            raise too_large(502, "the upstream's answer", MAX_BODY)
        if status == 400 and (mended := await asyncio.to_thread(self._exchange.mend, data)):
            return mended
        is_html = answer.content_type == "text/html"
        if self._outbound.has_begun:
            quoted = "" if is_html else data[:_MAX_QUOTED].decode(errors="replace")
            raise Failure(502, f"when asked again, the upstream answered with status {status} and no stream", quoted)
        if is_html and not self._observes and not 300 <= status < 400:
            raise Failure(status if status >= 400 else 502, f"the upstream answered with HTML and status {status}")
        if status == 200:
            with _harmless() if self._observes else contextlib.nullcontext():
                is_quick = len(data) <= self._quick
                step, repaired = (
                    self._repair_whole(data) if is_quick else await asyncio.to_thread(self._repair_whole, data)
                )
                self._note_soon(step, data)
                if step.again:
                    return step.again
                data = repaired
        return web.Response(status=status, body=data, headers=end_to_end(answer.headers, *ABOUT_THE_BODY))

    def _repair_whole(self, data: bytes) -> tuple[Step, bytes]:
        try:
            reply = loads_exactly(data)
        except (ValueError, RecursionError):
            raise ReplyError("it is not JSON") from None
        if isinstance(reply, dict) and reply.get("error") and not (reply.get("choices") or reply.get("output")):
            return Step([], is_changed=False), data
        step = self._exchange.conclude(reply)
        return step, encode(reply) if step.is_changed and not step.again else data

    async def _repair_stream(self, answer: aiohttp.ClientResponse, machine: Machine) -> web.StreamResponse | bytes:
        stream, size, rest = self._stream, 0, b""
        while not stream.is_over and (data := await answer.content.readany()):
            if (size := size + len(data)) > MAX_STREAM:
                raise too_large(502, "the upstream's stream", MAX_STREAM)
            await self._outbound.write(await off_the_loop(len(data), stream.feed, data))
        if not stream.has_failed:
            step, as_sent, rest = await asyncio.to_thread(self._conclude, machine)
            self._note_soon(step, as_sent)
            if step.again:
                await self._outbound.write(rest)
                await _keep_connection(answer)
                return step.again
        response = await self._outbound.end(rest)
        await _keep_connection(answer)
        return response

    async def _watch_stream(self, answer: aiohttp.ClientResponse, machine: Machine) -> web.StreamResponse:
        stream, size = self._stream, 0
        with _harmless():
            while not stream.is_over and size <= MAX_STREAM and (data := await answer.content.readany()):
                size += len(data)
                await self._outbound.write(data)
                await off_the_loop(len(data), stream.feed, data)
            if not stream.has_failed:
                step, as_sent, _ = await asyncio.to_thread(self._conclude, machine)
                self._note_soon(step, as_sent)
        return await self._outbound.relay(answer.content)

    def _conclude(self, machine: Machine) -> tuple[Step, bytes, bytes]:
        """What came of the attempt, the JSON of its reply before any repair, and the rest of its stream."""
        reply = self._stream.reply()
        if reply is None:
            raise Failure(502, "the upstream's stream ended before its last event")
        as_sent = encode(reply)
        step = self._exchange.conclude(reply, machine)
        return step, as_sent, self._stream.rest(reply, is_changed=step.is_changed, is_last=not step.again)

    def _note_soon(self, step: Step, as_sent: bytes) -> None:
        """After the agent has its answer, and even if it then leaves at once."""
        if step.verdicts:
            asyncio.get_running_loop().call_soon(self._note, step, as_sent)


@contextlib.contextmanager
def _harmless() -> Iterator[None]:
    """What goes wrong in observing a reply must not reach the agent."""
    try:
        yield
    except (AgentGone, TimeoutError, aiohttp.ClientError):
        raise  # it would have gone wrong without us
    except (ReplyError, Failure):
        pass
    except Exception as error:
        log_bug(error)


async def _keep_connection(answer: aiohttp.ClientResponse) -> None:
    """The end of a body comes just after its last event. Unless it is read, the next request must connect anew."""
    if not answer.content.is_eof():
        with contextlib.suppress(TimeoutError, aiohttp.ClientError):
            async with asyncio.timeout(_LAST_BYTES_SECONDS):
                await answer.content.readany()
