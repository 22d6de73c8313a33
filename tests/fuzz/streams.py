"""What the two framings have to hold alike: nothing raises, no split matters, and junk costs no later message."""

import itertools
import json
import random
import re

from argrepair_server.rpc import framing, messages
from argrepair_server.rpc.framing import BadFrame, Framer
from tests.fuzz.harness import fuzz, require

LIMIT = 200
"""Stands in for the limit on a message, which no short input would reach."""
GOOD = b'{"jsonrpc":"2.0","id":7,"method":"repair/info","params":{}}'
PIECES = [
    *(b"Content-Length: ", b"content-length:", b"Content-Type: a/b", b"\r\n", b"\r\n\r\n", b"\xef\xbb\xbf", b"\xff"),
    *(b'{"jsonrpc":"2.0",', b'"id":', b'"method":', b'"params":', b'"result":', b"null", b"NaN", b"-Infinity"),
    *(b'"\\ud800"', b"\xc3\xa9", b"\xed\xa0\x80", b"\xef", b"\xbb", b"9" * 16, b" " * 40, b"x" * 70, b"[" * 50, GOOD),
]
ALPHABET = [*(bytes([byte]) for byte in range(128)), *(PIECES * 6)[:128]]


def decode(data):
    return b"".join([ALPHABET[byte] for byte in data])


def feed(stream, cuts):
    framer = Framer()
    chunks = [stream[start:end] for start, end in itertools.pairwise([0, *cuts, len(stream)]) if start < end]
    return [item for chunk in [*chunks, b""] for item in framer.feed(chunk)]


def outline(items):
    """A bad frame's head is whatever had arrived of it."""
    return [(item.reason, item.too_large) if isinstance(item, BadFrame) else bytes(item) for item in items]


def answer(item):
    """The response that the server would write, if any."""
    if isinstance(item, BadFrame):
        return messages.error_response(messages.early_id(item.head), messages.PARSE_ERROR, item.reason)
    try:
        message = messages.read_message(item)
    except messages.RpcError as error:
        return messages.error_response(error.id, error.code, error.message)
    return message.id and messages.response(message.id, message.method)


def check_stream(stream):
    items = feed(stream, [])
    places = range(1, len(stream))
    some = sorted(random.Random(stream).sample(places, min(len(places), 3)))
    for cuts in (some, places[:: 1 + len(stream) // 64]):
        require(outline(feed(stream, cuts)) == outline(items), "a split changes the messages")
    for item in items:
        if response := answer(item):
            json.loads(response.decode(), parse_constant=lambda _: require(False, "an answer is not JSON"))
        require(isinstance(item, BadFrame) or len(item) <= LIMIT, "a message is over the limit")
    return items


def shrink_limits(assign):
    assign(framing, "MAX_MESSAGE", LIMIT)
    assign(framing, "_MAX_HEADER", LIMIT // 2)
    # The fast path trusts a length with too few digits to pass the limit, so it shrinks with the limit.
    assign(framing, "_USUAL_HEADER", re.compile(framing._USUAL_HEADER.pattern.replace(b"{1,7}", b"{1,2}")))


def fuzz_framing(check, seeds):
    shrink_limits(setattr)
    fuzz(check, decode, seeds, max_length=160)
