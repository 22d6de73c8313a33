"""One request with tools, from its first try upstream to the end of the agent's response."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

import aiohttp
from aiohttp import web

from ..core.providers.stream import Object, Piece, Reader, ReaderState
from ..core.reply.events import MAX_CALLS, ReplyError
from ..core.reply.gate import Gate
from ..core.reply.offer import Offer
from ..core.syntax.values import loads_exactly
from ..rpc.messages import encode
from ..system.http.failure import Failure, too_large
from ..system.http.limits import MAX_BODY, off_the_loop, read_all
from ..system.http.upstream import ABOUT_THE_BODY, Upstream, end_to_end
from ..system.log import log_bug
from .exchange import Exchange, Step
from .outbound import AgentGone, Outbound

_MAX_QUOTED = 1000
_LAST_BYTES_SECONDS = 0.05


class Job(NamedTuple):
    outbound: Outbound
    exchange: Exchange
    note: Callable[[Step], None]
    """Told what came of each reply."""
    quick_bytes: int
    """A larger reply is judged in a thread, since its tools' schemas may make that slow."""


async def serve_with_repairs(job: Job, upstream: Upstream, body: bytes) -> web.StreamResponse:
    """Send the agent's `body` upstream, try again as needed, and answer the agent. Raises Failure or AgentGone."""
    request = job.outbound.request
    target = request.rel_url.raw_path_qs
    headers = end_to_end(request.headers, "content-length")
    headers["Accept-Encoding"] = "identity"
    if job.exchange.noted:
        body, headers = encode(job.exchange.noted.members()), end_to_end(headers, *ABOUT_THE_BODY)
    for _ in range(MAX_CALLS):
        try:
            async with upstream.send(request.method, target, headers, body, decodes=True) as answer:
                result = await _take(job, answer)
        except (ReplyError, RecursionError, Failure) as error:
            if (response := await _fall_back(job)) is not None:
                return response
            if isinstance(error, Failure):
                raise
            why = "it is nested too deeply" if isinstance(error, RecursionError) else error
            raise Failure(502, f"the upstream's answer is malformed: {why}") from None
        if not isinstance(result, bytes):
            return result
        # A key that marks repeats would get the first answer again.
        body, headers = result, end_to_end(headers, *ABOUT_THE_BODY, "idempotency-key")
    raise Failure(502, "the upstream keeps asking for the outputs of further calls")


async def _take(job: Job, answer: aiohttp.ClientResponse) -> web.StreamResponse | bytes:
    """The agent's response, or the next request to send."""
    if not _is_stream(job, answer):
        return await _take_whole(job, answer)
    api, context, outbound = job.exchange.api, job.exchange.context, job.outbound
    reader, headers = api.reader(job.exchange.request), end_to_end(answer.headers, *ABOUT_THE_BODY)
    if context.observe:
        await outbound.begin(200, headers)
        return await _watch_stream(job, answer, reader)
    if outbound.writer:
        # Nothing of a further try goes out before its verdicts, since the agent may be given none of it.
        await _read_stream(job, answer, reader, lambda _: b"")
    else:
        writer = api.writer(reader, Gate(Offer(context.toolbox)) if context.reads_text else None)
        await outbound.begin(200, headers, writer)
        await _read_stream(job, answer, reader, writer.relay)
    if reader.state is ReaderState.FAILED:
        if again := await _retry_unread_call(job, encode(reader.error)):
            return again
        response = await _fall_back(job)
        return await outbound.fail(reader.error) if response is None else response
    step, rest = await asyncio.to_thread(_conclude, job, reader)
    _note_soon(job, step)
    if step.failure:
        raise step.failure
    result = step.again or await outbound.end(rest)
    await _keep_connection(answer)
    return result


async def _fall_back(job: Job) -> web.StreamResponse | None:
    """Answer the agent from the earlier tries, if one of them will do, since a further one has failed."""
    reply = await asyncio.to_thread(job.exchange.fall_back) if job.exchange.attempt else None
    if reply is None:
        return None
    _note_soon(job, Step([], job.exchange.attempt, reply=reply, failure=Failure(502, "asking again failed")))
    if writer := job.outbound.writer:
        return await job.outbound.end(writer.finish(reply))
    return web.Response(body=encode(reply), content_type="application/json")


def _is_stream(job: Job, answer: aiohttp.ClientResponse) -> bool:
    if answer.status != 200 or answer.content_type == "text/html":
        return False
    if answer.content_type == "application/json":
        return job.exchange.api.streams_plain_json(job.exchange.request)
    # Not every server labels its stream.
    return answer.content_type == "text/event-stream" or job.exchange.api.is_streamed(job.exchange.request)


async def _take_whole(job: Job, answer: aiohttp.ClientResponse) -> web.StreamResponse | bytes:
    data, status = await read_all(answer.content), answer.status
    if data is None:
        raise too_large(502, "the upstream's answer", MAX_BODY)
    if status == 400 and (mended := await asyncio.to_thread(job.exchange.mend, data)):
        return mended
    if status == 500 and (again := await _retry_unread_call(job, data)):
        return again
    is_html = answer.content_type == "text/html"
    error = None if is_html or not job.exchange.attempt else _error_in(job, data)
    if (error or status != 200) and (response := await _fall_back(job)) is not None:
        return response
    if job.outbound.has_begun and error:
        return await job.outbound.fail(_with_its_head(error, answer))
    if job.outbound.has_begun:
        quoted = "" if is_html else data[:_MAX_QUOTED].decode(errors="replace")
        raise Failure(502, f"when asked again, the upstream answered with status {status} and no stream", quoted)
    if is_html and not job.exchange.context.observe and not 300 <= status < 400:
        raise Failure(status if status >= 400 else 502, f"the upstream answered with HTML and status {status}")
    if status == 200:
        with _harmless() if job.exchange.context.observe else contextlib.nullcontext():
            is_quick = len(data) <= job.quick_bytes
            step, repaired = _repair_whole(job, data) if is_quick else await asyncio.to_thread(_repair_whole, job, data)
            _note_soon(job, step)
            if step.failure:
                raise step.failure
            if step.again:
                return step.again
            data = repaired
    return web.Response(status=status, body=data, headers=end_to_end(answer.headers, *ABOUT_THE_BODY))


async def _retry_unread_call(job: Job, error: bytes) -> bytes | None:
    """Give the next request, if the upstream's `error` is about a call that it could not parse."""
    with contextlib.suppress(ValueError, RecursionError):
        if step := await asyncio.to_thread(lambda: job.exchange.retry_unread_call(loads_exactly(error))):
            _note_soon(job, step)
            return step.again
    return None


def _error_in(job: Job, data: bytes) -> Object | None:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(body := loads_exactly(data), dict) and job.exchange.api.is_error(body):
            return body
    return None


def _with_its_head(body: Object, answer: aiohttp.ClientResponse) -> Object:
    """Put an error's status and Retry-After in its message, since the agent's stream has its head already."""
    wait = answer.headers.get("Retry-After", "")
    head = f" (status {answer.status}{f'; try again in {wait}s' if wait.isdecimal() else ''})"
    error = body["error"]
    if isinstance(error, dict) and isinstance(error.get("message"), str):
        return {**body, "error": {**error, "message": error["message"] + head}}
    return {**body, "error": error + head} if isinstance(error, str) else body


def _repair_whole(job: Job, data: bytes) -> tuple[Step, bytes]:
    try:
        reply = loads_exactly(data)
    except (ValueError, RecursionError):
        raise ReplyError("it is not JSON") from None
    if isinstance(reply, dict) and job.exchange.api.is_error(reply):
        return Step([]), data
    step = job.exchange.conclude(reply)
    return step, encode(step.reply) if step.is_changed else data


async def _read_stream(
    job: Job, answer: aiohttp.ClientResponse, reader: Reader, relay: Callable[[list[Piece]], bytes]
) -> None:
    """Read one try to its last event, and send the agent what `relay` gives for each read."""
    while reader.state is ReaderState.OPEN:
        data = await answer.content.readany()
        await job.outbound.write(await off_the_loop(len(data), lambda data: relay(reader.feed(data)), data))
        if not data:
            return


async def _watch_stream(job: Job, answer: aiohttp.ClientResponse, reader: Reader) -> web.StreamResponse:
    with _harmless():
        while reader.state is ReaderState.OPEN and (data := await answer.content.readany()):
            await job.outbound.write(data)
            await off_the_loop(len(data), reader.feed, data)
        reader.feed(b"")
        if reader.state is not ReaderState.FAILED:
            step, _ = await asyncio.to_thread(_conclude, job, reader)
            _note_soon(job, step)
    return await job.outbound.relay(answer.content)


def _conclude(job: Job, reader: Reader) -> tuple[Step, bytes]:
    """Judge a streamed try. Give what came of it and, if it is the last, the rest of the agent's stream."""
    reply, writer = reader.reply(), job.outbound.writer
    if reply is None:
        raise Failure(502, "the upstream's stream ended before its last event")
    step = job.exchange.conclude(reply)
    return step, writer.finish(step.reply) if writer and step.reply is not None else b""


def _note_soon(job: Job, step: Step) -> None:
    """Report the step after the agent has its answer, and even if it then leaves at once."""
    if step.verdicts or step.attempt or step.again:
        asyncio.get_running_loop().call_soon(job.note, step)


@contextlib.contextmanager
def _harmless() -> Iterator[None]:
    """Keep what goes wrong in observing a reply from the agent."""
    try:
        yield
    except (AgentGone, TimeoutError, aiohttp.ClientError):
        raise  # it would have gone wrong without us
    except (ReplyError, Failure):
        pass
    except Exception as error:
        log_bug(error)


async def _keep_connection(answer: aiohttp.ClientResponse) -> None:
    """Read the end of the body, which comes just after the last event, so that the connection can be used again."""
    if not answer.content.is_eof():
        with contextlib.suppress(TimeoutError, aiohttp.ClientError):
            async with asyncio.timeout(_LAST_BYTES_SECONDS):
                await answer.content.readany()
