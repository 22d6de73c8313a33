"""Restarts the server after a crash, and gives the new process the same tools and subscription."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from types import EllipsisType
from typing import Any

from .._errors import ArgrepairError, ServerUnavailable
from .._json import dumps
from .forks import INHERITED
from .process import Ended, Process

_ATTEMPTS = 4

Listener = Callable[[str | None, Any], None]


class Session:
    """Sends requests one at a time, and again after a crash, which is safe since a repair has no effects."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str] | None, timeout: float) -> None:
        self._command, self._env, self._timeout = command, env, timeout
        self.is_closed = False
        self.listeners: set[Listener] = set()
        self.start_afresh()
        INHERITED.add(self)

    def start_afresh(self) -> None:
        self._turn = threading.Lock()
        self._forget()

    def _forget(self) -> None:
        self._process: Process | None = None
        self._loaded: str | None = None
        self._names: list[str] = []
        self._rejected: dict[str, str] = {}
        self._is_subscribed = False

    def request(self, method: str, params: str, tools: str | EllipsisType | None) -> tuple[Any, dict[str, str]]:
        """Send a request with exactly `tools` registered. Returns its result, and why any tools were rejected.

        `params` and `tools` are JSON text. Without `tools`, the server uses the workspace's tool files. A request
        that carries its own tools passes `...`, which keeps whichever are registered.
        """
        deadline = time.monotonic() + self._timeout
        late = ServerUnavailable(f"argrepair did not answer within {self._timeout:g} seconds")
        if not self._turn.acquire(timeout=self._timeout):
            raise late
        try:
            for attempt in range(_ATTEMPTS):
                try:
                    process = self._ready(tools, deadline)
                    return process.request(method, params, deadline), self._rejected
                except Ended as error:
                    reason = str(error)
                    self._drop()
                    time.sleep(0.05 * attempt)
            raise ServerUnavailable(f"argrepair ended {_ATTEMPTS} times without answering: {reason}")
        except TimeoutError:
            self._drop()
            raise late from None
        finally:
            self._turn.release()

    def _ready(self, tools: str | EllipsisType | None, deadline: float) -> Process:
        if self.is_closed:
            raise ArgrepairError("the client is closed")
        # Going back to the tool files takes a new process: a connection that has registered tools never sees them.
        if self._process is None or not self._process.is_usable or (tools is None and self._loaded is not None):
            self._drop()
            self._process = Process(self._command, self._env, self._tell)
        process = self._process
        if self.listeners and not self._is_subscribed:
            process.request("repair/subscribe", "{}", deadline)
            self._is_subscribed = True
        if isinstance(tools, str) and tools != self._loaded:
            self._load(process, tools, deadline)
        return process

    def _load(self, process: Process, tools: str, deadline: float) -> None:
        self._loaded = ""  # matches no tools, so an interrupted load is done again
        if self._names:
            process.request("repair/unregisterTools", dumps({"names": self._names}), deadline)
        answer = process.request("repair/registerTools", f'{{"tools": {tools}}}', deadline)
        self._names, self._loaded = answer["registered"], tools
        self._rejected = {item["name"]: item["message"] for item in answer["rejected"]}

    def _drop(self) -> None:
        if self._process:
            self._process.close(at_once=True)
        self._forget()

    def _tell(self, method: str | None, params: Any) -> None:
        for listener in tuple(self.listeners):
            listener(method, params)

    def close(self) -> None:
        self.is_closed = True
        if process := self._process:
            process.close()
        self._tell(None, None)
