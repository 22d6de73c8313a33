"""What fuzzing found, and each target's seeds, so that the targets keep working without atheris."""

import pytest

from argrepair_server.rpc.framing import BadFrame
from tests.fuzz import headers, lines, reader, streams
from tests.fuzz.streams import feed, outline
from tests.support.client import frame


@pytest.mark.parametrize(
    ("target", "decode"), [(reader, reader.decode), (headers, streams.decode), (lines, streams.decode)]
)
def test_the_seeds_pass(target, decode, monkeypatch):
    streams.shrink_limits(monkeypatch.setattr)
    for seed in target.SEEDS:
        target.check(decode(seed))


def test_a_byte_order_mark_between_frames_may_arrive_in_pieces():
    stream = frame(b"{}") + b"\xef\xbb\xbf" + frame(b"[]")
    assert feed(stream, range(len(stream))) == [b"{}", b"[]"]


def test_an_overlong_header_is_refused_however_it_arrives():
    stream = b"Content-Length: 2\r\nX: " + b"a" * 9000 + b"\r\n\r\n{}" + frame(b"[]")
    bad, last = whole = feed(stream, [])
    assert (type(bad), last) == (BadFrame, b"[]") and outline(feed(stream, [8500])) == outline(whole)
