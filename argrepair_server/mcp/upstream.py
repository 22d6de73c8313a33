"""The MCP server's process, and the requests that we make of it ourselves."""

import contextlib
import itertools
import os
import queue
import shutil
import subprocess
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..rpc.messages import encode
from ..syntax.values import Json
from .lines import members_of, string, value

ANSWER_SECONDS = 60.0
_MAX_PAGES = 1000


class UpstreamError(Exception):
    def __init__(self, message: str, error: Json = None) -> None:
        super().__init__(message)
        self.error = error


class Listing(NamedTuple):
    tools: list[Json]
    seconds: float | None
    """How long it stays fresh, if the server says."""


class Upstream:
    def __init__(self, command: Sequence[str], on_line: Callable[[bytes], None]) -> None:
        """`on_line` gets every line but the answers to `request`. Raises OSError."""
        # On Windows, only a search finds npx.cmd for npx.
        program = shutil.which(command[0]) or command[0]
        self.process = subprocess.Popen([program, *command[1:]], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._on_line = on_line
        self._writing = threading.Lock()
        # No client can have chosen an id that starts like this.
        self._prefix = f"argrepair-{os.urandom(8).hex()}-"
        self._numbers = itertools.count()
        self._waiting: dict[str, queue.SimpleQueue[Json]] = {}
        self._has_ended = False
        self.reader = threading.Thread(target=self._read, daemon=True)

    def send(self, line: bytes) -> None:
        assert self.process.stdin
        with self._writing, contextlib.suppress(OSError, ValueError):  # its exit is noticed elsewhere
            self.process.stdin.write(line)
            self.process.stdin.flush()

    def close_input(self) -> None:
        assert self.process.stdin
        with self._writing, contextlib.suppress(OSError):
            self.process.stdin.close()

    def _read(self) -> None:
        prefix = self._prefix.encode()
        for line in self.process.stdout or ():
            members = members_of(line) if prefix in line else {}
            id = string(members, "id") or ""
            if not id.startswith(self._prefix) or "method" in members:
                self._on_line(line)
            elif answers := self._waiting.get(id):
                answers.put({key: value(raw) for key, raw in members.items()})
        self._has_ended = True
        for answers in tuple(self._waiting.values()):
            answers.put(None)

    def request(self, method: str, params: dict[str, Json]) -> dict[str, Json]:
        """Raises UpstreamError."""
        id = f"{self._prefix}{next(self._numbers)}"
        answers = self._waiting[id] = queue.SimpleQueue()
        try:
            self.send(encode({"jsonrpc": "2.0", "id": id, "method": method, "params": params}) + b"\n")
            answer = None if self._has_ended else answers.get(timeout=ANSWER_SECONDS)
        except queue.Empty:
            raise UpstreamError(f"the server did not answer {method} within {ANSWER_SECONDS:g} seconds") from None
        finally:
            del self._waiting[id]
        if answer is None:
            raise UpstreamError(f"the server ended before it answered {method}")
        if not isinstance(answer.get("result"), dict):
            error = answer["error"] if isinstance(answer.get("error"), dict) else {}
            raise UpstreamError(f"the server refused {method}: {str(error.get('message'))[:300]}", error)
        return dict(answer["result"])

    def list_tools(self, meta: dict[str, Json] | None) -> Listing:
        """Every page. Raises UpstreamError."""
        params: dict[str, Json] = {"_meta": meta} if meta else {}
        tools, lives, cursors = [], [], set()
        for _ in range(_MAX_PAGES):
            page = self.request("tools/list", params)
            if not isinstance(page.get("tools"), list):
                raise UpstreamError("the server's answer to tools/list has no tools")
            tools += page["tools"]
            lives += [page["ttlMs"] / 1000] if type(page.get("ttlMs")) in (int, float) else []
            cursor = page.get("nextCursor")
            # An empty cursor is a valid one, but one seen before leads only to the same page.
            if not isinstance(cursor, str) or cursor in cursors:
                by_name = {str(tool.get("name")) if isinstance(tool, dict) else None: tool for tool in tools}
                return Listing(list(by_name.values()), min(lives, default=None))
            cursors.add(cursor)
            params = {**params, "cursor": cursor}
        raise UpstreamError(f"the server lists its tools on more than {_MAX_PAGES:,} pages")
