"""Keeping a program that repairs in its own process safe to fork."""

import importlib
import os

LOADED_LATE = (
    *("encodings.utf_8_sig", "hashlib", "json5", "rapidfuzz.distance", "regex"),
    *(
        "argrepair_server.core.providers.whole",
        "argrepair_server.core.reply.machine",
        "argrepair_server.service.memory",
    ),
)
"""What a repair may import on first use."""


def _load() -> None:
    for name in LOADED_LATE:
        importlib.import_module(name)


def load_before_forks() -> None:
    """A child would wait for ever for a module that another thread of its parent was still importing."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=_load)
