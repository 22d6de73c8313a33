"""The file that `--record` keeps, with a line of `repair/toolCall`'s params for each call."""

import contextlib
import os
import stat

from msgspec import Raw

from ..core.cascade.base.result import Encoded, Outcome
from ..core.syntax.values import Json
from ..service.mcp_calls import McpCall
from ..service.service import Request, Service, ToolSource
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
        self._file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        self._path, self._is_failing = os.path.abspath(path), False

    def add(self, request: Request, outcome: Outcome | None = None, **more: Json) -> None:
        """Appends a line, or loses it with a warning. With `outcome`, it has all that a replay needs to agree."""
        if outcome:
            # A host lets a doubtful call on once it has asked, which one line does not show.
            is_confirmed = outcome.result.handling != "ask" and bool(outcome.redacted or outcome.dialect)
            more |= {"dialect": outcome.dialect, "confirmed": is_confirmed}
            more |= {"posture": request.posture and request.posture.name.lower()}
            more |= {"tool": outcome.tool and outcome.tool.tool.definition}
        line = b"\n" * self._ends_mid_line() + _as_params(request, **more) + b"\n"
        try:
            why = "the disk or the file is full" if os.write(self._file, line) < len(line) else None
        except OSError as error:
            why = error.strerror
        if why and not self._is_failing:
            warn(f"--record is losing calls: {why}")
        self._is_failing = bool(why)

    def _ends_mid_line(self) -> bool:
        """Tells whether a write was cut short, by this process or by another, and so would spoil the next line."""
        with contextlib.suppress(OSError):
            if stat.S_ISREG(os.fstat(self._file).st_mode):
                with open(self._path, "rb", buffering=0) as file:
                    file.seek(-1, os.SEEK_END)  # an empty file raises
                    return file.read(1) != b"\n"
        return False


class RecordedCall(McpCall):
    """A call to an MCP server that is written down. If its verdict awaits the server's answer, so does its line."""

    def __init__(self, service: Service, request: Request, tools: ToolSource, file: CallsFile) -> None:
        super().__init__(service, request, tools)
        self._unwritten: CallsFile | None = file

    def begin(self) -> McpCall:
        if not self.awaits_answer:
            self._write(None)
        return super().begin()

    def conclude(self, error: str | None, *, is_over: bool = True) -> str | None:
        self._write({"error": error} if is_over else None)
        return super().conclude(error, is_over=is_over)

    def _write(self, answer: Json) -> None:
        file, self._unwritten = self._unwritten, None
        if file:
            file.add(self._request, self.outcome, host=True, answer=answer)
