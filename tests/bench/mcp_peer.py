"""An MCP server on HTTP that takes next to no time, so that the proxy's shows. It prints its URL."""

import json
import socket

from aiohttp import web

PROPERTIES = {
    "path": {"type": "string", "description": "The file, relative to the root of the workspace."},
    "limit": {"type": "integer", "minimum": 1, "description": "How many lines to take at most."},
    "mode": {"enum": ["read", "write", "append"], "description": "What to do with the file."},
}
SCHEMA = {"type": "object", "properties": PROPERTIES, "required": ["path"]}
RESULTS = {
    "initialize": {"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": {"name": "peer"}},
    "tools/list": {"tools": [{"name": f"tool_{number}", "inputSchema": SCHEMA} for number in range(10)]},
    "tools/call": {"content": [{"type": "text", "text": "a line of a file\n" * 20}]},
}


async def answer(request):
    """As the SDKs do: events in a session, and otherwise JSON, with a list that is stale at once."""
    message = json.loads(await request.read())
    if "id" not in message:
        return web.Response(status=202)
    is_new_era = "Mcp-Method" in request.headers
    result = {**RESULTS.get(message["method"], {}), **({"ttlMs": 0} if is_new_era else {})}
    body = json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result})
    if is_new_era:
        return web.Response(text=body, content_type="application/json")
    headers = {"Mcp-Session-Id": "one"}
    return web.Response(text=f"event: message\ndata: {body}\n\n", content_type="text/event-stream", headers=headers)


if __name__ == "__main__":
    listener, app = socket.create_server(("127.0.0.1", 0)), web.Application()
    app.router.add_post("/mcp", answer)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    web.run_app(app, sock=listener, print=None, access_log=None)
