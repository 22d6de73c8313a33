"""Real Codex against real llama.cpp, directly and through the gateway: python -m tests.bench.real_codex --upstream URL

Start llama.cpp as real_model.py says, but without --skip-chat-parsing. Install Codex with `.ci/agents codex`.

llama.cpp holds a call to its schema, so to get a faulty one it is shown a tool that requires the fault, and only the
task. Its Responses stream comes back byte for byte, and the gateway judges it by Codex's own tools.
"""

import argparse
import json

import httpx

from .real_agents import run, scratch
from .real_upstream import Reply, ScriptedModel
from .tables import heading, line

COMMAND = "echo ran >> ran.txt"
# The arguments, and how often the command should run through the gateway.
CALLS = {
    "Clean": ({"cmd": COMMAND}, 1),
    "Repaired: `command` for `cmd`": ({"command": COMMAND}, 1),
    "Blocked: `dry_run`, which the tool lacks": ({"cmd": COMMAND, "dry_run": True}, 0),
}


def stream_with(arguments, upstream):
    properties = {key: {"const": value} for key, value in arguments.items()}
    schema = {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}
    request = {
        "model": "local",
        "input": "Call exec_command once.",
        "tools": [{"type": "function", "name": "exec_command", "parameters": schema}],
        "tool_choice": "required",
        "parallel_tool_calls": False,
        "temperature": 0,
        "max_output_tokens": 96,
        "stream": True,
    }
    answer = httpx.post(f"{upstream}/v1/responses", json=request, timeout=900, trust_env=False).raise_for_status()
    if b"response.function_call_arguments.delta" not in answer.content:
        raise SystemExit(f"llama.cpp parsed no call:\n{answer.text[-1000:]}")
    return answer.content


def times_run(stream, *, through):
    """How often the command ran, and Codex's exit status. The task ends once a result of Codex's own comes back."""
    ending = ScriptedModel([Reply(text="Done.")])

    def answer(route, body):
        results = [item["output"] for item in json.loads(body)["input"] if item.get("type") == "function_call_output"]
        if all(str(result).startswith("The call to") for result in results):
            return 200, "text/event-stream", stream
        return ending(route, body)

    with scratch() as (home, work):
        status = run("codex", home, work, answer, through=through).returncode
        return sum(path.read_text().count("ran") for path in work.glob("ran.txt")), status


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--upstream", required=True, metavar="URL", help="llama.cpp's origin")
    upstream, is_right = parser.parse_args().upstream.rstrip("/"), True
    heading("The call", "Times run directly", "Through the gateway", "Exit status")
    for name, (arguments, expected) in CALLS.items():
        stream = stream_with(arguments, upstream)
        (direct, _), (through, status) = (times_run(stream, through=way) for way in (False, True))
        line(name, direct, through, status)
        is_right &= through == expected
    raise SystemExit(not is_right)


if __name__ == "__main__":
    main()
