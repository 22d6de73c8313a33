"""The two servers that the gateway is timed with: `python -m tests.bench.gateway_peers [UPSTREAM]`.

Without an argument it is an upstream that answers at once. With one, it is the least that a relay on aiohttp can be.
"""

import asyncio
import json
import socket
import sys
import time

import aiohttp
import uvloop
from aiohttp import web

from tests.support.raw_http import DONE, call, chunk, completion
from tests.support.upstream import Call, Chat, Messages, Reply, Responses, as_bytes

WORDS = [chunk({"content": f" word{number}"}) for number in range(50)]
END = chunk({}, "stop") + DONE
WHOLE = {
    "prose": completion({"content": "A sentence of plain prose. " * 20}),
    "call": completion(call("tool_0", {"path": "src/main.py", "limit": 20, "mode": "read"})),
}
TOKEN_SECONDS = 0.04

PACE_SECONDS = 0.0005


def tiny_events(kind, size):
    """A stream of `size` characters, four to an event. `kind` is an API and then "prose", "call", "text" or "loop"."""
    api, _, what = kind.partition("-")
    text = "<tool_call>\n" * (size // 12) if what == "loop" else "A few more words. " * (size // 18)
    as_text = f"<tool_call>{json.dumps({'name': 'tool_0', 'arguments': {'path': text}})}</tool_call>"
    part = {"call": Call("tool_0", json.dumps({"path": text})), "text": as_text}.get(what, text)
    server, reply = {"chat": Chat, "responses": Responses, "messages": Messages}[api](), Reply(part, size=4)
    return (as_bytes(event, "\n") for event in server.events({}, reply, server.whole({}, reply, 1)))


def upstream():
    """The query says what to answer."""

    async def handle(request):
        while await request.content.readany():
            pass
        kind = request.query_string
        if kind in WHOLE:
            return web.Response(body=WHOLE[kind], content_type="application/json")
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        if "size" in request.query:
            for number, event in enumerate(tiny_events(request.query["kind"], int(request.query["size"]))):
                await response.write(event)
                if "paced" in request.query:
                    time.sleep(PACE_SECONDS)  # so that each event is a read of its own, as a model's are
                elif number % 100 == 0:
                    await asyncio.sleep(0)
            await response.write_eof()
            return response
        await response.write(chunk({"role": "assistant", "content": ""}) + WORDS[0])
        # A model pauses after its first token. Without the pause, the rest would be timed with it.
        for word in WORDS[1:] if kind == "long" else WORDS[1:2]:
            await asyncio.sleep(TOKEN_SECONDS if kind == "long" else 0.003)
            await response.write(word)
        await response.write_eof(END)
        return response

    return handle


def relay(origin):
    session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), auto_decompress=False)

    async def handle(request):
        async with session.post(origin + request.path_qs, headers=request.headers, data=request.content) as answer:
            response = web.StreamResponse(status=answer.status, headers=answer.headers)
            await response.prepare(request)
            while data := await answer.content.readany():
                await response.write(data)
            await response.write_eof()
        return response

    return handle


async def main():
    runner = web.ServerRunner(web.Server(relay(sys.argv[1]) if sys.argv[1:] else upstream(), access_log=None))
    await runner.setup()
    listener = socket.create_server(("127.0.0.1", 0))
    await web.SockSite(runner, listener, backlog=1024).start()
    print(listener.getsockname()[1], flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    uvloop.run(main())
