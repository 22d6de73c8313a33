"""How long one client's huge call holds up another's small ones: python -m tests.bench.stall

Two real relays share a fresh daemon for each row. One makes small calls all the while, and the stall is the longest
that any of them took. The huge answer is read but not parsed, so that this process is not what stalls.

On Linux the daemon runs under a 2 GiB cap on its address space, and must answer or refuse each call.
Arguments choose the rows whose names hold them.
"""

import json
import os
import queue
import re
import sys
import tempfile
import threading
import time
from pathlib import Path

from tests.support.client import MEMORY_CAP, TIMEOUT, Client, frame, message, patched, run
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
    "64 MiB string, one emoji": lambda: json.dumps(f'{{"content":"{"a" * NEARLY_ALL}😀"}}', ensure_ascii=False),
}


def call_with(arguments):
    return frame(message("repair/toolCall", {"name": "t", "arguments": None}, 1).replace(b"null", arguments.encode()))


def peak_memory(pid):
    status = Path(f"/proc/{pid}/status")
    found = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return f"{int(found[1]) >> 10} MiB" if found else "unknown"


def measure(folder, request):
    run("daemon", "--root", folder, command=patched(CAP))
    command = ["serve", "--shared", "--root", folder]
    small, huge = Client(command), Client(command, reading=False)
    small.call("t", {})
    (daemon,) = json.loads(run("status", "--json").stdout)["daemons"]
    answer, waits = [], []

    def ask():
        huge.write(request)
        output = huge.process.stdout
        if header := output.readline():
            answer.append(output.read(int(header.split(b":")[1]) + 2)[:200])

    asking = threading.Thread(target=ask, daemon=True)
    start = time.perf_counter()
    asking.start()
    try:
        while asking.is_alive():
            before = time.perf_counter()
            small.call("t", {"content": "a"})
            waits.append(time.perf_counter() - before)
            asking.join(0.005)
        took = time.perf_counter() - start
        status = (
            re.search(rb'"(?:code|status(?=":"[cr]))":"?([\w-]+)', answer[0])[1].decode() if answer else "no answer"
        )
        return f"stall {max(waits):5.2f} s, call {took:5.1f} s, peak {peak_memory(daemon['pid'])}, {status}"
    except (AssertionError, BrokenPipeError):
        return "the daemon died"
    except queue.Empty:
        return f"stall over {TIMEOUT} s"
    finally:
        small.kill()
        huge.kill()
        run("stop", "--all")


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ARGREPAIR_STATE_DIR"] = folder
        Path(folder, "tools.json").write_text(json.dumps(TOOL))
        for name, arguments in HUGE.items():
            if all(word in name for word in sys.argv[1:]):
                print(f"{name:24} {measure(folder, call_with(arguments()))}", flush=True)


if __name__ == "__main__":
    main()
