"""A forked child has copies of every lock and pipe, but none of the threads that were using them."""

import os
import threading
import weakref
from typing import Protocol


class Inherited(Protocol):
    def start_afresh(self) -> None:
        """Called in the child, before any of its own code runs."""


INHERITED: weakref.WeakSet[Inherited] = weakref.WeakSet()
NO_FORK = threading.RLock()
"""A fork waits for whoever holds it."""


def _in_child() -> None:
    NO_FORK.release()
    for item in list(INHERITED):
        item.start_afresh()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=NO_FORK.acquire, after_in_parent=NO_FORK.release, after_in_child=_in_child)
