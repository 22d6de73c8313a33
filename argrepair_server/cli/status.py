"""`argrepair status`."""

import argparse
import json
from pathlib import Path
from typing import Any

from ..core.syntax.words import counted
from ..rpc import address, build

ANSWER_SECONDS = 5.0


def describe(path: Path) -> dict[str, Any] | None:
    """Asks the daemon at a socket for its status. Gives None if the socket is stale."""
    try:
        peer, answer = address.ask(path, "status", {}, ANSWER_SECONDS)
    except TimeoutError:
        warning = f"It {address.not_answering(path)}."
        name = address.version_of(path)
        return {"socket": str(path), "version": name.partition("+")[0], "build": name, "warnings": [warning]}
    except OSError:
        return None
    peer.close()
    return {"build": address.version_of(path), **answer}


def run(options: argparse.Namespace) -> int:
    daemons = [found for path in address.sockets() if (found := describe(path))]
    if options.json:
        print(json.dumps({"daemons": daemons}))
        return 0
    if not daemons:
        print("No daemon is running.")
    installed = build.installed()
    for daemon in daemons:
        print(daemon.get("root", daemon["socket"]))
        if "pid" in daemon:
            hours, minutes = divmod(daemon["uptime"] // 60, 60)
            agents = daemon["connections"] - daemon["editors"]
            clients = f"{counted(daemon['editors'], 'editor')}, {counted(agents, 'agent')}"
            print(f"  version {daemon['build']}, pid {daemon['pid']}, up {hours} h {minutes} min, {clients}")
        if daemon["build"] != installed:
            print(f"  Clients of this installation, which is {installed}, do not use it.")
        for warning in daemon["warnings"]:
            print(f"  warning: {warning}")
    return 0
