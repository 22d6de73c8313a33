"""A Streamable HTTP server in this process, with faults on demand. Its tool `echo` answers with the call's params."""

import contextlib
import http.server
import json
import threading
import uuid
from email.message import Message
from typing import NamedTuple

PROPERTIES = {"path": {"type": "string"}, "n": {"type": "integer", "x-mcp-header": "N"}}
PROPERTIES["place"] = {"type": "object", "properties": {"city": {"type": "string", "x-mcp-header": "City"}}}


class Seen(NamedTuple):
    verb: str
    path: str
    headers: Message
    body: dict


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def send(self, status, body=None, **headers):
        data = b"" if body is None else body if isinstance(body, bytes) else json.dumps(body, indent=1).encode()
        self.send_response(status)
        for name, text in {"Content_Type": "application/json", "Content_Length": len(data), **headers}.items():
            self.send_header(name.replace("_", "-"), text)
        self.end_headers()
        self.wfile.write(data)

    def stream(self, data):
        self.send(200, data, Content_Type="text/event-stream")

    def hang_up(self):
        self.close_connection = True

    def result(self, result, **headers):
        self.send(200, {"jsonrpc": "2.0", "id": self.body["id"], "result": result}, **headers)

    def handle_one(self):
        server, session = self.server, self.headers["Mcp-Session-Id"]
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        server.seen.append(Seen(self.command, self.path, self.headers, self.body))
        method = self.body.get("method", self.command)
        if faults := server.faults.get(method):
            faults.pop(0)(self)
        elif session and session not in server.sessions:
            self.send(*server.forgotten)
        elif method == "initialize":
            server.sessions.add(session := uuid.uuid4().hex)
            self.result({"protocolVersion": "2025-06-18", "serverInfo": {"name": "far"}}, Mcp_Session_Id=session)
        elif method == "tools/list":
            self.result({"tools": [{"name": "echo", "inputSchema": {"properties": server.properties}}], **server.page})
        elif method == "tools/call":
            self.result({"content": [{"type": "text", "text": json.dumps(self.body["params"])}]})
        elif "method" in self.body and "id" in self.body:
            self.result({})
        else:
            self.send({"POST": 202, "GET": 405, "DELETE": 200}[self.command])

    do_POST = do_GET = do_DELETE = handle_one


class ScriptedHttp(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/mcp"
        self.reset()

    def reset(self):
        self.seen, self.sessions, self.page, self.properties = [], set(), {}, PROPERTIES
        self.forgotten = (404,)
        self.faults = {}
        """By method, or by verb: functions of the Handler, each of which answers one request."""

    def handle_error(self, *_):
        """A proxy may hang up."""

    def got(self, method):
        return [seen for seen in self.seen if seen.body.get("method", seen.verb) == method]


@contextlib.contextmanager
def scripted_http():
    with ScriptedHttp() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
