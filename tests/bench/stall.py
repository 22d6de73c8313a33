"""How long one client's huge call or slow schema holds up another's small calls: python -m tests.bench.stall

Two real clients share a fresh daemon or gateway for each row. One makes small calls all the while, and the stall is
the longest that any of them took. The other's answer is read but not parsed, so that this process is not what stalls.

On Linux the daemon runs under a 2 GiB cap on its address space, and must answer or refuse each call.
Arguments choose the rows whose names hold them. It fails on a stall of over a second.
"""

import contextlib
import functools
import json
import os
import queue
import re
import sys
import tempfile
import threading
import time
from pathlib import Path

from argrepair_server.core.syntax.errors import MAX_REMARKS
from tests.support import raw_http
from tests.support.client import MEMORY_CAP, TIMEOUT, Client, frame, message, patched, run
from tests.support.gateway import Gateway
from tests.support.slow_schemas import CASES, PASSWORD, text
from tests.support.tools import INTEGER, STRING, array, obj, tool

MIB = 1 << 20
TOOL = tool(obj(content=STRING, rows=array(obj(a=INTEGER)), any={}))
CAP = MEMORY_CAP if sys.platform == "linux" else ""
NEARLY_ALL = 64 * MIB - 200


def rows(item, size):
    return ",".join([item] * (size // (len(item) + 1)))


HUGE = {
    "60 MiB string": lambda: f'{{"content":"{"a" * 60 * MIB}"}}',
    "60 MiB string, as text": lambda: json.dumps(f'{{"content":"{"a" * 60 * MIB}"}}'),
    "60 MiB of tiny objects": lambda: '{"rows":[' + rows('{"a":1}', 60 * MIB) + "]}",
    "8 MiB of relaxed text": lambda: json.dumps("{rows:[" + rows("{a:1000000000000000}", 8 * MIB - 16) + "]}"),
    "64 MiB of tiny objects": lambda: '{"rows":[' + rows('{"a":1}', NEARLY_ALL) + "]}",
    "64 MiB of empty objects": lambda: '{"any":[' + rows("{}", NEARLY_ALL) + "]}",
    "60 MiB of long numbers": lambda: '{"any":[' + rows("7" * 4000, 60 * MIB) + "]}",
    "60 MiB, lone surrogate": lambda: json.dumps({"content": "a" * 60 * MIB + "\ud83d"}),
    "a million arrays": lambda: '{"any":[' + ",".join(["[[]]"] * 330_000) + "]}",
    "a million keys": lambda: json.dumps({"any": {f"key{number}": 0.5 for number in range(999_000)}}),
    "64 MiB string, one emoji": lambda: json.dumps(f'{{"content":"{"a" * NEARLY_ALL}😀"}}', ensure_ascii=False),
    "60 MiB of half tokens": lambda: json.dumps({"content": "<|" * 30 * MIB}),
    "60 MiB key": lambda: json.dumps({"a b" * 20 * MIB: 1}),
    "the longest comment": lambda: json.dumps(f"{{content: 'a' /*{'a ' * (MAX_REMARKS // 2 - 2)}*/}}"),
    "8 MiB comment": lambda: json.dumps(f"{{content: 'a' /*{'a ' * (4 * MIB - 16)}*/}}"),
}
_CALL = '\n<tool_call>{"name": "t", "arguments": {"content": "%s"}}</tool_call>'
HUGE_PROSE = {
    "30 MiB of openers, then a call": lambda: "<" * 30 * MIB + _CALL % "a",
    "30 MiB of words, then a call": lambda: "a b" * 10 * MIB + _CALL % "a",
    "a call in text with 30 MiB of words": lambda: _CALL % ("a b" * 10 * MIB),
}
# Half the size, and each needs a repair, so that the reply is written anew.
HUGE_IN_A_REPLY = {
    "30 MiB string, one emoji": lambda: f'{{"Content":"{"a" * 30 * MIB}😀"}}',
    "30 MiB of long numbers": lambda: '{"Any":[' + rows("7" * 4000, 30 * MIB) + "]}",
    "a million keys": lambda: HUGE["a million keys"]().replace("any", "Any", 1),
}


def call_with(arguments):
    return frame(message("repair/toolCall", {"name": "t", "arguments": None}, 1).replace(b"null", arguments.encode()))


def reply_with(content):
    return frame(message("repair/reply", {"reply": {"content": content, "finishReason": "stop"}}, 1))


def peak_memory(pid):
    status = Path(f"/proc/{pid}/status")
    found = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return f"{int(found[1]) >> 10} MiB" if found else "unknown"


def beside(small_call, slow_call, pid):
    """The stall, and the row. `slow_call` returns a word for its answer."""
    small_call()
    answer, waits = [], []
    asking = threading.Thread(target=lambda: answer.append(slow_call()), daemon=True)
    start = time.perf_counter()
    asking.start()
    try:
        while asking.is_alive():
            before = time.perf_counter()
            small_call()
            waits.append(time.perf_counter() - before)
            asking.join(0.005)
    except (AssertionError, ConnectionError):
        return TIMEOUT, "the server died"
    except (queue.Empty, TimeoutError):
        return TIMEOUT, f"stall over {TIMEOUT} s"
    took, word = time.perf_counter() - start, answer[0] if answer else "no answer"
    return max(waits), f"stall {max(waits):5.2f} s, call {took:5.1f} s, peak {peak_memory(pid)}, {word}"


def in_daemon(folder, request):
    run("daemon", "--root", folder, command=patched(CAP))
    command = ["serve", "--shared", "--root", folder]
    small, slow = Client(command), Client(command, reading=False)
    (daemon,) = json.loads(run("status", "--json").stdout)["daemons"]

    def ask():
        slow.write(request)
        output = slow.process.stdout
        while header := output.readline():
            if b'"id":1,' in (start := output.read(int(header.split(b":")[1]) + 2)[:200].replace(b" ", b"")):
                found = re.search(rb'"(?:code|status(?=":"[cr]))":"?([\w-]+)', start)
                return found[1].decode() if found else "answered"
        return "no answer"

    try:
        return beside(lambda: small.call("t", {"content": "a"}), ask, daemon["pid"])
    finally:
        small.kill()
        slow.kill()
        run("stop", "--all")


def in_gateway(folder, definition, arguments, agents=1):
    definition = {**definition, "name": "slow"}
    definition["parameters"] = definition.pop("inputSchema")
    slow = json.dumps({"model": "slow", "messages": [], "tools": [{"type": "function", "function": definition}]})
    replies = {
        True: raw_http.completion(raw_http.call("slow", arguments)),
        False: raw_http.completion(raw_http.call("read", {"path": "a"})),
    }

    def answer(received):
        with contextlib.suppress(OSError):
            received.answer(replies[received.body.startswith(b'{"model": "slow"')])

    def serve():
        while received := upstream.waiting.get():
            threading.Thread(target=answer, args=(received,), daemon=True).start()

    def small_call():
        assert raw_http.answer_of(raw_http.send(gateway, raw_http.CHAT, raw_http.asking()))[0] == 200

    def ask():
        connections = [raw_http.send(gateway, raw_http.CHAT, slow) for _ in range(agents)]
        status, body = [raw_http.answer_of(connection) for connection in connections][-1]
        return f"status {status}" if status != 200 else "refused" if b"was not run" in body[:1000] else "passed"

    with raw_http.RawUpstream() as upstream, Gateway(upstream.url, Path(folder), "--retries", "0") as gateway:
        threading.Thread(target=serve, daemon=True).start()
        try:
            return beside(small_call, ask, gateway.process.pid)
        finally:
            upstream.waiting.put(None)


def slow_call(case):
    return frame(message("repair/toolCall", {"name": "slow", "arguments": {"v": case.value()}, "tool": case.tool()}, 1))


def slow_lints(folder):
    """An editor opens a tool file, and asks for its fixes, which need its findings."""
    value = "a" * 100_000
    schema = obj(**{name: {**text(PASSWORD), "default": value, "examples": [value]} for name in "abcde"})
    uri, start = Path(folder, "tools.json").as_uri(), {"line": 0, "character": 0}
    document = {"uri": uri, "languageId": "json", "version": 1, "text": json.dumps([TOOL, tool(schema, "slow")])}
    fixes = {"textDocument": {"uri": uri}, "range": {"start": start, "end": start}, "context": {"diagnostics": []}}
    messages = [
        message("initialize", {"processId": None, "capabilities": {}}, 0),
        message("initialized", {}),
        message("textDocument/didOpen", {"textDocument": document}),
        message("textDocument/codeAction", fixes, 1),
    ]
    return b"".join(map(frame, messages))


def all_rows(folder):
    def gateway(case, agents=1):
        """By default, it would leave the patterns to the tool."""
        return in_gateway(folder, case.tool(textLimits="refuse"), {"v": case.value()}, agents)

    daemon = functools.partial(in_daemon, folder)
    for name, arguments in HUGE.items():
        yield f"daemon: {name}", lambda arguments=arguments: daemon(call_with(arguments()))
    for name, content in HUGE_PROSE.items():
        yield f"daemon: {name}", lambda content=content: daemon(reply_with(content()))
    for name, case in CASES.items():
        yield f"daemon: {name}", lambda case=case: daemon(slow_call(case))
    yield "daemon: defaults and examples", lambda: daemon(slow_lints(folder))
    for name, arguments in HUGE_IN_A_REPLY.items():
        yield f"gateway: {name}", lambda arguments=arguments: in_gateway(folder, TOOL, arguments())
    for name, case in CASES.items():
        yield f"gateway: {name}", functools.partial(gateway, case)
    yield "gateway: exponential pattern, 12 agents", lambda: gateway(CASES["exponential pattern"], 12)


def main():
    longest = 0
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ARGREPAIR_STATE_DIR"] = folder
        Path(folder, "tools.json").write_text(json.dumps(TOOL))
        for name, measure in all_rows(folder):
            if all(word in name for word in sys.argv[1:]):
                stall, row = measure()
                longest = max(longest, stall)
                print(f"{name:40} {row}", flush=True)
    return longest > 1


if __name__ == "__main__":
    sys.exit(main())
