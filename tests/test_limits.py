"""The real process under a memory cap: past a limit it says which, below one it answers, and it always goes on.

The cap is RLIMIT_AS, as `ulimit -v` sets it. It is stricter than RLIMIT_DATA, since it also counts what threads and
allocators only reserve. The legal calls that take too long for a test are in tests/bench/stall.py, under the same cap.
"""

import json
import sys

import pytest

from tests.support.client import MEMORY_CAP, message, patched
from tests.support.tools import INTEGER, STRING, array, obj, tool

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")

MIB = 1 << 20
TOOL = tool(obj(any={}, id=INTEGER, content=STRING, rows=array(obj(a=INTEGER))))


@pytest.fixture
def capped(spawn):
    """After the test, the next call must be answered."""
    server = spawn(command=patched(MEMORY_CAP))
    server.register(TOOL)
    yield server
    assert server.call("t", {"id": "1"})["arguments"] == {"id": 1}


def request_with(arguments):
    return message("repair/toolCall", {"name": "t", "arguments": None}, "raw").replace(b"null", arguments.encode())


def answer(server, arguments):
    """`arguments` goes into the message as it is written."""
    server.send(request_with(arguments))
    return server.answer_to("raw")


def first_problem(result):
    assert result["status"] == "unrepairable" and len(result["error"]) <= 2000 and len(result["problems"]) <= 100
    return result["problems"][0]["code"]


@pytest.mark.extended
def test_a_message_is_read_up_to_the_limit_and_not_a_byte_past_it(capped):
    room = 64 * MIB - len(request_with('{"content":""}'))
    assert len(answer(capped, '{"content":"' + "a" * room + '"}')["result"]["arguments"]["content"]) == room
    assert "64 MiB" in answer(capped, '{"content":"' + "a" * (room + 1) + '"}')["error"]["message"]


def test_relaxed_text_is_read_up_to_the_limit_and_not_a_character_past_it(capped):
    content = "a" * (8 * MIB - len("{content:''}"))
    assert capped.call("t", f"{{content:'{content}'}}")["arguments"] == {"content": content}
    result = capped.call("t", f"{{content:'{content}a'}}")
    assert first_problem(result) == "too-large" and "8 MiB" in result["error"]


@pytest.mark.parametrize(
    "form",
    ['{"id": 1 /*%s*/}', '%s {"id": 1}', '<think>%s</think>{"id": 1}', '{"id": 1} %s', '{/*%s*/ "id": 1 /*%s*/}'],
)
def test_words_beside_the_arguments_have_a_limit(capped, form):
    def call(length):
        words = "it  " * (length // 4 // form.count("%s"))
        return capped.call("t", form.replace("%s", words), posture="lenient")

    assert call(262_100)["arguments"] == {"id": 1}
    for length in (262_200, 7 * MIB):
        result = call(length)
        assert first_problem(result) == "too-large" and "262,144 characters" in result["error"]


def test_nesting_and_digits_are_refused_by_name_in_every_form(capped):
    for value, limit in [
        ("[" * 128 + "]" * 128, "128 levels"),
        ("[" * 100_000 + "]" * 100_000, "128 levels"),
        ('{"a":' * 100_000 + "1" + "}" * 100_000, "128 levels"),
        ("9" * 4001, "4,000 digits"),
        ("9" * 5_000_000, "4,000 digits"),
        ("0." + "9" * 5_000_000, "4,000 digits"),
    ]:
        strict = f'{{"any":{value}}}'
        for arguments in (strict, json.dumps(strict), json.dumps(f"{{any:{value},}}")):
            result = answer(capped, arguments)["result"]
            assert first_problem(result) == "too-large" and limit in result["error"], arguments[:20]


def test_the_longest_integers_come_back_exactly(capped):
    numbers = [10**3999 + 1, -(10**399) - 1, 10**399 + 1]
    result = capped.call("t", {"any": numbers, "id": str(numbers[0])})
    assert result["arguments"] == {"any": numbers, "id": numbers[0]}


@pytest.mark.extended
def test_a_message_full_of_tiny_objects_is_refused_by_name(capped):
    result = answer(capped, '{"any":[' + "{}," * (21 * MIB) + "{}]}")["result"]
    assert first_problem(result) == "too-large" and "1,000,000 values" in result["error"]


def test_a_schema_past_a_limit_is_rejected_by_name(capped):
    deep = {}
    for _ in range(128):
        deep = {"items": deep}
    references = {"anyOf": [{"$ref": f"#/$defs/{n}"} for n in range(5001)], "$defs": dict.fromkeys(range(5001), True)}
    schemas = {"4 MiB": {"description": "a" * 4 * MIB}, "128 levels": deep, "5,000 definitions": references}
    for limit, schema in schemas.items():
        (rejected,) = capped.request("repair/registerTools", {"tools": [tool(schema, "big")]})["rejected"]
        assert limit in rejected["message"]


@pytest.mark.extended
def test_the_tool_after_ten_thousand_is_rejected_by_name(capped):
    tools = [tool(obj(path=STRING), f"tool{number}") for number in range(10_000)]
    result = capped.request("repair/registerTools", {"tools": tools})
    (rejected,) = result["rejected"]
    assert len(result["registered"]) == 9999 and "10,000" in rejected["message"]
    assert first_problem(capped.call("tool_x", {})) == "unknown-tool"


# Some releases of the regex package finish the second in time, and others run out of it.
@pytest.mark.parametrize(
    ("pattern", "or_else"), [("^(a+)+$", None), (r"^(?=a)(a+)+\1$", "too-large")], ids=["plain", "needs-backtracking"]
)
def test_a_backtracking_pattern(capped, pattern, or_else):
    schema = {**obj(v={"type": "string", "pattern": pattern}, closed=True), "patternProperties": {pattern: {}}}
    capped.register(tool(schema, "p"))
    text = "a" * 5000 + "!"
    assert first_problem(capped.call("p", {"v": text})) in ("invalid", or_else)
    assert first_problem(capped.call("p", {text: 1})) in ("unknown-key", or_else)


@pytest.mark.parametrize("keyword", ["anyOf", "oneOf"])
def test_a_recursive_union(capped, keyword):
    node = {"$ref": "#/$defs/node"}
    branches = [INTEGER, *(obj("next", next=node, **{name: STRING}) for name in "abc")]
    capped.register(tool({**obj(next=node), "$defs": {"node": {keyword: branches}}}, "u"))
    value = "no"
    for _ in range(100):
        value = {"next": value}
    assert first_problem(capped.call("u", value)) in ("invalid", "too-large")


@pytest.mark.extended
def test_fifty_thousand_unknown_keys(capped):
    arguments = {f"unknown{number}": "a" for number in range(50_000)}
    passed = capped.call("t", {**arguments, "id": 1})
    assert passed["arguments"] == {**arguments, "id": 1} and len(passed["hints"]) <= 100
    capped.register(tool(obj(closed=True, path=STRING), "closed"), tool(obj("path", path=STRING), "needy"))
    assert first_problem(capped.call("closed", arguments)) == "unknown-key"
    assert first_problem(capped.call("needy", arguments)) == "ambiguous-donor"


@pytest.mark.parametrize("marks", [['"', "'", '" ', "“"], ["{", "}", "{}", "}{"]], ids=["quotes", "braces"])
@pytest.mark.extended
def test_two_hundred_thousand_strays(capped, marks):
    for strays in (mark * 200_000 for mark in marks):
        for text, only_reading in [
            (strays, None),
            (f'{{"content": {strays}}}', None),
            (f'{strays}{{"id": 1}}', {"id": 1}),
            (f'{{"id": 1}}{strays}', {"id": 1}),
            (f'{{"content": "a {strays} b",}}', {"content": f"a {strays} b"}),
        ]:
            result = capped.call("t", text)
            if "arguments" in result:
                assert result["arguments"] == only_reading
            else:
                assert first_problem(result) in ("truncated", "ambiguous-parse", "too-large", "unparseable")
