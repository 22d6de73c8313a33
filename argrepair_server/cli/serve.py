"""`argrepair serve`. A relay imports none of the server, so that it starts fast and stays small."""

import argparse

from ..rpc import stdio
from ..system.environment import find_root
from ..system.log import warn
from . import without_collecting


def run(options: argparse.Namespace) -> int:
    output = stdio.take_output()
    head, folder = (b"", None) if options.root else stdio.peek_editor_folder()
    root = find_root(options.root, folder)
    if options.shared:
        from ..rpc import relay

        try:
            daemon = relay.connect(root)
        except OSError as error:
            reason = f"{error.filename}: {error.strerror}" if error.filename else error
            warn(f"{reason}; serving in this process, so refusals reach no other client")
        else:
            try:
                return relay.relay(daemon, output, head)
            except relay.DaemonGone:
                warn(f"the daemon for {root.path} has stopped; run this again to start a new one")
                return 1
    with without_collecting():
        from .server import serve_stdio
    return serve_stdio(root, output, head)
