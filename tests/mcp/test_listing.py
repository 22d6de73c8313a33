import json

import pytest

from argrepair_server.mcp.listing import ToolListing
from argrepair_server.mcp.message import Message


@pytest.mark.parametrize(
    ("part", "size", "is_quick"),
    [
        ({"type": "string"}, 100, True),
        ({"type": "string"}, 100_000, False),
        ({"anyOf": [{"const": number} for number in range(1000)]}, 100, False),
        ({"pattern": "(a+)+$"}, 30, True),  # an automaton matches it in linear time
        ({"pattern": r"(a+)+\1$"}, 30, False),
        ({"patternProperties": {r"(a+)+\1$": {}}}, 30, False),
        ({"$ref": "#"}, 30, False),
    ],
)
def test_only_a_small_call_to_a_plain_tool_is_judged_on_the_event_loop(part, size, is_quick):
    listing, tool = ToolListing(None), {"name": "t", "inputSchema": {"properties": {"a": part}}}
    listing.add(Message(json.dumps({"result": {"tools": [tool]}}).encode()))
    assert not listing.is_quick("t", size)
    listing.compiled("s")
    assert listing.is_quick("t", size) == is_quick and not listing.is_quick("unlisted", size)
