"""How soon one agent's refusal reaches an editor and another agent.

Three real relays share a daemon. Refusals come after pauses of every length, so some land while the editor's
diagnostics are being held back to coalesce a flood.
"""

import contextlib
import json
import random
import time

from tests.support.client import Client
from tests.support.tools import WRITE

from .servers import workspace
from .tables import Figure, spread

REFUSALS, GOAL = 60, 0.25


def feed(cases):
    pauses = random.Random(0)
    to_agent, to_editor = [], []
    with workspace(shared=True) as root, contextlib.ExitStack() as stack:
        (root / "tools.json").write_text(json.dumps(WRITE))
        editor, agent, other = clients = [Client(["serve", "--shared", "--root", root]) for _ in range(3)]
        for client in clients:
            stack.callback(client.finish)
        editor.initialize()
        agent.register(WRITE)
        other.request("repair/subscribe")
        for count in range(1, REFUSALS + 1):
            time.sleep(pauses.uniform(0, 0.2))
            start = time.perf_counter()
            assert agent.call("write", {"path": "a", "file": "b"})["status"] == "unrepairable"
            other.pushed("repair/didRefuse", lambda refusal: refusal["tool"] == "write")
            to_agent.append(time.perf_counter() - start)
            editor.diagnostics(lambda found, count=count: any(item["data"]["count"] == count for item in found))
            to_editor.append(time.perf_counter() - start)
    slowest = max(to_agent + to_editor)
    return Figure(
        "A refusal reaches another agent and an editor",
        f"agent {spread(to_agent)}; editor {spread(to_editor)}",
        f"{slowest / GOAL:.2f} of the goal",
        f"Slowest at most {GOAL * 1e3:.0f} ms",
        slowest <= GOAL,
    )
