"""Time and peak memory of `argrepair replay` on large logs: python -m tests.bench.replay [MEGABYTES ...]

Each log is generated in a temporary folder, and the counts are checked. The default is 20 and 200 MB.
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.authoring.replay.support import (
    CLEAN,
    REFUSED,
    REPAIRED,
    as_lines,
    chat_message,
    chat_reply,
    chat_request,
    random_id,
    snapshot,
    tool_use,
)
from tests.authoring.replay.test_agents import EDIT, line, said

SENT = (CLEAN, CLEAN, REPAIRED, REFUSED)
OUTPUT = "    return some(line, of='a file that the agent has read')\n" * 60


def call_line(number):
    return said(f"msg_{number:024}", tool_use(random_id(number), SENT[number % 4], EDIT))


def transcript(number):
    """Each of these gives a piece of the log that holds one call."""
    block = {"type": "tool_result", "tool_use_id": random_id(number), "content": OUTPUT}
    prose = said(f"msg_{number:024}", {"type": "text", "text": "I will change the file, and then run the tests. " * 5})
    return as_lines(prose, call_line(number), line("user", message={"role": "user", "content": [block]}))


def only_calls(number):
    return as_lines(call_line(number))


def damaged(number):
    whole = json.dumps(call_line(number))
    return f"{whole[:200]}\n" * 99 + f"{whole}\n"


def array(number):
    """Conversations of ten calls, in which each request repeats the history."""
    first = number - number % 10
    history = [{"role": "user", "content": f"Task {first}"}]
    for earlier in range(first, number):
        history += [chat_message((random_id(earlier), SENT[earlier % 4])), {"role": "tool", "content": OUTPUT[:500]}]
    reply = chat_reply(chat_message((random_id(number), SENT[number % 4])))
    return ("," if number else "[") + json.dumps({"request": chat_request(*history), "response": reply})


LOGS = {
    "A Claude Code transcript": transcript,
    "A transcript of calls alone, each with a new id": only_calls,
    "A transcript with 99 of 100 lines damaged": damaged,
    "Chat requests and responses, as one array on one line": array,
}


def measure(piece, megabytes, folder):
    log, report, size = folder / "log", folder / "report", 0
    with log.open("w") as file:
        for calls in itertools.count(1):
            if (size := size + file.write(piece(calls - 1))) >= megabytes * 1e6:
                break
        file.write("]" if piece is array else "")
    command = [sys.executable, "-m", "argrepair_server", "replay", "--json", "--root", folder, log]
    start = time.monotonic()
    with report.open("w") as out, subprocess.Popen(command, stdout=out, stderr=subprocess.DEVNULL) as process:
        usage = os.wait4(process.pid, 0)[2]
    seconds = time.monotonic() - start
    # Read as text, since a child's peak memory starts at that of this process.
    with report.open() as file:
        assert file.read(100).startswith(f'{{"calls": {calls},')
    processor, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
    return f"{megabytes} MB | {calls:,} | {seconds:.1f} s | {processor:.1f} s | {peak:.0f} MB"


def main():
    print("| Log | Size | Calls | Time | Processor time | Peak memory |\n| --- | ---: | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "tools.json").write_text(json.dumps(snapshot("my-files", "edit")))
        for title, piece in LOGS.items():
            for megabytes in map(int, sys.argv[1:] or (20, 200)):
                print(f"| {title} | {measure(piece, megabytes, Path(name))} |", flush=True)


if __name__ == "__main__":
    main()
