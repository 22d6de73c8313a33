import json

import pytest

from argrepair_server.mcp.transports import lines
from argrepair_server.mcp.transports.lines import LineSplitter, LongLine

LARGE = {"id": "inner", "text": 'a,"id":9}' * 1000, "method": "inner"}


def split(data, size):
    splitter = LineSplitter()
    chunks = [data[at : at + size] for at in range(0, len(data), size)]
    return [line for chunk in [*chunks, b""] for line in splitter.feed(chunk)]


@pytest.fixture(autouse=True)
def small_limit(monkeypatch):
    monkeypatch.setattr(lines, "MAX_MESSAGE", 5000)


@pytest.mark.parametrize("size", [1, 700, 100_000])
def test_only_a_line_over_the_limit_is_lost(size):
    most, over, after, last = split(b"%b\n%b\n\r\nno end" % (b"a" * 5000, b"b" * 5001), size)
    assert (most, type(over), after, last) == (b"a" * 5000 + b"\n", LongLine, b"\r\n", b"no end")


@pytest.mark.parametrize("size", [7, 100_000])
@pytest.mark.parametrize(
    ("sent", "id", "method"),
    [
        ({"jsonrpc": "2.0", "id": 7, "result": LARGE}, b"7", None),
        ({"result": LARGE, "jsonrpc": "2.0", "id": 'a",é'}, rb'"a\",\u00e9"', None),
        ({"result": LARGE, "id": -1, "jsonrpc": "2.0"}, b"-1", None),
        ({"method": "m", "params": LARGE, "id": 0}, b"0", "m"),
        ({"id": 1, "params": LARGE, "method": "m"}, b"1", "m"),
        ({"method": "m", "params": LARGE}, None, "m"),
        ([{"id": 1, "result": LARGE}], None, None),
    ],
)
def test_a_long_line_keeps_its_own_id_and_method(size, sent, id, method):
    (line,) = split(json.dumps(sent).encode() + b"\r\n", size)
    assert (line.envelope().id, line.envelope().method) == (id, method)
