"""Putting a server together, for `serve` and for the daemon."""

import contextlib
import gc
import importlib
import signal
import sys
import threading
from collections.abc import Iterator

from ..rpc import stdio
from ..rpc.connection import Connection, Lsp
from ..rpc.outbox import Outbox
from ..system.environment import Root, is_disabled
from ..system.log import warn, warn_of_first
from ..workspace.workspace import Workspace

_SETTLING_SECONDS = 0.5
# lsprotocol sets up its types on first use, and not safely for two threads.
_OPENING = threading.Lock()


def open_lsp(connection: Connection) -> Lsp:
    """Opens an editor's session. Only this imports pygls, which takes longer than all the rest takes to start."""
    with _OPENING:
        is_first = "pygls" not in sys.modules
        from ..editor.session import Session

        session = Session(connection)
    if is_first:
        gc.freeze()  # a full collection over its objects would stall a call
    return session


def _import_later(module: str) -> None:
    """Imports a module in the background, so that neither the first answer nor the first call to need it waits."""
    timer = threading.Timer(_SETTLING_SECONDS, importlib.import_module, [module])
    timer.daemon = True
    timer.start()


@contextlib.contextmanager
def running(root: Root, *, shared: bool) -> Iterator[Workspace]:
    # Once it has freed a block this large, glibc reuses its heap for smaller ones instead of mapping new pages for
    # each, and page faults are a third of a long call's time.
    bytes(16 << 20)
    # Each of the 128 levels that a call may have takes several frames.
    sys.setrecursionlimit(4000)
    # A short call should not wait long for its turn beside another client's long one, and a search of the
    # folders waits once for each that it looks at.
    sys.setswitchinterval(0.0001)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    workspace = Workspace(root, shared=shared)
    workspace.start()
    _import_later("rapidfuzz.distance")
    try:
        yield workspace
    finally:
        workspace.close()


def serve_stdio(root: Root, output: int, already_read: bytes) -> int:
    outbox = Outbox(output)
    with running(root, shared=False) as workspace:
        warn_of_first(workspace.settings_findings)
        status = Connection(workspace, outbox, open_lsp, disabled=is_disabled()).serve(stdio.INPUT, already_read)
    if workspace.counters.warning:
        warn(workspace.counters.warning)
    outbox.close()
    return status
