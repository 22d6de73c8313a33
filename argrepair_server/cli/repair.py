"""`argrepair repair`: arguments on standard output, and everything else on standard error."""

import argparse
import sys

from ..host.environment import is_disabled
from ..host.text import TextError, decode
from ..policy.posture import POSTURES
from ..syntax.values import dumps
from ..workspace.service import Request, Service
from . import UsageError
from .inputs import load_tools, open_workspace


def _arguments(given: str | None) -> str | None:
    if given is not None and given != "-":
        # In an ASCII locale, Python keeps the bytes that it cannot decode as surrogates.
        return given.encode(errors="surrogateescape").decode(errors="surrogateescape")
    if given is None and (sys.stdin is None or sys.stdin.isatty()):
        return None
    try:
        return decode(sys.stdin.buffer.read())
    except TextError as error:
        raise UsageError(f"standard input: {error}") from None


def run(options: argparse.Namespace) -> int:
    workspace = open_workspace(options)
    toolbox, rejected = load_tools(workspace, options.tools)
    if options.name in rejected:
        raise UsageError(f"{options.tools}: the definition of {options.name} cannot be used")
    if not toolbox.by_name:
        raise UsageError(f"no tools were found in {workspace.root.path}; give a tool file with --tools")
    posture = POSTURES.get(options.posture)
    request = Request(options.name, _arguments(options.arguments), options.finish_reason, options.model, posture)
    result = Service(lambda: workspace.settings, disabled=is_disabled()).repair(request, toolbox).result
    escape = (sys.stdout.encoding or "").lower() != "utf-8"
    if options.json:
        print(dumps(result.to_dict(), ensure_ascii=escape))
    elif result.arguments is None:
        print(f"unrepairable: {', '.join(dict.fromkeys(problem.code for problem in result.problems))}", file=sys.stderr)
        print(result.error, file=sys.stderr)
    else:
        print(f"{result.status}: {result.name}", file=sys.stderr)
        for item in result.repairs:
            print(f"  {item.rule}: {item.message}", file=sys.stderr)
        for hint in () if result.repairs else result.hints:
            print(f"  {hint}", file=sys.stderr)
        print(dumps(result.arguments, ensure_ascii=escape))
    return 1 if result.arguments is None else 0
