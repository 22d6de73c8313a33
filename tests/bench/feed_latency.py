"""How soon one agent's refusal reaches an editor and another agent: python -m tests.bench.feed_latency

Three real relays share a daemon. Refusals come after pauses of every length, so some land while the editor's
diagnostics are being held back to coalesce a flood.
"""

import json
import os
import random
import statistics
import tempfile
import time
from pathlib import Path

from tests.support.client import Client, run
from tests.support.tools import WRITE

REFUSALS = 200


def main():
    pauses = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ARGREPAIR_STATE_DIR"] = folder
        Path(folder, "tools.json").write_text(json.dumps(WRITE))
        editor, agent, other = clients = [Client(["serve", "--shared", "--root", folder]) for _ in range(3)]
        editor.initialize()
        agent.register(WRITE)
        other.request("repair/subscribe")
        times = {"other agent": [], "editor": []}
        for count in range(1, REFUSALS + 1):
            time.sleep(pauses.uniform(0, 0.2))
            start = time.perf_counter()
            agent.call("write", {"path": "a", "file": "b"})
            other.pushed("repair/didRefuse")
            times["other agent"].append(time.perf_counter() - start)
            editor.diagnostics(lambda found, count=count: found[0]["data"]["count"] == count)
            times["editor"].append(time.perf_counter() - start)
        for client in clients:
            client.finish()
        run("stop", "--root", folder)
    for receiver, taken in times.items():
        print(f"{receiver:<12} median {statistics.median(taken) * 1e3:.1f} ms, slowest {max(taken) * 1e3:.1f} ms")


if __name__ == "__main__":
    main()
