"""`argrepair daemon`, which is private: a relay runs it. Once listening, it prints its version and closes stdout."""

import argparse
import os

from ..rpc import build
from ..rpc.listener import Listener
from ..system.environment import find_root
from ..system.log import log_bug
from . import UsageError, without_collecting


def run(options: argparse.Namespace) -> int:
    version = build.running()  # first, so that it is never that of newer files than the ones imported
    with without_collecting():
        from ..rpc.daemon import Daemon
        from .server import open_lsp, running

    # Only the top is searched for tool files until a client says that this is a workspace.
    root = find_root(options.root)._replace(deep=False)
    # Nobody's child, in a session of its own: ending the relay's process tree must not end the others' daemon.
    if os.fork():
        return 0
    os.setsid()
    try:
        listener = Listener(root)
    except OSError as error:
        raise UsageError(str(error)) from None
    print(version, flush=True)
    # The relay reads standard error to its end, so closing it here says that the socket is ready.
    nowhere = os.open(os.devnull, os.O_RDWR)
    for fd in range(3):
        os.dup2(nowhere, fd)
    try:
        with running(root, shared=True) as workspace:
            try:
                Daemon(listener, workspace, open_lsp).serve(options.idle)
            finally:
                listener.close()
    except Exception as error:
        log_bug(error)
    finally:
        os._exit(0)  # client threads are still blocked in reads
