"""What `argrepair run` adds to an agent's start: python -m tests.bench.run_start [AGENT...]

It times from the command to the first request with tools that a scripted upstream gets, directly and under `run` in
turn. Without an AGENT from real_agents.py, the agent is curl, which asks at once and so waits for the whole gateway.
"""

import json
import statistics
import subprocess
import sys
import time

from tests.support.client import COMMAND

from .real_agents import VARIABLES, command_for, scratch
from .real_upstream import ScriptedModel, serving
from .tables import duration, heading, line

ROUNDS = 9
_TOOL = {"type": "function", "function": {"name": "t", "parameters": {"type": "object"}}}
_BODY = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Go."}], "tools": [_TOOL]})


def _shell(script, home, upstream, *, through):
    variables = {"HOME": str(home), **dict.fromkeys([*VARIABLES.values(), "OLLAMA_HOST"], upstream)}
    return [*([*COMMAND, "run", "--"] if through else []), "/bin/sh", "-c", script], variables


def until_it_asks(name, home, work, *, through):
    model, times = ScriptedModel([]), []

    def answer(route, body):
        times.extend([time.perf_counter()] if b'"tools"' in body else [])
        return model(route, body)

    with serving(answer) as upstream:
        if name == "curl":
            script = f"exec curl -s -d '{_BODY}' $OPENAI_BASE_URL/chat/completions"
            command, variables = _shell(script, home, upstream, through=through)
        else:
            command, variables = command_for(name, home, upstream, through=through)
        start = time.perf_counter()
        subprocess.run(command, cwd=work, env=variables, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return times[0] - start


def main():
    heading("Agent", "Directly", "Under `run`", "Added")
    for name in sys.argv[1:] or ["curl"]:
        with scratch() as (home, work):
            pairs = [[until_it_asks(name, home, work, through=way) for way in (False, True)] for _ in range(ROUNDS)]
        direct, through = map(statistics.median, zip(*pairs, strict=True))
        line(name, duration(direct), duration(through), duration(statistics.median(b - a for a, b in pairs)))


if __name__ == "__main__":
    main()
