import gc
import re

import argrepair_server.cli.server  # noqa: F401
from argrepair_server.core.syntax.patterns import Uncompiled, regex


def test_every_pattern_compiles():
    """A slip in one would otherwise show only in the call that first needs it."""
    patterns = [item for item in gc.get_objects() if type(item) is Uncompiled]
    assert len(patterns) > 50
    for pattern in patterns:
        re.compile(pattern.pattern, pattern.flags)


def test_flags_are_kept():
    assert regex("a.", re.DOTALL | re.IGNORECASE).sub("-", "A\nb") == "-b"
