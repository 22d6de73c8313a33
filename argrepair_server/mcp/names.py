"""A server's name in the settings and the counts. It must be the same in every run, and in a snapshot."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from .message import Message

MAX_NAME = 100
# What the Python SDKs call a server that has no name. FastMCP's is another at each start.
_PLACEHOLDER = re.compile(r"mcp-server|FastMCP\w*(?:-[0-9a-f]{4})?")
_SCRIPT = re.compile(r"[^-][^=]*\.(?:py|[cm]?[jt]s|rb|php|sh|jar|dll)")
_SAYS_NOTHING = ("server", "main", "__main__", "index", "app", "cli", "src", "dist", "build", "bin", "lib")
_RUNNERS = ("npx", "bunx", "uvx")
_PACKAGE = re.compile(r"(@?\w[\w./-]*)(?:(?:@|==)[\w.^~-]+)?")


class ServerNaming(NamedTuple):
    """The name that `--name` gave the server, and the one to use if the server gives none."""

    chosen: str | None
    fallback: str


def name_in(answer: Message) -> str | None:
    """Reads the server's name, which `initialize` has in one era, and any result may have in the other."""
    name = answer.string("result", "serverInfo", "name")
    name = name or answer.string("result", "_meta", "io.modelcontextprotocol/serverInfo", "name") or ""
    return None if _PLACEHOLDER.fullmatch(name) else tidy(name) or None


def tidy(name: str) -> str:
    return "".join(filter(str.isprintable, name[:MAX_NAME])).strip()


def name_of_command(command: Sequence[str]) -> str:
    """Names a command by its script, module, package or program. Any other argument may be a secret."""
    program = os.path.basename(command[0]).removesuffix(".exe").removesuffix(".cmd")
    for before, word in zip(["", *command], command, strict=False):
        if _SCRIPT.fullmatch(word) and os.path.isfile(word):
            parts = os.path.splitext(os.path.abspath(word))[0].split(os.sep)
            return tidy(next((part for part in reversed(parts) if part and part not in _SAYS_NOTHING), parts[-1]))
        is_run = before == "-m" and program.startswith(("python", "uv"))
        is_run = is_run or (program in _RUNNERS and before in (command[0], "-y", "--yes"))
        if is_run and (package := _PACKAGE.fullmatch(word)):
            return tidy(package[1])
    return tidy(program)
