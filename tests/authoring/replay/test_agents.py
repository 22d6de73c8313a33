"""The lines are in the forms of Claude Code 2.1 and Codex CLI 0.177, with the fields that matter here."""

from tests.authoring.replay.support import (
    ANTHROPIC_TOOL,
    ASK,
    CHAT_TOOL,
    CLEAN,
    REFUSED,
    REPAIRED,
    RESPONSES_TOOL,
    SCHEMA,
    item,
    snapshot,
    tool_use,
    written,
)

EDIT = "mcp__my-files__edit"
FILES = [snapshot("my-files", "edit", "read")]


def line(kind, **fields):
    return {"type": kind, "sessionId": "s", **fields}


def said(id, block, reason="tool_use", model="m"):
    message = {"id": id, "type": "message", "role": "assistant", "model": model, "stop_reason": reason}
    return line("assistant", message={**message, "content": [block]})


def result(id):
    return line("user", message={"role": "user", "content": [{"type": "tool_result", "tool_use_id": id}]})


def unparsed(raw, length=None):
    return {"__unparsedToolInput": {"raw": raw, "len": length or len(raw)}}


CLAUDE_CODE = [
    {"type": "file-history-snapshot", "messageId": "u"},
    line("call-started", toolUseId="t1", name=EDIT, input=REPAIRED),
    line("user", message=ASK),
    said("r1", {"type": "text", "text": written(CLEAN, EDIT)}),
    said("r1", tool_use("t1", REPAIRED, EDIT)),
    result("t1"),
    said("r1", tool_use("t2", {"file_path": "a"}, "Read")),
    line("api-request-blob", message={"role": "assistant", "content": [tool_use("t1", REPAIRED, EDIT)]}),
    said("r2", tool_use("t3", unparsed("{path: 'a',}"), EDIT), "max_tokens"),
    result("t3"),
    said("r2", tool_use("t4", unparsed("{path: 'b'}"), EDIT), "max_tokens"),
    said("r3", tool_use("t5", unparsed("{path: 'long", 5000), EDIT)),
    said("r4", {"type": "text", "text": written(CLEAN, EDIT)}, "end_turn"),
    said("r5", {"type": "text", "text": written(REFUSED, EDIT)}, "stop_sequence", "<synthetic>"),
    line("a-later-versions-note", name="x", input={}),
]


def test_claude_code(replay):
    done = replay(CLAUDE_CODE, tools=FILES)
    assert (done.status, done.counts, done.labels, list(done["byModel"])) == (0, (0, 3, 1), {"my-files/edit"}, ["m"])
    # Only the last call of the reply that hit its limit was cut, and text beside a call is no call.
    assert (done["byCode"], done["byRule"]["call-in-text"], done["byRule"]["relaxed-json"]) == ({"truncated": 1}, 1, 1)
    assert done["unjudged"] == {"calls": 2, "noSchema": {"Read": 1}, "noArguments": {EDIT: 1}}


def test_a_resumed_session_repeats_no_call(replay):
    done = replay(CLAUDE_CODE, [*CLAUDE_CODE, said("r6", tool_use("t6", CLEAN, EDIT))], tools=FILES)
    assert (done.counts, done["unjudged"]["calls"]) == ((1, 3, 1), 2)


def test_claude_codes_own_lists_of_tools_are_used(replay):
    log = [
        line("api-request-shape", shape={"tools": [{"name": "Read", "input_schema": SCHEMA}]}),
        line(
            "attachment",
            attachment={"type": "prompt_snapshot", "tools": [{"schema": {**ANTHROPIC_TOOL, "name": "Edit"}}]},
        ),
        line("attachment", attachment={"type": "deferred_tools_record", "entries": [{**ANTHROPIC_TOOL, "name": EDIT}]}),
        *(said(name, tool_use("t", REPAIRED, name)) for name in ("Read", "Edit", EDIT, "WebFetch")),
    ]
    done = replay(log)
    assert (done.labels, done["unjudged"]["noSchema"]) == ({"Read", "Edit", "my-files/edit"}, {"WebFetch": 1})


def test_a_session_without_messages_is_no_error(replay):
    done = replay([{"type": "summary", "leafUuid": "u"}, {"type": "mode", "sessionId": "s"}])
    assert (done.status, done["calls"]) == (0, 0)


def test_claude_codes_mark_is_undone_in_its_requests_too(replay):
    log = [{"messages": [{"role": "assistant", "content": [tool_use("t", unparsed("{path: 'a'}"))]}]}]
    assert replay(log, tools=[CHAT_TOOL])["byRule"] == {"relaxed-json": 1}


def text(arguments):
    part = {"type": "output_text", "text": written(arguments, "mcp__my_files__edit")}
    return {"type": "message", "role": "assistant", "content": [part]}


OUTPUT = {"type": "function_call_output", "call_id": "c", "output": "ok"}
FOUND = {"type": "namespace", "name": "mcp__mail", "tools": [RESPONSES_TOOL]}
ITEMS = [
    *(text(REFUSED), item("c1", REPAIRED, namespace="mcp__my_files"), OUTPUT),
    *(item("c2", "{path: 'a',}", "mcp__my-files__edit"), OUTPUT),
    *(item("c3", CLEAN, "read"), {"type": "custom_tool_call", "call_id": "c4", "name": "apply_patch"}, OUTPUT),
    {"type": "tool_search_output", "tools": [FOUND]},
    *(item("c5", REFUSED, namespace="mcp__mail"), OUTPUT, text(CLEAN)),
]
CODEX = [
    {"type": "session_meta", "payload": {"id": "s"}},
    {"type": "turn_context", "payload": {"model": "m"}},
    *({"type": "response_item", "payload": payload} for payload in ITEMS),
    {"type": "event_msg", "payload": {"type": "item_completed", "item": {"tool": "edit", "arguments": CLEAN}}},
    {"type": "compacted", "payload": {"replacement_history": ITEMS}},
]


def test_codex(replay):
    done = replay(CODEX, tools=FILES)
    assert (done.status, done.counts, list(done["byModel"])) == (0, (0, 3, 1), ["m"])
    assert (done.labels, done["unjudged"]["noSchema"]) == (
        {"my-files/edit", "mail/edit"},
        {"read": 1, "apply_patch": 1},
    )
