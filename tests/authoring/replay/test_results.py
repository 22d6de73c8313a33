"""What came of each call, beside what a host would have done with it."""

import json

import pytest

from argrepair_server.authoring.replay import results
from argrepair_server.authoring.replay.answers import answer
from argrepair_server.cli import main
from argrepair_server.core.providers import history
from tests.authoring.replay.support import (
    ANTHROPIC_TOOL,
    ASK,
    CHAT_TOOL,
    CLEAN,
    REFUSED,
    REPAIRED,
    as_lines,
    chat_message,
    chat_reply,
    chat_request,
    item,
    random_id,
    tool_use,
    written,
)
from tests.authoring.replay.test_agents import line, said, unparsed

REJECTION = (
    "<tool_use_error>InputValidationError: edit failed due to the following issues:\n"
    "The required parameter `path` is missing\nAn unexpected parameter `file` was provided</tool_use_error>"
)
RENAMED = {"file": "a"}


def session(arguments, error=None, reason="tool_use", number=0):
    id = random_id(number)
    block = {"type": "tool_result", "tool_use_id": id, "content": error or "ok", "is_error": bool(error)}
    return [said(id, tool_use(id, arguments), reason), line("user", message={"role": "user", "content": [block]})]


WITH_A_SCHEMA = {
    "mended": (session(RENAMED, REJECTION), "mended", "key-alias"),
    "worked anyway": (session(RENAMED), "needless", "key-alias"),
    "failed for another reason": (session(RENAMED, "No such file."), "unhelped", "the tool's own error"),
    "clean": (session(CLEAN), "worked", ""),
    "a gate would refuse it, and a host not": (session(REFUSED), "passed", "invalid"),
    "a gate would pass it, and a host ask": (session({**CLEAN, "zebra": 1}), "held", "stray-key, asked about once"),
    "cut off": (session(CLEAN, reason="max_tokens"), "held", "cut off, blocked"),
    "beyond repair": (session(REFUSED, REJECTION), "unhelped", "invalid, passed on"),
    "no result": (session(RENAMED)[:1], "noResult", ""),
}
WITHOUT = {
    "rejected": (session(RENAMED, REJECTION), "undecided", "path is missing, file is unexpected"),
    "readable": (
        session(unparsed("{path: 'a'}"), REJECTION),
        "undecided",
        "malformed JSON that can be read (relaxed-json)",
    ),
    "unreadable": (session(unparsed('{"a": 1 "b" 2]}'), REJECTION), "unhelped", "malformed JSON, blocked"),
    "cut off": (session(CLEAN, reason="max_tokens")[:1], "noResult", "cut off, blocked"),
    "worked": (session(RENAMED), "workedUnjudged", ""),
    "as text": (
        [said("r", {"type": "text", "text": written(CLEAN)}, "end_turn")],
        "asText",
        "would have been made a call, if it fits its schema",
    ),
}


@pytest.mark.parametrize(("log", "fate", "cause"), WITH_A_SCHEMA.values(), ids=WITH_A_SCHEMA)
def test_a_call_is_in_one_group(replay, log, fate, cause):
    assert replay(log, tools=[ANTHROPIC_TOOL]).fates == {fate: [cause]}


@pytest.mark.parametrize(("log", "fate", "cause"), WITHOUT.values(), ids=WITHOUT)
def test_what_is_found_without_a_schema(replay, log, fate, cause):
    done = replay(log)
    assert (done.fates, done["calls"], done["unjudged"]["calls"]) == ({fate: [cause]}, 0, 1)


def test_a_key_that_the_tool_took_is_asked_about_once_in_a_log(replay):
    errors = ["Unexpected key", None, None, None]
    log = [
        part
        for number, error in enumerate(errors)
        for part in session({"path": f"{number}", "zebra": 1}, error, number=number)
    ]
    done = replay(log, session({**CLEAN, "zebra": 1}, number=9), tools=[ANTHROPIC_TOOL])
    assert {fate: len(causes) for fate, causes in done.fates.items()} == {"unhelped": 1, "held": 2, "worked": 2}


def test_the_settings_say_what_a_host_holds(replay, root):
    (root / "argrepair.json5").write_text("{tools: {edit: {invalid: 'refuse'}}}")
    assert replay(session(REFUSED), tools=[ANTHROPIC_TOOL]).fates == {"held": ["invalid, blocked"]}


def chat(id, error):
    return [chat_message((id, RENAMED)), {"role": "tool", "tool_call_id": id, "content": error or "ok"}]


def responses(id, error):
    return [item(id, RENAMED), {"type": "function_call_output", "call_id": id, "output": error or "ok"}]


def gemini(_id, error):
    result = {"name": "edit", "response": {"error": error} if error else {"output": "ok"}}
    return [
        {"role": "model", "parts": [{"functionCall": {"name": "edit", "args": RENAMED}}]},
        {"role": "user", "parts": [{"functionResponse": result}]},
    ]


def bedrock(id, error):
    result = {"toolUseId": id, "content": [{"text": error or "ok"}], "status": "error" if error else "success"}
    return [
        {"role": "assistant", "content": [{"toolUse": {"toolUseId": id, "name": "edit", "input": RENAMED}}]},
        {"role": "user", "content": [{"toolResult": result}]},
    ]


@pytest.mark.parametrize("id_of", [random_id, lambda _: "call_0"], ids=["random", "reused"])
@pytest.mark.parametrize("exchange", [chat, responses, gemini, bedrock])
def test_a_growing_history_gives_each_call_its_own_result_once(replay, exchange, id_of):
    first, second = exchange(id_of(1), "Error: missing argument"), exchange(id_of(2), None)
    second = json.loads(
        json.dumps(second).replace('"a', '"b').replace('"bssistant', '"assistant').replace('"brg', '"arg')
    )
    log = [chat_request(ASK, *first), chat_request(ASK, *first, *second), chat_request(ASK, *first, *second, ASK)]
    assert replay(log).fates == {"mended": ["key-alias"], "needless": ["key-alias"]}


def test_a_reply_gets_its_result_from_a_later_request_of_its_own_conversation(replay):
    one, two = chat(random_id(1), REJECTION), chat(random_id(2), None)
    log = [chat_request(ASK), chat_reply(one[0]), chat_request(ASK), chat_reply(two[0])]
    log += [chat_request(ASK, *two), chat_request(ASK, *one)]
    assert replay(log).fates == {"mended": ["key-alias"], "needless": ["key-alias"]}


def test_calls_that_wait_too_long_are_still_counted(replay, monkeypatch):
    monkeypatch.setattr(results, "MAX_WAITING", 2)
    log = [session(CLEAN, number=number)[0] for number in range(5)]
    assert replay(log, tools=[ANTHROPIC_TOOL]).fates == {"noResult": [""] * 5}


@pytest.mark.parametrize(
    ("text", "flag", "ending", "fault"),
    [
        ('Validation failed for tool "a":\n  - path: must have required properties path', True, "rejected", "path"),
        ("params must have required property 'file_path'", True, "rejected", "file_path"),
        ('The a tool was called with invalid arguments: SchemaError(Missing key\n  at ["to"])', True, "rejected", "to"),
        ("1 validation error for call[a]\nquery\n  Missing required argument", None, "rejected", "query"),
        ("Input validation error: 'query' is a required property", True, "rejected", "query"),
        ("InputValidationError: The required parameter `ghp_aB3dE6gH9jK2` is missing", True, "rejected", ""),
        ("Exit code 1\n1 validation error for Settings", True, "complained", ""),
        ("InputValidationError is a class in this file", False, "worked", ""),
        ("Errors: 0", None, "worked", ""),
        ("Error: disk full", None, "failed", ""),
    ],
)
def test_a_hosts_rejection_is_told_from_a_tools_error(text, flag, ending, fault):
    assert answer("c", text, flag) == ("c", ending, fault and f"{fault} is missing")


def test_the_text_says_each_group_and_how_to_get_schemas(root, capsys):
    (root / "log").write_text(as_lines(*session(RENAMED, f"{REJECTION} s3cr3t"), *session(CLEAN, number=1)))
    assert main(["replay", "--root", str(root), str(root / "log")]) == 0
    out = capsys.readouterr().out
    assert "1 failed, and only a schema would tell" in out and "edit: path is missing, file is unexpected (1)" in out
    assert "--record" in out and "would have been mended" not in out and "s3cr3t" not in out


@pytest.mark.parametrize("between", [[ASK], []], ids=["a dialogue", "one prompt"])
def test_calls_in_text_take_linear_work(replay, monkeypatch, between):
    looked_at, heard = [], history.heard
    monkeypatch.setattr(history, "heard", lambda *parts: looked_at.append(1) or heard(*parts))
    turns = [{"role": "assistant", "content": written({"path": f"f{number}"})} for number in range(400)]
    done = replay([chat_request(*[ASK] * 400, *(part for turn in turns for part in (turn, *between)))])
    assert done["calls"] == 400 and len(looked_at) <= 16 * 800


def test_a_reply_is_still_compared_with_its_whole_request(replay):
    quoted = {"role": "user", "content": written(REPAIRED)}
    later = [part for number in range(40) for part in ({"role": "assistant", "content": f"{number}"}, ASK)]
    reply = chat_reply({"role": "assistant", "content": written(REPAIRED)}, "stop")
    assert [replay([chat_request(*start, *later), reply], tools=[CHAT_TOOL])["calls"] for start in ([], [quoted])] == [
        1,
        0,
    ]
