"""The `argrepair` command. A subcommand's module is imported only when it runs."""

import argparse
import contextlib
import gc
import importlib
import os
import shutil
import sys
from collections.abc import Iterator, Sequence

from ..system.log import warn
from .parser import make_parser


class UsageError(Exception):
    """Ends the command with its message and status 2."""


@contextlib.contextmanager
def without_collecting() -> Iterator[None]:
    """Spares the garbage collector what imports make, now and later, since none of it is garbage."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _parse(argv: list[str]) -> argparse.Namespace:
    """Sets `server` for the commands that can start one."""
    # `check -- FILE` names files, so what follows is a command only if it starts with something that can be run.
    at = argv.index("--") + 1 if argv[:1] == ["check"] and "--" in argv[:-1] else None
    has_server = at is not None and _is_program(argv[at])
    options = make_parser(argv[0] if argv else None).parse_args(argv[:at] if has_server else argv)
    if options.command == "check":
        options.server = argv[at:] if has_server else []
    elif "server" in options:
        options.server = options.server[options.server[:1] == ["--"] :]
        if not options.server and options.url is None:
            raise UsageError(f"give --url or the server's command, as in: argrepair {options.command} -- COMMAND")
    if "server" in options and options.server and options.url is not None:
        raise UsageError("give --url or the server's command, not both")
    return options


def _is_program(name: str) -> bool:
    return bool(shutil.which(name)) and not os.path.isdir(name) and not name.endswith((".json", ".json5", ".jsonl"))


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")
    try:
        options = _parse(list(sys.argv[1:] if argv is None else argv))
        if options.root is not None and not os.path.isdir(options.root):
            raise UsageError(f"--root {options.root}: no such folder")
        with without_collecting():
            command = importlib.import_module(f"{__name__}.{options.command}")
        status: int = command.run(options)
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
