"""Runs the real server, and dies with it when a call arrives. Its arguments are MARKS TIMES COMMAND..."""

import os
import signal
import subprocess
import sys
from pathlib import Path

marks, times, *command = sys.argv[1:]
deaths = len(os.listdir(marks))
if deaths >= int(times):
    os.execv(command[0], command)

server = subprocess.Popen(command, stdin=subprocess.PIPE)
for line in sys.stdin.buffer:
    if b"repair/toolCall" in line or b"repair/reply" in line:
        Path(marks, str(deaths)).touch()
        print("last words", file=sys.stderr, flush=True)
        server.kill()
        server.wait()
        os.kill(os.getpid(), signal.SIGKILL)
    server.stdin.write(line)
    server.stdin.flush()
