"""How much a server grows when no key, tool name or model ever comes twice."""

import json
import re
import time
from pathlib import Path

from .servers import TOOLS, Server, call, check, serve, workspace
from .tables import Figure, Skipped
from .timing import one_core

# The warm-up is too short to fill any of the server's bounded tables, so filling them counts as growth.
WARM_UP, CALLS, GOAL = 90, 60_000, 10
COUNTERS_SAVED = 1.2


def resident_megabytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s*(\d+) kB", status)[1]) * 1024 / 1e6


def send_novelty(server, number):
    """In turn: a key that is passed on, a key that is refused, and an unknown tool."""
    key = f"extra_{number}"
    name, arguments, status = [
        ("edit_file", {"path": "a.md", key: 1}, "clean"),
        ("list_files", {key: 1}, "unrepairable"),
        (f"tool_{number}", {key: 1}, "unrepairable"),
    ][number % 3]
    answer = server.exchange(call(name, json.dumps(arguments), model=f"provider/model-{number}"))
    check(answer, status, arguments if status == "clean" else None)


def memory(cases):
    if not Path("/proc/self/status").exists():
        raise Skipped("this system has no /proc")
    sizes = []
    with one_core(), workspace() as root, Server(serve(root)) as server:
        server.register(TOOLS)
        for numbers in (range(WARM_UP), range(WARM_UP, WARM_UP + CALLS)):
            for number in numbers:
                send_novelty(server, number)
            time.sleep(COUNTERS_SAVED)
            sizes.append(resident_megabytes(server))
        assert server.counted() == WARM_UP + CALLS
    before, after = sizes
    return Figure(
        f"{CALLS:,} calls with ever-new keys, tool names and models",
        f"{before:.1f} MB before, {after:.1f} MB after",
        f"{after - before:.1f} MB of growth",
        f"Under {GOAL} MB",
        after - before < GOAL,
    )
