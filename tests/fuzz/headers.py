"""Content-Length framing."""

import re

from tests.fuzz.harness import require
from tests.fuzz.streams import GOOD, LIMIT, check_stream, fuzz_framing
from tests.support.client import frame

SEEDS = [frame(GOOD), b"Content-Type: a/b\ncontent-length:  2 \n\n{}\r\n", b"Content-Length: 999\r\n\r\n" + GOOD]


def check(junk):
    items = check_stream(frame(GOOD) + junk + frame(GOOD))
    require(items[0] == GOOD, "the message before junk is lost")
    if re.search(rb"content-length:[ \t]*\d", junk, re.IGNORECASE):
        # A length in the junk rightly claims what follows it, but never more than the limit.
        items = check_stream(frame(GOOD) + junk + frame(GOOD) * (LIMIT // len(GOOD) + 2))
    require(len(items) > 1 and items[-1] == GOOD, "the message after junk is lost")


if __name__ == "__main__":
    fuzz_framing(check, SEEDS)
