"""`argrepair stop`."""

import argparse
import contextlib
import json

from ..rpc import address
from ..system.environment import find_root
from ..system.log import warn
from .status import ANSWER_SECONDS, describe

_EXIT_SECONDS = 20.0


def run(options: argparse.Namespace) -> int:
    root = find_root(options.root)
    stopped, status = [], 0
    for path in address.sockets(None if options.all else root):
        if not (daemon := describe(path)):
            continue
        try:
            with contextlib.suppress(ConnectionError, FileNotFoundError):
                peer, _ = address.ask(path, "stop", {}, ANSWER_SECONDS)
                with peer:
                    peer.settimeout(_EXIT_SECONDS)
                    peer.recv(1)
            stopped.append({key: daemon.get(key) for key in ("root", "version", "pid")})
        except OSError:
            warn(f"a daemon {address.not_answering(path)}")
            status = 1
    if options.json:
        print(json.dumps({"stopped": stopped}))
    elif not stopped and not status:
        print("No daemon is running" + ("." if options.all else f" for {root.path}."))
    for daemon in () if options.json else stopped:
        print(f"Stopped the daemon for {daemon['root']} (pid {daemon['pid']}).")
    return status
