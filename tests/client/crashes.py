"""Ways to make a server crash."""

import json
import os
import signal
import sys
from pathlib import Path

from tests.support.client import COMMAND, run


def kill_daemon():
    (daemon,) = json.loads(run("status", "--json").stdout)["daemons"]
    os.kill(daemon["pid"], signal.SIGKILL)


def dying(marks, times):
    """The command of a server that dies during its first `times` calls. Each death leaves a file in `marks`."""
    return [sys.executable, str(Path(__file__).with_name("dying_server.py")), str(marks), str(times), *COMMAND]
