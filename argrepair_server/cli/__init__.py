"""The `argrepair` command. A subcommand's module is imported only when it runs."""

import argparse
import gc
import importlib
import os
import sys
from collections.abc import Sequence

from ..host.log import warn
from ..policy.posture import POSTURES
from ..version import __version__


class UsageError(Exception):
    """Ends the command with its message and status 2."""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="argrepair", description="Repair a model's nearly right tool calls, and refuse those with two readings."
    )
    parser.add_argument("--version", action="version", version=f"argrepair {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, about: str, *, reports: bool = True) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        sub.add_argument("--root", metavar="DIR", help="the workspace (default: found from the current folder upward)")
        if reports:
            sub.add_argument("--json", action="store_true", help="print JSON")
        return sub

    serve = command("serve", "Serve JSON-RPC on standard input and output.", reports=False)
    serve.add_argument("--shared", action="store_true", help="relay to the workspace's daemon, starting it if need be")
    # Editors' LSP clients add this by themselves.
    serve.add_argument("--stdio", action="store_true", help=argparse.SUPPRESS)

    repair = command("repair", "Repair one call. Exits 0, or 1 on a refusal.")
    reply = command("reply", "Repair a saved response, or a reply's plain text. Exits 0, or 1 on a refusal.")
    for sub in (repair, reply):
        sub.add_argument("--tools", metavar="FILE", help="a tool file (default: the workspace's tool files)")
        sub.add_argument("--model", metavar="ID", help="the model, for its entry in the settings")
        sub.add_argument("--posture", choices=POSTURES, help="how much to repair (default: the model's, or standard)")
    repair.add_argument("--finish-reason", metavar="REASON", help="the provider's stop reason")
    reply.add_argument("--finish-reason", metavar="REASON", help="the stop reason of plain text (default: stop)")
    reply.add_argument("file", metavar="FILE", nargs="?", default="-", help="the reply (default: standard input)")
    repair.add_argument("name", metavar="NAME", help="the tool name that the model sent")
    repair.add_argument("arguments", metavar="ARGUMENTS", nargs="?", help="the model's text (default: standard input)")

    replay = command("replay", "Run a JSON Lines log of calls, and count what comes of them.")
    replay.add_argument("--tools", metavar="FILE", help="a tool file (default: the workspace's tool files)")
    replay.add_argument("--posture", choices=POSTURES, help="the posture for calls that name none")
    replay.add_argument("log", metavar="LOG", help="the log, or - for standard input")

    explain = command("explain", "Show the reference for a rule or a code, or list them all.")
    explain.add_argument("rule", metavar="RULE", nargs="?")

    check = command("check", "Lint the tool files and settings, and run the calls files. Exits 1 on an error.")
    check.add_argument("--format", choices=("text", "json", "github"), help="github prints annotations for Actions")
    check.add_argument("--no-hints", action="store_true", help="show only errors and warnings")
    check.add_argument("paths", metavar="PATH", nargs="*", help="files or folders (default: the workspace)")

    mcp = command("mcp", "Repair the calls to a stdio MCP server, as a proxy in front of it.", reports=False)
    mcp.add_argument("--model", metavar="ID", help="the model, for its entry in the settings and for the counters")
    gateway = command("gateway", "Repair a model's replies, as an HTTP server in front of its API.", reports=False)
    gateway.add_argument("--upstream", metavar="URL", required=True, help="the base URL that the agent uses now")
    gateway.add_argument("--port", metavar="N", type=int, default=8484, help="default: 8484; 0 picks a free one")
    gateway.add_argument("--host", metavar="H", default="127.0.0.1", help="the address to bind (default: loopback)")
    gateway.add_argument("--retries", metavar="N", type=int, default=2, help="after a refusal (default: 2)")
    gateway.add_argument("--timeout", metavar="SECONDS", type=float, default=600, help="of silence (default: 600)")
    for sub in (mcp, gateway):
        sub.add_argument("--observe", action="store_true", help="count and report, but forward every call untouched")
        sub.add_argument("--record", metavar="FILE", help="append each call, with its values, to a calls file")
    snapshot = command("snapshot", "Print a stdio MCP server's tools as a tool file.")
    for sub in (mcp, snapshot):
        sub.add_argument("server", metavar="COMMAND", nargs=argparse.REMAINDER, help="-- and the server's command")

    command("stats", "Show how the calls of this workspace have fared, worst first.")
    command("status", "List the running daemons.")
    stop = command("stop", "Stop this workspace's daemon.")
    stop.add_argument("--all", action="store_true", help="stop every workspace's")

    # Without help, so that it is not listed: only a relay runs it.
    daemon = commands.add_parser("daemon")
    daemon.add_argument("--root", required=True)
    daemon.add_argument("--idle", type=float, default=15 * 60)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    # Compiled tools and imports are many lasting objects. At Python's default, the collector goes over them so often
    # that ten times the tools take up to twenty times as long.
    gc.set_threshold(20_000)
    options = _parser().parse_args(argv)
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")
    try:
        if options.root is not None and not os.path.isdir(options.root):
            raise UsageError(f"--root {options.root}: no such folder")
        if "server" in options:
            options.server = options.server[options.server[:1] == ["--"] :]
            if not options.server:
                raise UsageError(f"give the server's command, as in: argrepair {options.command} -- COMMAND")
        status: int = importlib.import_module(f"{__name__}.{options.command}").run(options)
        sys.stdout.flush()
    except UsageError as error:
        warn(error)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python complains again as it exits
        return 141
    return status
