"""Real Codex against real llama.cpp, directly and through the gateway: python -m tests.bench.real_codex MODEL.gguf

Make the model as real_model.py says, put llama-server on PATH, and install Codex with `.ci/agents codex`.

In the live rows nothing stands between the three, and the task spells out the call. llama.cpp holds a call that it
parses to its schema, so for the last rows it is shown a tool that requires the fault. Codex gets that Responses stream
byte for byte, and the gateway judges it by Codex's own tools.
"""

import argparse
import contextlib
import json
import subprocess
import time
from pathlib import Path

import httpx

from tests.support.raw_http import closed_port

from .real_agents import command_for, run, scratch
from .real_upstream import Reply, ScriptedModel
from .tables import heading, line

COMMAND = "echo ran >> ran.txt"
TEMPLATE = Path(__file__).with_suffix(".jinja")
PARSES, LEAVES_TEXT, CUTS = ("-n", "96"), ("-n", "96", "--skip-chat-parsing"), ("-n", "40")
CLEAN, MISNAMED, DRY = {"cmd": COMMAND}, {"command": COMMAND}, {"cmd": COMMAND, "dry_run": True}
LONG = {"cmd": f"{COMMAND} && echo this sentence is long enough to be cut off by the server's limit on tokens"}
# The server's options, the arguments, and how often the command should run through the gateway.
LIVE = {
    "Live: clean": (PARSES, CLEAN, 1),
    "Live: left as text, with `command` for `cmd`": (LEAVES_TEXT, MISNAMED, 1),
    "Live: cut off by the token limit": (CUTS, LONG, 0),
}
FORCED = {"Parsed, with `command` for `cmd`": (MISNAMED, 1), "Parsed, with `dry_run`, which the tool lacks": (DRY, 0)}


@contextlib.contextmanager
def llama(model, options):
    """The origin of a llama.cpp server, once it is ready."""
    port = closed_port()
    command = ["llama-server", "-m", model, "-c", "4096", "-np", "1", "--temp", "0", "--chat-template-file", TEMPLATE]
    command += ["--host", "127.0.0.1", "--port", str(port), "--offline", "--no-webui", *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while not is_ready(origin := f"http://127.0.0.1:{port}"):
                if server.poll() is not None:
                    raise SystemExit(f"llama-server exited with {server.returncode}")
                time.sleep(0.5)
            yield origin
        finally:
            server.terminate()


def is_ready(origin):
    with contextlib.suppress(httpx.TransportError):
        return httpx.get(f"{origin}/health", trust_env=False).is_success
    return False


def times_run(work):
    return sum(path.read_text().count("ran") for path in work.glob("ran.txt"))


def live(arguments, upstream, *, through):
    """How often the command ran, and Codex's exit status."""
    with scratch() as (home, work):
        command, variables = command_for("codex", home, upstream, through=through)
        command[-1] = f"Call exec_command with these arguments: {json.dumps(arguments)}"
        done = subprocess.run(
            command, cwd=work, env=variables, stdin=subprocess.DEVNULL, capture_output=True, timeout=600
        )
        return times_run(work), done.returncode


def stream_with(arguments, upstream):
    properties = {key: {"const": value} for key, value in arguments.items()}
    schema = {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}
    request = {
        "model": "local",
        "input": "Call exec_command once.",
        "tools": [{"type": "function", "name": "exec_command", "parameters": schema}],
        "tool_choice": "required",
        "parallel_tool_calls": False,
        "stream": True,
    }
    answer = httpx.post(f"{upstream}/v1/responses", json=request, timeout=900, trust_env=False).raise_for_status()
    if b"response.function_call_arguments.delta" not in answer.content:
        raise SystemExit(f"llama.cpp parsed no call:\n{answer.text[-1000:]}")
    return answer.content


def forced(stream, *, through):
    """The same as `live`. The task ends once a result of Codex's own comes back."""
    ending = ScriptedModel([Reply(text="Done.")])

    def answer(route, body):
        results = [item["output"] for item in json.loads(body)["input"] if item.get("type") == "function_call_output"]
        if all(str(result).startswith("The call to") for result in results):
            return 200, "text/event-stream", stream
        return ending(route, body)

    with scratch() as (home, work):
        status = run("codex", home, work, answer, through=through).returncode
        return times_run(work), status


def is_right(name, expected, play, *arguments):
    (direct, _), (through, status) = (play(*arguments, through=way) for way in (False, True))
    line(name, direct, through, status)
    return through == expected


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    model, rows = parser.parse_args().model, []
    heading("The call", "Times run directly", "Through the gateway", "Exit status")
    for name, (options, arguments, expected) in LIVE.items():
        with llama(model, options) as upstream:
            rows.append(is_right(name, expected, live, arguments, upstream))
    with llama(model, PARSES) as upstream:
        for name, (arguments, expected) in FORCED.items():
            rows.append(is_right(name, expected, forced, stream_with(arguments, upstream)))
    raise SystemExit(not all(rows))


if __name__ == "__main__":
    main()
