"""One server process. Threads do all its reading and writing, so that a caller can always time out."""

import contextlib
import json
import os
import queue
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Any

from .._errors import ArgrepairError, ServerUnavailable
from .forks import INHERITED, NO_FORK

_EXIT_SECONDS = 5.0


class Ended(Exception):
    """The process ended before it answered. The message is the end of its standard error, or its exit status."""


class Process:
    def __init__(
        self, command: Sequence[str], env: Mapping[str, str] | None, on_message: Callable[[str | None, Any], None]
    ) -> None:
        """Start the server. `on_message` gets each notification's method and params, and None at the process's end."""
        pipe, env = subprocess.PIPE, {**os.environ, **(env or {})}
        try:
            # Popen waits for a pipe to close, which a child forked meanwhile would keep open.
            with NO_FORK:
                # In a session of its own, so that Ctrl-C in the agent's terminal is the agent's to handle.
                self._popen = subprocess.Popen(
                    command, stdin=pipe, stdout=pipe, stderr=pipe, env=env, start_new_session=True
                )
                INHERITED.add(self)
        except OSError as error:
            raise ServerUnavailable(f"argrepair cannot be started as {command[0]}: {error.strerror}") from None
        self._on_message = on_message
        self._outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._complaints: deque[str] = deque(maxlen=3)
        self._id = 0
        self._has_ended = False
        self._listening = threading.Thread(target=self._read_complaints, args=(self._popen.stderr,), daemon=True)
        self._listening.start()
        threading.Thread(target=self._write, args=(self._popen.stdin,), daemon=True).start()
        threading.Thread(target=self._read, args=(self._popen.stdout,), daemon=True).start()

    @property
    def is_usable(self) -> bool:
        return not self._has_ended

    def start_afresh(self) -> None:
        """Let go of the parent's server, which ends only when every copy of its input is closed."""
        INHERITED.discard(self)
        self._popen.returncode = 0  # so that it is neither waited for nor killed
        nowhere = os.open(os.devnull, os.O_RDWR)
        for pipe in (self._popen.stdin, self._popen.stdout, self._popen.stderr):
            if pipe and not pipe.closed:
                # To close it would need its lock, and could send half a request a second time.
                os.dup2(nowhere, pipe.fileno(), inheritable=False)
        os.close(nowhere)

    def request(self, method: str, params: str, deadline: float) -> Any:
        """Send one request, with `params` as JSON text, and wait. Raises Ended, TimeoutError or ArgrepairError."""
        self._id += 1
        self._outgoing.put(
            f'{{"jsonrpc": "2.0", "id": {self._id}, "method": "{method}", "params": {params}}}\n'.encode()
        )
        while True:
            try:
                answer = self._answers.get(timeout=max(deadline - time.monotonic(), 0))
            except queue.Empty:
                raise TimeoutError from None
            if answer is None:
                self._listening.join(1)
                raise Ended(" ".join(self._complaints) or f"it exited with status {self._popen.poll()}")
            if answer.get("id") in (self._id, None):  # skip answers to earlier, interrupted requests
                break
        if "error" in answer:
            raise ArgrepairError(f"{method}: {answer['error']['message']}")
        return answer["result"]

    def close(self, *, at_once: bool = False) -> None:
        self._has_ended = True
        self._outgoing.put(None)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._popen.wait(0 if at_once else _EXIT_SECONDS)
        self._popen.kill()
        self._popen.wait()

    def _write(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:
            while (data := self._outgoing.get()) is not None:
                pipe.write(data)
                pipe.flush()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe, contextlib.suppress(ValueError):  # a line cut off by a kill
            for line in pipe:
                message = json.loads(line)
                if "method" in message:
                    self._on_message(message["method"], message.get("params"))
                else:
                    self._answers.put(message)
        self._has_ended = True
        self._answers.put(None)
        self._on_message(None, None)

    def _read_complaints(self, pipe: IO[bytes]) -> None:
        with pipe:
            for line in pipe:
                self._complaints.append(line[:500].decode(errors="replace").strip())
