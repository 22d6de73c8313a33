"""The model-labelled calls in tests/cases, through the real process."""

import json
from pathlib import Path

import pytest

from tests.support.tools import exactly


def numbers_alike(value):
    return json.loads(exactly(value), parse_float=lambda text: int(n) if (n := float(text)).is_integer() else n)


@pytest.mark.parametrize("path", sorted((Path(__file__).parent / "cases").glob("*.jsonl")), ids=lambda path: path.stem)
def test_every_case_gets_its_label(server, path):
    got, wanted = {}, {}
    for line in path.read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        call = {**case["call"], "tool": case["tool"]}
        result = server.request("repair/toolCall", call)
        if case["expect"].get("mayAsk") and result.get("handling") == "ask":
            result = server.request("repair/toolCall", {**call, "confirmed": True})
        found = {**result, "code": result["problems"] and result["problems"][0]["code"]}
        expect = {key: value for key, value in case["expect"].items() if key not in ("why", "mayAsk")}
        got[case["id"]] = exactly(numbers_alike({key: found.get(key) for key in expect}))
        wanted[case["id"]] = exactly(numbers_alike(expect))
    assert len(got) > 30
    assert got == wanted
