"""The scripted server with a timer, which keeps it alive after its input has ended.

It writes its process id to the file that $LINGERING names, and then each signal that it gets. It survives those that
$SURVIVES names.
"""

import os
import runpy
import signal
import time
from pathlib import Path


def write(word):
    with open(os.environ["LINGERING"], "a") as file:
        print(word, file=file)


def handle(number, _frame):
    write(name := signal.Signals(number).name)
    if name not in os.environ.get("SURVIVES", ""):
        os._exit(0)


signal.signal(signal.SIGINT, handle)
signal.signal(signal.SIGTERM, handle)
write(os.getpid())
try:
    runpy.run_path(str(Path(__file__).parent.parent / "scripted_server.py"))
finally:
    for _ in range(2400):
        time.sleep(0.05)  # a signal that comes just as a sleep begins is handled only after it
