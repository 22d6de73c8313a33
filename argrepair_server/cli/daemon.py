"""`argrepair daemon`, which is private: a relay runs it. It returns once its child is listening."""

import argparse
import os

from ..rpc.daemon import Daemon, Listener
from ..workspace.environment import find_root
from ..workspace.log import log_bug
from . import UsageError
from .server import open_lsp, running


def run(options: argparse.Namespace) -> int:
    # Only the top is searched for tool files until a client says that this is a workspace.
    root = find_root(options.root)._replace(deep=False)
    try:
        listener = Listener(root)
    except OSError as error:
        raise UsageError(str(error)) from None
    # Nobody's child, in a session of its own: ending the relay's process tree must not end the others' daemon.
    if os.fork():
        return 0
    os.setsid()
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
