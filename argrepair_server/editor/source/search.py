"""One editor's search of the source: what it wants found, and the latest answer."""

import contextlib
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Mapping

from ...system.log import log
from ...workspace.view import View
from ..locate.found import SUFFIXES, Definition, Wanted
from . import searcher
from .searcher import Question

_PATIENCE = 2.0
_SHORTEST_PAUSE = 0.5
_LONGEST_PAUSE = 30.0
_PAUSE_PER_SEARCH = 50
"""Looking for changes on disk takes about a fiftieth of the time."""


class Search:
    def __init__(self, view: View) -> None:
        self._view = view
        self.found: Mapping[Wanted, Definition] = {}
        """Replaced whole, never changed."""
        self._turn = threading.Condition()
        self._asked = self._answered = Question(frozenset(), {})
        self._deadline = 0.0
        self._is_saved = self._is_closed = False
        self._thread: threading.Thread | None = None
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, tools: Iterable[Wanted]) -> bool:
        """Whether `found` is up to date. It waits a moment, so that nothing shows in one place only to move."""
        wanted = frozenset(tools)
        question = Question(wanted, self._view.open_texts(SUFFIXES) if wanted else {})
        with self._turn:
            if question != self._asked and not self._is_closed:
                if self._asked is self._answered:
                    self._deadline = time.monotonic() + _PATIENCE
                self._asked = question
                self._turn.notify_all()
                if self._thread is None:
                    self._thread = threading.Thread(target=self._run, name="source", daemon=True)
                    self._thread.start()
            return self._turn.wait_for(lambda: self._asked is self._answered, self._deadline - time.monotonic())

    def saved(self) -> None:
        with self._turn:
            self._is_saved = True
            self._turn.notify_all()

    def close(self) -> None:
        with self._turn:
            self._is_closed = True
            self._turn.notify_all()
            if self._process:
                self._process.kill()

    def _run(self) -> None:
        next_look = 0.0
        while True:
            with self._turn:
                self._turn.wait_for(self._is_called, max(next_look - time.monotonic(), 0))
                if self._is_closed:
                    return self._stop()
                asked, start = self._asked, time.monotonic()
                is_new = not asked.wanted <= self._answered.wanted
                looks, self._is_saved = is_new or self._is_saved or start >= next_look, False
            found = self._answer(asked._replace(looks_at_disk=looks)) if asked.wanted else {}
            if looks:
                pause = 0 if is_new else (time.monotonic() - start) * _PAUSE_PER_SEARCH
                pause = max(pause, _SHORTEST_PAUSE) if self._process else _LONGEST_PAUSE
                next_look = time.monotonic() + min(pause, _LONGEST_PAUSE)
            with self._turn:
                is_news = asked is not self._answered or found is not None
                self.found, self._answered = self.found if found is None else found, asked
                self._turn.notify_all()
            if is_news:
                self._view.workspace.feed.changed()

    def _is_called(self) -> bool:
        return self._asked is not self._answered or self._is_saved or self._is_closed

    def _answer(self, question: Question) -> dict[Wanted, Definition] | None:
        """None if it is the same as the last."""
        try:
            opening = b"" if self._process else pickle.dumps(self._view.workspace.root)
            process = self._process = self._process or _start()
            assert process.stdin and process.stdout
            process.stdin.write(opening + pickle.dumps(question))
            process.stdin.flush()
            found: dict[Wanted, Definition] | None = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            if not self._is_closed:
                log("The search of the source ended early, and will be started again.")
            self._stop()
            return {}
        return found

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with contextlib.suppress(OSError), process:
                process.kill()


def _start() -> subprocess.Popen[bytes]:
    # Without -P, a file in the workspace could stand in for a module, and be run.
    command = [sys.executable, "-P", "-c", f"import {searcher.__name__} as searcher; searcher.main()"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
