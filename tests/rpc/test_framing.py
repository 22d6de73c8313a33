from hypothesis import given
from hypothesis import strategies as st

from argrepair_server.rpc import framing
from argrepair_server.rpc.framing import BadFrame, Framer
from tests.support.client import frame

BODIES = [b'{"a": "Content-Length: 5\\r\\n"}', '{"é": 1}'.encode(), b"{}"]


def feed(stream, size):
    framer = Framer()
    chunks = [stream[at : at + size] for at in range(0, len(stream), size)]
    return [item for chunk in [*chunks, b""] for item in framer.feed(chunk)]


@given(st.integers(1, 100))
def test_any_split_of_the_stream_gives_the_same_messages(size):
    assert feed(b"".join(map(frame, BODIES)), size) == BODIES
    assert feed(b"\xef\xbb\xbf" + b"\r\n\n".join(BODIES), size) == BODIES
    odd = b"\r\nContent-Type: a/b\ncontent-length:  2 \n\n{}\r\n"
    assert feed(odd * 2, size) == [b"{}"] * 2


@given(st.binary(max_size=40).map(lambda junk: b"?" + junk), st.integers(1, 100))
def test_the_message_after_junk_is_read(junk, size):
    first, bad, last = feed(frame(b"{}") + junk + frame(b"[]"), size)
    assert (first, type(bad), last) == (b"{}", BadFrame, b"[]")


@given(st.integers(1, 300))
def test_a_message_past_the_limit_is_skipped(size):
    limit, framing.MAX_MESSAGE = framing.MAX_MESSAGE, 100
    try:
        bad, last = feed(b"{" + b" " * 200 + b"}\n{}\n", size)
    finally:
        framing.MAX_MESSAGE = limit
    assert bad.too_large and last == b"{}"


def test_input_that_ends_inside_a_message_is_reported():
    (bad,) = feed(frame(b"{}")[:-1], 5)
    assert "ended in the middle" in bad.reason
