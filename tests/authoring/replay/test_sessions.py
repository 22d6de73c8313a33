"""The records are in the forms of pi 0.73, opencode 1.19, Gemini CLI 0.72 and Claude Code 2.1, less what is idle."""

import contextlib
import json
import sqlite3

import pytest

from tests.authoring.replay.support import ANTHROPIC_TOOL, CLEAN, random_id, snapshot, tool_use, written
from tests.authoring.replay.test_agents import line, said
from tests.authoring.replay.test_results import REJECTION, RENAMED, session

CALLS = [(CLEAN, None), (RENAMED, "params must have required property 'path'"), (CLEAN, "No such file.")]
FATES = {"worked": [""], "mended": ["key-alias"], "unhelped": ["the tool's own error"]}
AS_TEXT = {"asText": ["would have been made a call"]}
LAST = written({"path": "zebra"})


def pi():
    def entry(number, **message):
        return {"type": "message", "id": f"{number:08}", "message": {**message, "timestamp": number}}

    yield {"type": "session", "version": 3, "id": "s", "timestamp": "2026-01-01T00:00:00Z", "cwd": "/w"}
    for number, (arguments, error) in enumerate(CALLS):
        block = {"type": "toolCall", "id": "call_0", "name": "edit", "arguments": arguments}
        yield entry(number, role="assistant", content=[block], model="m", stopReason="toolUse")
        content = [{"type": "text", "text": error or "ok"}]
        yield entry(number, role="toolResult", toolCallId="call_0", content=content, isError=bool(error))
    yield entry(9, role="assistant", content=[{"type": "text", "text": LAST}], model="m", stopReason="stop")


def gemini_messages():
    head = {"timestamp": "2026-01-01T00:00:00Z", "type": "gemini", "model": "m"}
    for number, (arguments, error) in enumerate(CALLS):
        result = [{"functionResponse": {"response": {"error": error} if error else {"output": "ok"}}}]
        call = {"id": f"edit_{number}", "name": "edit", "args": arguments, "result": result}
        calls = [{**call, "status": "error" if error else "success"}]
        yield {**head, "id": f"m{number}", "content": LAST, "toolCalls": calls}
    yield {**head, "id": "m9", "content": LAST}


def gemini():
    yield {"sessionId": "s", "projectHash": "h", "kind": "main"}
    for message in gemini_messages():
        yield {key: value for key, value in message.items() if key != "toolCalls"}
        yield {**message, "toolCalls": [{**call, "status": "scheduled"} for call in message.get("toolCalls", ())]}
        yield from (message, {"$set": {"lastUpdated": "now"}})


def opencode_message(number, part, finish="tool-calls"):
    info = {"id": f"msg_{number}", "role": "assistant", "modelID": "m", "finish": finish}
    return {"info": info, "parts": [{"type": "step-start"}, {**part, "messageID": info["id"]}]}


def opencode():
    for number, (arguments, error) in enumerate(CALLS):
        state = {"status": "error", "error": error} if error else {"status": "completed", "output": "ok"}
        part = {"type": "tool", "tool": "edit", "callID": "call_0", "state": {**state, "input": arguments}}
        yield opencode_message(number, part)
    yield opencode_message(9, {"type": "text", "text": LAST}, "stop")


def export(*messages):
    return json.dumps({"info": {"id": "ses_1"}, "messages": messages}, indent=2)


LOGS = {
    "pi": list(pi()),
    "gemini": list(gemini()),
    "gemini, as one document": json.dumps(
        {"sessionId": "s", "projectHash": "h", "messages": list(gemini_messages())}, indent=2
    ),
    "opencode": export(*opencode()),
}


@pytest.mark.parametrize("log", LOGS.values(), ids=LOGS)
def test_a_session_and_its_copy_count_each_call_once(replay, log):
    done = replay(log, log, tools=[ANTHROPIC_TOOL])
    assert (done.status, done.fates, list(done["byModel"])) == (0, FATES | AS_TEXT, ["m"])


def test_opencodes_database(replay, root):
    with contextlib.closing(sqlite3.connect(root / "opencode.db")) as database, database:
        database.execute("CREATE TABLE message (id, session_id, time_created, data)")
        database.execute("CREATE TABLE part (id, message_id, data)")
        for number, message in enumerate(opencode()):
            id = message["info"].pop("id")
            database.execute("INSERT INTO message VALUES (?, 's', ?, ?)", (id, number, json.dumps(message["info"])))
            rows = [(index, id, json.dumps(part)) for index, part in enumerate(message["parts"])]
            database.executemany("INSERT INTO part VALUES (?, ?, ?)", rows)
    assert replay((root / "opencode.db").read_bytes(), tools=[ANTHROPIC_TOOL]).fates == FATES | AS_TEXT


def test_opencodes_lone_parts(replay):
    parts = [message["parts"][1] for message in opencode()]
    assert replay(parts, tools=[ANTHROPIC_TOOL]).fates == FATES
    assert replay([{"type": "tool_use", "part": part} for part in parts], tools=[ANTHROPIC_TOOL]).fates == FATES


def test_a_call_that_opencode_could_not_read_is_taken_from_its_error(replay):
    error = "Invalid input for tool edit: JSON parsing failed: Text: {path: 'a.b',}.\nError message: JSON Parse error"
    state = {"status": "completed", "input": {"tool": "edit", "error": error}}
    log = export(opencode_message(0, {"type": "tool", "tool": "invalid", "callID": "c", "state": state}))
    assert replay(log, tools=[ANTHROPIC_TOOL]).fates == {"mended": ["relaxed-json"]}


def test_a_subagents_calls_count_once_wherever_they_are_kept(replay):
    own = session(RENAMED, REJECTION)
    inside = [line("progress", data={"type": "agent_progress", "message": record}) for record in own]
    parent = [said("r", tool_use(random_id(5), CLEAN, "Task")), *inside, line("progress", data={"message": "text"})]
    for logs in ([parent], [parent, own]):
        assert replay(*logs, tools=[ANTHROPIC_TOOL]).fates == {"mended": ["key-alias"], "noResult": [""]}


@pytest.mark.parametrize("name", ["filesystem-read_file", "filesystem_read_file", "mcp_filesystem_read_file"])
def test_each_hosts_prefix_finds_the_snapshot(replay, name):
    tools = [snapshot("filesystem", "read_file"), snapshot("other", "read_file")]
    assert replay([said("r", tool_use("t", CLEAN, name))], tools=tools).labels == {"filesystem/read_file"}


@pytest.mark.parametrize(
    ("name", "shown"),
    [("get-weather", "get-weather"), ("fs.read", "fs.read"), ("sk-proj-aB3dE6gH9jK2mN5p", "*"), ("rm -rf a", "*")],
)
def test_a_name_is_masked_only_if_it_may_be_a_value(replay, name, shown):
    assert replay([said("r", tool_use("t", CLEAN, name))])["unjudged"]["noSchema"] == {shown: 1}
    done = replay([{"name": name, "arguments": {}}], tools=[ANTHROPIC_TOOL])
    assert set(done["byTool"]) == done.labels == {shown}
