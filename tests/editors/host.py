"""An MCP host for the editors' tests: it reads a call from each line, and prints `refused` or the tool's answer.

It runs the server whose file it is given behind `argrepair mcp`.
"""

import json
import subprocess
import sys
from typing import Any


def send(proxy: Any, method: str, params: Any, number: int | None = None) -> Any:
    numbered = {} if number is None else {"id": number}
    print(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **numbered}), file=proxy.stdin, flush=True)
    answers = map(json.loads, proxy.stdout)
    return next(answer["result"] for answer in answers if answer.get("id") == number) if numbered else None


if __name__ == "__main__":
    server = [sys.executable if sys.argv[1].endswith(".py") else "node", sys.argv[1]]
    command = [sys.executable, "-m", "argrepair_server", "mcp", "--model", "ollama/qwen3", "--", *server]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as proxy:
        client = {"name": "host", "version": "1"}
        send(proxy, "initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}, 0)
        send(proxy, "notifications/initialized", {})
        for number, line in enumerate(sys.stdin, 1):
            name, arguments = json.loads(line)
            result = send(proxy, "tools/call", {"name": name, "arguments": json.loads(arguments)}, number)
            print("refused" if result.get("isError") else result["content"][0]["text"], flush=True)
