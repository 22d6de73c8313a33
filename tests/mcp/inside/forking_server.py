"""Makes a call, forks while a thread is inside the judges, and makes another in the child."""

import gc
import os
import signal
import sys

from argrepair_server.mcp.inside.judges import JUDGES
from argrepair_server.rpc import address
from tests.mcp.inside.servers import SLOPPY, call, on_sdk, repair, texts


def settings():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    return handlers, sys.getrecursionlimit(), sys.getswitchinterval(), gc.get_freeze_count(), os.getcwd()


address.is_supported = lambda: False
server = on_sdk()
before = settings()
call(repair(server, root=sys.argv[1]), SLOPPY)
assert settings() == before
with JUDGES._lock:
    child = os.fork()
    if child == 0:
        print(texts(call(server, SLOPPY)[0])[0])
        sys.exit()
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
