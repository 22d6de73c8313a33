"""`argrepair reply`: each call that may run on standard output, and everything else on standard error."""

import argparse
import sys

from ..core.policy.posture import POSTURES
from ..core.providers.recognise import provider_of
from ..core.reply.dialects import read_dialects
from ..core.reply.events import ReplyError
from ..core.syntax.patterns import regex
from ..core.syntax.values import Json, loads_exactly
from ..service.service import ReplyRequest, Service
from ..system.environment import is_disabled
from ..workspace.files.document import DocumentError, read_document
from . import UsageError
from .inputs import open_workspace, read_text, require_tools
from .results import describe, print_json

# JSON that starts with another key is the model's own text, as a bare call is.
_RESPONSE = regex(
    r"""(?:\s|//.*+|```\w*+)*+\{(?:\s|//.*+)*+["']?"""
    r"""(?:id|object|model|role|created|choices|candidates|output|message|content|reasoning|calls|finishReason)["']?\s*+:"""
)
_ARGUMENTS = regex(r"""["']?(?:name|arguments)["']?\s*+:""")
"""A call may start with its `id`."""


def _saved_response(text: str, name: str) -> Json:
    """None if `text` is plain."""
    try:
        value = loads_exactly(text)
    except (ValueError, RecursionError):
        if not _RESPONSE.match(text) or _ARGUMENTS.search(text, 0, 80):
            return None
        try:
            value = read_document(text)
        except DocumentError as error:
            raise UsageError(f"{name}: it starts as a saved response, but {error}") from None
    return value if provider_of(value) else None


def dialects_of(options: argparse.Namespace) -> frozenset[str]:
    try:
        return read_dialects(options.dialect)
    except ReplyError as error:
        raise UsageError(f"--dialect: {error}") from None


def run(options: argparse.Namespace) -> int:
    dialects = dialects_of(options)
    workspace = open_workspace(options)
    toolbox = require_tools(workspace, options.tools).toolbox
    text, name = read_text(options.file), "standard input" if options.file == "-" else options.file
    if not text.strip():
        raise UsageError(f"{name} is empty")
    reply = _saved_response(text, name)
    if reply is None:
        reply = {"content": text, "finishReason": options.finish_reason or "stop"}
    elif options.finish_reason:
        raise UsageError(f"{name} is a saved response, which has its own stop reason")
    request = ReplyRequest(
        reply,
        model=options.model,
        posture=POSTURES.get(options.posture),
        confirmed=options.confirmed,
        max_tokens=options.max_tokens,
        dialects=dialects,
    )
    try:
        repaired = Service(lambda: workspace.settings, disabled=is_disabled()).reply(request, toolbox)
    except ReplyError as error:
        raise UsageError(f"{name}: {error}") from None
    results = [call.outcome.result for call in repaired.calls]
    if options.json:
        print_json(repaired.to_dict())
    else:
        for result in results:
            describe(result)
            if result.arguments is not None:
                print_json({"name": result.name, "arguments": result.arguments})
        if not results:
            print("The reply has no calls.", file=sys.stderr)
    return int(any(result.arguments is None for result in results))
