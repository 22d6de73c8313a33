"""The file that `--record` keeps, with a line of `repair/toolCall`'s params for each call."""

import os

from msgspec import Raw

from ..core.cascade.base.result import Encoded
from ..core.syntax.values import Json
from ..service.service import Request
from ..system.log import warn
from .messages import encode


def _as_params(request: Request, **more: Json) -> bytes:
    """With an object's JSON exactly as it was sent."""
    sent = request.arguments
    arguments = sent.text.encode() if isinstance(sent, Encoded) else encode(sent)
    known = {"model": request.model, "finishReason": request.finish_reason, "server": request.server, **more}
    rest = {key: Raw(encode(value)) for key, value in known.items() if value}
    return encode({"name": Raw(encode(request.name)), "arguments": Raw(arguments), **rest})


class CallsFile:
    def __init__(self, path: str) -> None:
        """Raises OSError."""
        # It will hold the values of calls, so it is the user's alone.
        self._file: int | None = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)

    def add(self, request: Request, tool: Json = None) -> None:
        """`tool` is a definition for the line to carry."""
        try:
            if self._file is not None:
                os.write(self._file, _as_params(request, tool=tool) + b"\n")
        except OSError as error:
            warn(f"--record has stopped: {error.strerror}")
            self._file = None
