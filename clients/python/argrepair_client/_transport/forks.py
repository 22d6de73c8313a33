"""Resets the clients in a forked child, which has every lock and pipe but none of the threads that used them."""

import os
import threading
import weakref
from typing import Protocol


class Inherited(Protocol):
    def start_afresh(self) -> None:
        """Drop what belongs to the parent. It is called in the child before any of the child's own code."""


INHERITED: weakref.WeakSet[Inherited] = weakref.WeakSet()
NO_FORK = threading.RLock()
"""A fork waits for whoever holds it."""


def _in_child() -> None:
    NO_FORK.release()
    for item in list(INHERITED):
        item.start_afresh()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=NO_FORK.acquire, after_in_parent=NO_FORK.release, after_in_child=_in_child)
