import json

import pytest

from argrepair_server.authoring.replay import records
from tests.authoring.replay import test_agents, test_apis, test_results, test_sessions
from tests.authoring.replay.support import (
    ASK,
    CHAT_TOOL,
    CLEAN,
    REFUSED,
    REPAIRED,
    as_lines,
    chat_message,
    chat_reply,
    chat_request,
    random_id,
)

PAIRS = [
    {"request": chat_request(ASK), "response": chat_reply(chat_message((random_id(number), sent)))}
    for number, sent in enumerate((CLEAN, {**REPAIRED, "path": "é ]} \u2028"}, REFUSED))
]
PRETTY = [json.dumps(pair, indent=2, ensure_ascii=False) for pair in PAIRS]
LAYOUTS = {
    "array": json.dumps(PAIRS, indent=2),
    "array with tabs": json.dumps(PAIRS, indent="\t"),
    "array on a line": json.dumps(PAIRS),
    "array of lines": "[" + ",\n ".join(map(json.dumps, PAIRS)) + "]",
    "array at the margin": "[\n" + ",\n".join(PRETTY) + "\n]\n",
    "array that hugs": "[" + ", ".join(PRETTY) + "]",
    "documents": "\n".join(PRETTY),
    "documents that touch": "".join(PRETTY),
    "comments": "// a note\n" + "\n\n".join(PRETTY).replace('\n  "response"', '\n// a note\n\n  "response"'),
    "joined files": "".join(f"\ufeff{as_lines(pair)}" for pair in PAIRS),
    "utf-16": json.dumps(PAIRS, indent=4, ensure_ascii=False).replace("\n", "\r\n").encode("utf-16"),
}


@pytest.mark.parametrize("piece", [1 << 20, 50])
@pytest.mark.parametrize("log", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same(replay, monkeypatch, log, piece):
    monkeypatch.setattr(records, "_PIECE", piece)
    done = replay(log)
    assert (done.stderr, done.counts) == ("", (1, 1, 1))


def test_a_line_cut_anywhere_costs_only_itself(replay):
    whole = json.dumps(PAIRS[0])
    done = replay("".join(f"{whole[:cut]}\n" for cut in range(1, len(whole))) + as_lines(*PAIRS[1:]))
    assert (done.status, done.counts, done.damaged) == (2, (0, 1, 1), list(range(1, len(whole))))
    assert done.stderr.count("\n") == 21 and f"and {len(whole) - 21} more unreadable lines" in done.stderr


def test_a_damaged_document_is_named_by_its_bad_line(replay):
    done = replay("\n".join([PRETTY[0].replace('"model": "m",', '"model" "m",', 1), PRETTY[1][:200], PRETTY[2]]))
    assert (done.counts, len(done.damaged), done.damaged[0]) == ((0, 0, 1), 2, 3)


def test_a_cut_array_gives_the_items_before_the_cut(replay):
    done = replay(json.dumps(PAIRS)[:-30])
    assert (done.counts, done.damaged) == ((1, 1, 0), [1])


def test_a_bad_byte_and_deep_nesting_cost_only_their_lines(replay):
    done = replay(b'{"role": "\xff"}\n' + b'{"a":' * 5000 + b"1" + b"}" * 5000 + b"\n" + as_lines(*PAIRS).encode())
    assert (done.counts, done.damaged) == ((1, 1, 1), [1, 2]) and "not valid UTF-8" in done.stderr


@pytest.mark.parametrize("indent", [None, 2])
def test_a_record_past_the_limit_is_named_and_an_array_has_no_limit(replay, monkeypatch, indent):
    monkeypatch.setattr(records, "_PIECE", 100)
    monkeypatch.setattr(records, "MAX_RECORD", 2000)
    done = replay(json.dumps({"messages": [ASK] * 100}, indent=indent) + "\n" + json.dumps(PAIRS * 9, indent=indent))
    assert (done.counts, done.damaged) == ((1, 1, 1), [1]) and "longer than the limit" in done.stderr


def places(value, where=()):
    yield where
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield from places(value[key], (*where, key))


def with_value(value, where, new):
    if not where:
        return new
    changed = value.copy()
    changed[where[0]] = with_value(value[where[0]], where[1:], new)
    return changed


@pytest.mark.parametrize("wrong", [None, 7, "\ud800", [[]], {"type": {}}], ids=ascii)
def test_a_field_of_any_wrong_type_stops_nothing(replay, wrong):
    samples = [*test_agents.CLAUDE_CODE, *test_agents.CODEX]
    samples += [*test_sessions.pi(), *test_sessions.gemini_messages(), *test_sessions.opencode()]
    samples += [
        *test_results.session(CLEAN, "Error"),
        *test_results.gemini("c", "Error"),
        *test_results.bedrock("c", ""),
    ]
    samples += [line for log in (test_apis.WITH_TOOLS | test_apis.WITHOUT_TOOLS).values() for line in log]
    log = [
        with_value(sample, where, wrong) for sample in samples for where in places(sample) if "properties" not in where
    ]
    done = replay(
        [*log, chat_request(chat_message(("last", {}), name="last"), tools=[{"name": "last"}])], tools=[CHAT_TOOL]
    )
    assert done["byTool"]["last"]["clean"] == 1
