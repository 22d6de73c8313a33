"""Between an MCP client and its server. Whatever it need not change goes through as the bytes that came."""

import contextlib
import queue
import threading
from collections.abc import Sequence
from typing import BinaryIO

import msgspec
from cachetools import FIFOCache

from ..host.log import log_bug
from ..rpc.messages import INTERNAL_ERROR, PARSE_ERROR, early_id, error_response
from ..rpc.reporter import Reporter
from ..workspace.workspace import Workspace
from .calls import Answer, Calls, Options, with_hints
from .catalogue import Catalogue
from .lines import Members, id_key, members_of, string
from .upstream import Upstream

_MAX_QUEUED = 1024
_MAX_AWAITED = 10_000
_LAST_WORDS_SECONDS = 2.0


class Proxy:
    def __init__(self, command: Sequence[str], workspace: Workspace, options: Options, output: BinaryIO) -> None:
        """Raises OSError if the server cannot be started."""
        self.upstream = Upstream(command, self._from_server)
        self._output = output
        self._writing = threading.Lock()
        self._catalogue = Catalogue(self.upstream)
        self._reporter = Reporter(workspace)
        self._calls = Calls(workspace, self._catalogue, self._reporter, options)
        self._queue: queue.Queue[tuple[bytes, Members] | None] = queue.Queue(_MAX_QUEUED)
        self._held: dict[str, bool] = {}
        """The calls not yet forwarded, and whether the client still wants each."""
        self._hints: FIFOCache[str, tuple[str, ...]] = FIFOCache(_MAX_AWAITED)
        """For the answers that are still to come. Some never do, so the oldest make room."""
        self._hinting = threading.Lock()

    def run(self, input: BinaryIO) -> int:
        """Returns the server's exit status."""
        self.upstream.reader.start()
        threading.Thread(target=self._read_client, args=(input,), daemon=True).start()
        threading.Thread(target=self._forward, daemon=True).start()
        status = self.upstream.process.wait()
        # A child of the server may hold its output open, but what the server itself wrote must get through.
        self.upstream.reader.join(_LAST_WORDS_SECONDS)
        while self._writing.locked() and self.upstream.reader.is_alive():
            self.upstream.reader.join(_LAST_WORDS_SECONDS)
        self._reporter.close()
        return status if status >= 0 else 128 - status

    def _to_client(self, line: bytes) -> None:
        try:
            with self._writing:
                self._output.write(line)
                self._output.flush()
        except OSError:
            self.upstream.process.terminate()

    def _read_client(self, input: BinaryIO) -> None:
        with contextlib.suppress(OSError):
            for line in input:
                for single in _unbatched(line):
                    self._from_client(single)
        self._queue.put(None)

    def _from_client(self, line: bytes) -> None:
        message = members_of(line) if _is_utf8(line) else {}
        method = string(message, "method")
        if not message and b"tools/call" in line:
            # A more forgiving server might run it unchecked.
            self._to_client(error_response(early_id(line), PARSE_ERROR, "The message is not UTF-8 JSON.") + b"\n")
        elif message and method is None:
            # An answer to the server does not wait in line: the server may need it to list its tools.
            self.upstream.send(line)
        else:
            if method == "tools/call":
                self._held[id_key(message.get("id"))] = True
            elif method == "notifications/cancelled":
                key = id_key(members_of(message.get("params")).get("requestId"))
                self._held.update({key: False} if key in self._held else {})
            self._queue.put((line, message))

    def _forward(self) -> None:
        """In the order sent, though a call may have to wait for the list of tools."""
        while item := self._queue.get():
            line, message = item
            method = string(message, "method")
            if method == "tools/call":
                self._call(line, message)
                continue
            if method == "tools/list":
                self._catalogue.expire()  # the model may be about to see newer tools than ours
            self.upstream.send(line)
        self.upstream.close_input()

    def _call(self, line: bytes, message: Members) -> None:
        key = id_key(message.get("id"))
        try:
            decision = self._calls.decide(line, message)
        except Exception as error:
            log_bug(error)
            text = "argrepair failed on this call, which was not run. See its log."
            decision = Answer(error_response(bytes(message.get("id", b"null")), INTERNAL_ERROR, text) + b"\n")
        if not self._held.pop(key, True):
            return
        if isinstance(decision, Answer):
            self._to_client(decision.line)
            return
        if decision.hints:
            with self._hinting:
                self._hints[key] = decision.hints
        self.upstream.send(decision.line)

    def _from_server(self, line: bytes) -> None:
        if self._hints or b"list_changed" in line:
            message = members_of(line)
            if string(message, "method") == "notifications/tools/list_changed":
                self._catalogue.expire()
            elif "id" in message and "method" not in message:
                with self._hinting:
                    hints = self._hints.pop(id_key(message["id"]), None)
                line = (hints and with_hints(message, hints)) or line
        self._to_client(line)


def _is_utf8(line: bytes) -> bool:
    try:
        return line.isascii() or bool(line.decode())
    except UnicodeError:
        return False


def _unbatched(line: bytes) -> list[bytes]:
    """A batch that holds a call is taken apart, so that the call is checked like any other."""
    if line.lstrip().startswith(b"["):
        with contextlib.suppress(msgspec.DecodeError, RecursionError):
            items = [bytes(item) + b"\n" for item in msgspec.json.decode(line, type=list[msgspec.Raw])]
            if any(string(members_of(item), "method") == "tools/call" for item in items):
                return items
    return [line]
