"""The commands and their flags."""

import argparse

from ..core.policy.posture import POSTURES
from ..version import __version__

Parser = argparse.ArgumentParser

_MODEL = "the model, for its entry in the settings"
_POSTURE = "how much to repair (default: the model's, or standard)"
_DIALECT = "a form of calls in text that the server has no parser for; may be repeated"
_TOOLS = "a tool file; may be repeated (default: the workspace's tool files)"


class _Once(argparse.Action):
    """Stores an address. With a second one, requests would go to a server that was not meant."""

    def __call__(self, _parser: object, options: argparse.Namespace, value: object, _flag: str | None = None) -> None:
        if getattr(options, self.dest) is not None:
            raise argparse.ArgumentError(self, "it is given twice, and takes one address")
        setattr(options, self.dest, value)


class _Commands:
    def __init__(self, parser: Parser) -> None:
        self.all = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(self, name: str, about: str, *, reports: bool = True) -> Parser:
        sub = self.all.add_parser(name, help=about, description=about, allow_abbrev=False)
        sub.add_argument("--root", metavar="DIR", help="the workspace (default: found from the current folder upward)")
        if reports:
            sub.add_argument("--json", action="store_true", help="print JSON")
        return sub


def make_parser(command: str | None = None) -> Parser:
    """An agent waits for `serve` to start, so that one is spared the other commands' flags."""
    parser = Parser(
        prog="argrepair", description="Repair a model's nearly right tool calls, and refuse those with two readings."
    )
    parser.add_argument("--version", action="version", version=f"argrepair {__version__}")
    commands = _Commands(parser)
    every = (_run, _gateway, _mcp, _serve, _repair, _check, _replay, _stats, _explain, _daemons)
    for add in (_serve,) if command == "serve" else every:
        add(commands)
    return parser


def _watching(sub: Parser) -> None:
    sub.add_argument("--observe", action="store_true", help="count and report, but forward every call untouched")
    sub.add_argument("--record", metavar="FILE", help="append each call, with its values, to a calls file")


def _mcp_server(sub: Parser) -> None:
    sub.add_argument(
        "--url", metavar="URL", action=_Once, help="an MCP server that speaks Streamable HTTP, in place of a command"
    )
    sub.add_argument(
        "--header",
        metavar="'NAME: VALUE'",
        action="append",
        default=[],
        help="to send to --url; ${VARIABLE} in it is read from the environment; may be repeated",
    )
    sub.add_argument("--name", metavar="NAME", help="the server's name in settings and counts (default: its own)")


def _run(commands: _Commands) -> None:
    sub = commands.add("run", "Run an agent, with a gateway in front of its models.", reports=False)
    sub.add_argument(
        "--upstream", metavar="URL", action=_Once, help="the model's base URL (default: the agent's variable's)"
    )
    apis = ("openai", "anthropic", "ollama", "gemini")
    sub.add_argument("--api", choices=apis, default="openai", help="of --upstream and --port (default: openai)")
    sub.add_argument("--port", metavar="N", type=int, default=0, help="for an agent that has its base URL in a file")
    _repairing_replies(sub)
    sub.add_argument("agent", metavar="AGENT", nargs=argparse.REMAINDER, help="-- and the agent's command")


def _gateway(commands: _Commands) -> None:
    sub = commands.add("gateway", "Repair a model's replies, as an HTTP server in front of its API.", reports=False)
    sub.add_argument(
        "--upstream", metavar="URL", action=_Once, required=True, help="the base URL that the agent uses now"
    )
    sub.add_argument("--port", metavar="N", type=int, default=8484, help="default: 8484; 0 picks a free one")
    sub.add_argument("--host", metavar="H", default="127.0.0.1", help="the address to bind (default: loopback)")
    _repairing_replies(sub)


def _repairing_replies(sub: Parser) -> None:
    sub.add_argument("--allow-host", metavar="NAME", action="append", default=[], help="a further Host or Origin")
    sub.add_argument("--retries", metavar="N", type=int, default=2, help="after a refusal (default: 2)")
    sub.add_argument("--timeout", metavar="SECONDS", type=float, default=600, help="of silence (default: 600)")
    sub.add_argument("--dialect", metavar="NAME", action="append", default=[], help=_DIALECT)
    _watching(sub)


def _mcp(commands: _Commands) -> None:
    mcp = commands.add("mcp", "Repair the calls to an MCP server, as a proxy in front of it.", reports=False)
    mcp.add_argument("--model", metavar="ID", help=f"{_MODEL} and for the counters")
    mcp.add_argument("--posture", choices=POSTURES, help=_POSTURE)
    mcp.add_argument("--listen", metavar="[HOST:]PORT", help="serve HTTP, on loopback by default; 0 picks a free port")
    _watching(mcp)
    for sub in (mcp, commands.add("snapshot", "Print an MCP server's tools as a tool file.")):
        _mcp_server(sub)
        sub.add_argument("server", metavar="COMMAND", nargs=argparse.REMAINDER, help="-- and the server's command")


def _serve(commands: _Commands) -> None:
    sub = commands.add("serve", "Serve JSON-RPC on standard input and output.", reports=False)
    sub.add_argument("--shared", action="store_true", help="relay to the workspace's daemon, starting it if need be")
    # Editors' LSP clients add this by themselves.
    sub.add_argument("--stdio", action="store_true", help=argparse.SUPPRESS)


def _repair(commands: _Commands) -> None:
    repair = commands.add("repair", "Repair one call. Exits 0, or 1 on a refusal.")
    reply = commands.add("reply", "Repair a saved response, or a reply's plain text. Exits 0, or 1 on a refusal.")
    for sub in (repair, reply):
        sub.add_argument("--tools", metavar="FILE", action="append", help=_TOOLS)
        sub.add_argument("--model", metavar="ID", help=_MODEL)
        sub.add_argument("--posture", choices=POSTURES, help=_POSTURE)
        sub.add_argument("--confirmed", action="store_true", help="skip the checks that only ask the model")
    repair.add_argument("--finish-reason", metavar="REASON", help="the provider's stop reason")
    repair.add_argument("name", metavar="NAME", help="the tool name that the model sent")
    repair.add_argument("arguments", metavar="ARGUMENTS", nargs="?", help="the model's text (default: standard input)")
    reply.add_argument("--finish-reason", metavar="REASON", help="the stop reason of plain text (default: stop)")
    reply.add_argument("--max-tokens", metavar="N", type=int, help="the request's limit, to compare with the usage")
    reply.add_argument("--dialect", metavar="NAME", action="append", default=[], help=_DIALECT)
    reply.add_argument("file", metavar="FILE", nargs="?", default="-", help="the reply (default: standard input)")


def _check(commands: _Commands) -> None:
    sub = commands.add("check", "Lint the tool files and settings, and run the calls files. Exits 1 on an error.")
    formats = ("text", "json", "github", "sarif")
    sub.add_argument("--format", choices=formats, help="github prints annotations for Actions")
    sub.add_argument("--no-hints", action="store_true", help="show only errors and warnings")
    sub.add_argument("--all-hints", "--all", action="store_true", help="list findings that many tools share one by one")
    sub.add_argument(
        "--target",
        metavar="NAME",
        action="append",
        help="a provider, openai-strict or anthropic-strict; may be repeated (default: the settings' providers)",
    )
    severities = ("error", "warning", "hint")
    sub.add_argument("--fail-on", choices=severities, default="error", help="exit 1 from this up (default: error)")
    sub.add_argument("--fix", action="store_true", help="apply the safe fixes")
    sub.add_argument("--diff", action="store_true", help="print the safe fixes, and change no file")
    _mcp_server(sub)
    sub.add_argument(
        "paths",
        metavar="PATH",
        nargs="*",
        help="files or folders (default: the workspace), or -- and a server's command",
    )


def _replay(commands: _Commands) -> None:
    sub = commands.add("replay", "Run the calls in a log or a transcript, and count what comes of them.")
    sub.add_argument("--tools", metavar="FILE", action="append", help=_TOOLS)
    sub.add_argument("--model", metavar="ID", help="the model of calls that name none")
    sub.add_argument("--posture", choices=POSTURES, help="the posture for calls that name none")
    sub.add_argument("--html", metavar="FILE", nargs="?", const="-", help="write one page (default: standard output)")
    sub.add_argument("log", metavar="LOG", nargs="+", help="a log, a folder of logs, or - for standard input")


def _stats(commands: _Commands) -> None:
    sub = commands.add("stats", "Show how the calls of this workspace have fared, worst first.")
    sub.add_argument("--tool", metavar="NAME", help="only this tool's calls")
    sub.add_argument("--model", metavar="ID", help="only this model's calls")
    sub.add_argument("--since", metavar="WHEN", help="only calls from a date, or from a time ago such as 7d")
    sub.add_argument("--html", metavar="FILE", nargs="?", const="-", help="write one page (default: standard output)")


def _explain(commands: _Commands) -> None:
    sub = commands.add("explain", "Show the reference for a rule or a code, or list them all.")
    sub.add_argument("rule", metavar="RULE", nargs="?")


def _daemons(commands: _Commands) -> None:
    commands.add("status", "List the running daemons.")
    stop = commands.add("stop", "Stop this workspace's daemon.")
    stop.add_argument("--all", action="store_true", help="stop every workspace's")
    # Without help, so that it is not listed: only a relay runs it.
    daemon = commands.all.add_parser("daemon")
    daemon.add_argument("--root", required=True)
    daemon.add_argument("--idle", type=float, default=15 * 60)
