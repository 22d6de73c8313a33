"""`argrepair repair`: arguments on standard output, and everything else on standard error."""

import argparse
import sys

from ..core.policy.posture import POSTURES
from ..service.service import Request, Service
from ..system.environment import is_disabled
from . import UsageError
from .inputs import open_workspace, read_text, require_tools
from .results import describe, print_json


def _arguments(given: str | None) -> str | None:
    if given is not None and given != "-":
        # In an ASCII locale, Python keeps the bytes that it cannot decode as surrogates.
        return given.encode(errors="surrogateescape").decode(errors="surrogateescape")
    if given is None and (sys.stdin is None or sys.stdin.isatty()):
        return None
    return read_text("-")


def run(options: argparse.Namespace) -> int:
    workspace = open_workspace(options)
    toolbox, rejected = require_tools(workspace, options.tools)
    if options.name in rejected:
        raise UsageError(f"{', '.join(options.tools)}: the definition of {options.name} cannot be used")
    posture = POSTURES.get(options.posture)
    arguments, reason = _arguments(options.arguments), options.finish_reason
    request = Request(options.name, arguments, reason, options.model, posture, confirmed=options.confirmed)
    result = Service(lambda: workspace.settings, disabled=is_disabled()).repair(request, toolbox).result
    if options.json:
        print_json(result.to_dict())
    else:
        describe(result)
        if result.arguments is not None:
            print_json(result.arguments)
    return 1 if result.arguments is None else 0
