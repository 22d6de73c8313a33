"""An MCP server that does what real ones only may: pages, changes, questions, odd bytes. It echoes each call's line."""

import json
import os
import sys

options = json.loads(sys.argv[1])
schema = {"type": "object", "properties": {"path": {"type": "string"}, "n": {"type": "integer"}}, "required": ["path"]}
tools = [
    {"name": name, "inputSchema": {**schema, "additionalProperties": False}} for name in ("first", "second", "third")
]
tools.append({"name": "odd", "inputSchema": {"properties": {"a": {"$ref": "other.json"}}}})
tools = options.get("tools", tools)
listings, methods, held = [], [], {}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def list_tools(id, params):
    listings.append(params)
    if options.get("asks") and len(listings) == 1:
        send(id="q", method="roots/list")
        assert json.loads(sys.stdin.readline())["id"] == "q"
    start, more = {None: (0, {"nextCursor": ""}), "": (2, {})}[params.get("cursor")]
    send(id=id, result={"tools": tools[start : start + 2], **more, **options.get("page", {})})


for line in iter(sys.stdin.readline, ""):
    message = json.loads(line)
    id, method, params = message.get("id"), message.get("method"), message.get("params", {})
    methods.append(method)
    version = params.get("_meta", {}).get("io.modelcontextprotocol/protocolVersion")
    if version and version not in options.get("versions", [version]):
        send(id=id, error={"code": -32022, "message": "not that version", "data": {"supported": options["versions"]}})
    elif method in options.get("answers", ()):
        send(id=id, **options["answers"][method])
    elif method in options.get("refuses", ()):
        send(id=id, error={"code": -32601, "message": "not here"})
    elif method == "tools/list" and len(listings) >= options.get("answered_pages", 1000):
        held[id] = "list"
    elif method == "tools/list":
        list_tools(id, params)
    elif method == "tools/call" and params["name"] == "third":
        send(id=id, result={"resultType": "input_required", "requestState": "s"})
    elif method == "tools/call" and params.get("arguments") == {"path": "exit"}:
        sys.exit(1)
    elif method == "tools/call":
        send(id=id, result={"content": [{"type": "text", "text": line}], "structuredContent": {"id": 2**70}})
    elif method == "test/change":
        tools[0]["inputSchema"] = {"properties": {"path": {"type": "string"}, "n": {"type": "string"}}}
        if params["announce"]:
            send(method="notifications/tools/list_changed")
        send(id=id, result={})
    elif method == "test/pid":
        send(id=id, result={"pid": os.getpid(), "methods": methods, "held": sorted(held.values())})
    elif method == "test/hold":
        held[id], token = params["name"], params["_meta"]["progressToken"]
        send(method="notifications/progress", params={"progressToken": token, "message": params["name"]})
    elif method == "notifications/cancelled":
        held.pop(params["requestId"], None)
    elif method == "test/release":
        for held_id, name in [*held.items(), (id, None)]:
            send(id=held_id, result={"name": name})
    elif method == "test/large":
        members = {"jsonrpc": "2.0", "id": id, "result": {"text": "a" * params["size"], "id": "inner"}}
        print(json.dumps({key: members[key] for key in params["order"]}), flush=True)
    elif method == "test/say":
        for said in params["messages"]:
            send(**said)
        send(id=id, result={})
    elif method == "test/listings":
        send(id=id, result=listings)
    elif method == "test/echo":
        print(line, end="", flush=True)
    elif id is not None and method:
        send(id=id, result={})
print("goodbye", file=sys.stderr)
sys.exit(options.get("status", 0))
