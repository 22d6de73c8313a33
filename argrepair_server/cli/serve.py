"""`argrepair serve`."""

import argparse
import gc
import sys
from pathlib import Path

from ..rpc import stdio
from ..rpc.connection import Connection, Lsp
from ..rpc.outbox import Outbox
from ..workspace.root import find_root
from ..workspace.workspace import Workspace


def open_lsp(connection: Connection) -> Lsp:
    """pygls takes longer to import than all the rest takes to start, so agents never load it."""
    is_first = "pygls" not in sys.modules
    from ..editor.session import Session

    if is_first:
        gc.freeze()  # a full collection over its objects would stall a call
    return Session(connection)


def run(options: argparse.Namespace) -> int:
    outbox = Outbox(stdio.take_output())
    gc.freeze()
    # Each of the 128 levels that a call may have takes several frames.
    sys.setrecursionlimit(4000)
    if options.root:
        head, root = b"", Path(options.root).resolve()
    else:
        head, folder = stdio.peek_editor_folder()
        root = find_root(folder or Path.cwd())
    status = Connection(Workspace(root), outbox, open_lsp).serve(stdio.INPUT, head)
    outbox.close()
    return status
