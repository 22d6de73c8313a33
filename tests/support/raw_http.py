"""Both ends of a gateway at the level of bytes, so that either can misbehave. Neither shares code with it."""

import contextlib
import http.client
import json
import queue
import socket
import threading
from typing import NamedTuple

from .client import TIMEOUT

SCHEMA = {
    "type": "object",
    "properties": {"path": {"type": "string"}, "n": {"type": "integer"}},
    "required": ["path"],
}
CHAT, RESPONSES, MESSAGES = PATHS = ("/v1/chat/completions", "/v1/responses", "/v1/messages")
DONE = b"data: [DONE]\n\n"


def asking(path=CHAT, names=("read", "write"), **more):
    """The body of a request with tools."""
    tools = {
        CHAT: [{"type": "function", "function": {"name": name, "parameters": SCHEMA}} for name in names],
        RESPONSES: [{"type": "function", "name": name, "parameters": SCHEMA} for name in names],
        MESSAGES: [{"name": name, "input_schema": SCHEMA} for name in names],
    }[path]
    history = {"input" if path == RESPONSES else "messages": [{"role": "user", "content": "Go."}]}
    return json.dumps({"model": "m", "tools": tools, **history, **more}).encode()


def call(name, arguments):
    """The message or the delta of a chat completion that makes one call."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"tool_calls": [{"index": 0, "id": "c", "type": "function", "function": {"name": name, "arguments": text}}]}


def completion(message, **more):
    reason = "tool_calls" if "tool_calls" in message else "stop"
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}
    return json.dumps({"id": "r", "object": "chat.completion", "choices": [choice], **more}).encode()


def chunk(delta, reason=None):
    choice = {"index": 0, "delta": delta, "finish_reason": reason}
    return b"data: %b\n\n" % json.dumps({"id": "r", "object": "chat.completion.chunk", "choices": [choice]}).encode()


def streamed(message):
    return chunk(message) + chunk({}, "tool_calls" if "tool_calls" in message else "stop") + DONE


def closed_port():
    """A loopback port that was just opened and closed, so nothing listens on it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Received(NamedTuple):
    line: str
    headers: http.client.HTTPMessage
    body: bytes
    connection: socket.socket

    def head(self, status, *headers):
        self.connection.sendall("\r\n".join([f"HTTP/1.1 {status} -", *headers, "", ""]).encode())

    def answer(self, body, *headers, status=200, kind="application/json"):
        self.head(status, f"Content-Type: {kind}", f"Content-Length: {len(body)}", *headers)
        self.connection.sendall(body)

    def stream(self, first=b"", kind="text/event-stream"):
        self.head(200, f"Content-Type: {kind}", "Transfer-Encoding: chunked")
        self.send(first)
        return self

    def send(self, data):
        if data:
            self.connection.sendall(b"%x\r\n%b\r\n" % (len(data), data))

    def end(self, last=b""):
        self.send(last)
        self.connection.sendall(b"0\r\n\r\n")

    def cut(self):
        self.connection.shutdown(socket.SHUT_RDWR)


class RawUpstream:
    """It only reads requests. The test takes each, and writes the answer."""

    def __init__(self, tls=None):
        self._listener, self._tls = socket.create_server(("127.0.0.1", 0)), tls
        self.port = self._listener.getsockname()[1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}/v1"
        self.waiting = queue.Queue()
        self.closed = []
        """The connections that the other end has left."""
        threading.Thread(target=self._accept, daemon=True).start()

    def take(self):
        return self.waiting.get(timeout=TIMEOUT)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                connection = self._listener.accept()[0]
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self.read, args=(connection, self._tls), daemon=True).start()

    def read(self, connection, tls=None):
        with contextlib.suppress(OSError):
            connection = tls.wrap_socket(connection, server_side=True) if tls else connection
            with connection.makefile("rb") as file:
                while line := file.readline().decode().strip():
                    headers = http.client.parse_headers(file)
                    self.waiting.put(Received(line, headers, _body(file, headers), connection))
                    if line.startswith("CONNECT"):
                        return  # the test takes over
        self.closed.append(connection)
        connection.close()


def _body(file, headers):
    if headers["Transfer-Encoding"] != "chunked":
        return file.read(int(headers["Content-Length"] or 0))
    pieces = []
    while size := int(file.readline(), 16):
        pieces.append(file.read(size + 2)[:-2])
    file.readline()
    return b"".join(pieces)


def send(gateway, path, body=None, headers=None, method="POST"):
    """Returns the connection, without waiting for the answer."""
    connection = http.client.HTTPConnection("127.0.0.1", gateway.port, timeout=TIMEOUT)
    connection.request(method, path, body, headers or {})
    return connection


def answer_of(connection):
    """The status and the body."""
    with contextlib.closing(connection):
        response = connection.getresponse()
        return response.status, response.read()


def read_until(response, wanted):
    data = b""
    while wanted not in data:
        more = response.read1()
        assert more, f"it ended with {data!r}"
        data += more
    return data
