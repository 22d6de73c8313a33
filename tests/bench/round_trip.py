"""A call's round trip, beside a stock pygls server that only echoes: python -m tests.bench.round_trip

The client and both servers share one core, and take turns in short rounds, so that noise falls on both alike.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.client import COMMAND, frame, message
from tests.support.tools import EXAMPLES

ROUNDS, CALLS = 30, 200
WORK = {
    "clean": '{"path": "src/app/main.py", "content": "print(1)\\n", "dryRun": true}',
    "repaired": "{file_path: 'src/app/main.py', content: 'print(1)\\n', dry_run: 'true',}",
}


class Timed:
    """A client that adds as little as it can."""

    def __init__(self, command, env):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, env=env)

    def exchange(self, request):
        os.write(self.process.stdin.fileno(), request)
        data = b""
        while True:
            data += os.read(self.process.stdout.fileno(), 1 << 16)
            head, _, body = data.partition(b"\r\n\r\n")
            if body and len(body) >= int(head.split(b"\r\n")[0].split(b":")[1]):
                return body

    def microseconds(self, request):
        start = time.perf_counter()
        self.exchange(request)
        return (time.perf_counter() - start) * 1e6

    def close(self):
        self.process.stdin.close()
        self.process.wait()


def main():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        env = {**os.environ, "ARGREPAIR_STATE_DIR": folder}
        ours = Timed([*COMMAND, "serve", "--root", folder], env)
        echo = Timed([sys.executable, str(Path(__file__).with_name("echo_server.py"))], env)
        ours.exchange(frame(message("repair/registerTools", {"tools": json.loads(EXAMPLES.read_text())}, 0)))
        for status, arguments in WORK.items():
            request = frame(message("repair/toolCall", {"name": "edit_file", "arguments": arguments, "model": "m"}, 1))
            assert json.loads(ours.exchange(request))["result"]["status"] == status
            assert json.loads(echo.exchange(request))["result"]["arguments"] == arguments
            times = {ours: [], echo: []}
            for _ in range(ROUNDS):
                for side, taken in times.items():
                    taken += [side.microseconds(request) for _ in range(CALLS)]
            mine, theirs = (statistics.median(taken) for taken in times.values())
            print(f"{status:<9} argrepair {mine:.0f} µs, pygls echo {theirs:.0f} µs: {theirs / mine:.1f} times faster")
        ours.close()
        echo.close()


if __name__ == "__main__":
    main()
