"""The general paths alone, to compare the fast ones with."""

import contextlib
import re

from argrepair_server.core.cascade.engine import triggers
from argrepair_server.core.syntax import blob, escapes, reader

NEVER = re.compile("(?!)")
SLOW = [
    (blob, "_may_be_strict", lambda _: True),
    (blob, "_OPENING_FENCE", NEVER),
    (escapes, "_ONLY_SIMPLE", NEVER),
    (reader, "_EASY_MEMBER", NEVER),
    (reader.Reader, "scans_strings", False),
    (reader.Reader, "scans_containers", False),
    (triggers, "none_inside", lambda *_: False),
]


@contextlib.contextmanager
def without_fast_paths():
    # mock.patch is too slow for the fuzzer.
    fast = [(owner, name, getattr(owner, name)) for owner, name, _ in SLOW]
    try:
        for change in SLOW:
            setattr(*change)
        yield
    finally:
        for change in fast:
            setattr(*change)
