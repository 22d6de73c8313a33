import pytest

from tests.authoring.replay.support import (
    ASK,
    CHAT_TOOL,
    REPAIRED,
    SCHEMA,
    chat_message,
    chat_request,
    random_id,
    snapshot,
)

FILES = [snapshot("my-files", "edit", "list.v2", "only"), snapshot("mail", "edit", "send")]


def calling(*names):
    return [chat_message((random_id(number), REPAIRED), name=name) for number, name in enumerate(names)]


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("mcp__my-files__edit", "my-files/edit"),
        ("mcp__my_files__edit", "my-files/edit"),
        ("my-files__edit", "my-files/edit"),
        ("mcp__my-files__list_v2", "my-files/list.v2"),
        ("mcp__mail__edit", "mail/edit"),
        ("only", "my-files/only"),
        ("edit", None),
        ("mcp__my-files__send", None),
        ("mcp__other__only", None),
        ("other__only", None),
    ],
)
def test_a_name_finds_its_own_servers_tool_or_none(replay, name, label):
    done = replay(calling(name), tools=FILES)
    assert (done.labels, done["unjudged"]["noSchema"]) == (({label}, {}) if label else (set(), {name: 1}))
    assert "tool-name" not in done["byRule"]


def test_a_tool_of_no_server_serves_only_those_without_a_snapshot(replay):
    done = replay(calling("mcp__other__edit", "mcp__files__edit"), tools=[CHAT_TOOL, snapshot("files", "list")])
    assert (done.labels, done["unjudged"]["noSchema"]) == ({"other/edit"}, {"mcp__files__edit": 1})


def test_a_calls_file_has_its_prefixes_matched_unless_the_line_is_a_test(replay):
    call = {"name": "mcp__mail__edit", "arguments": REPAIRED}
    done = replay([call, {**call, "expect": {"status": "unrepairable", "code": "unknown-tool"}}], tools=FILES)
    assert (done.status, done.counts) == (0, (0, 1, 1))


def test_the_logs_tool_wins_over_a_files_and_follows_the_settings(replay, root):
    (root / "argrepair.json5").write_text("{tools: {'files/edit': {aliases: {where: 'path'}}}}")
    tools = [{"type": "function", "function": {"name": "mcp__files__edit", "parameters": SCHEMA}}]
    log = [chat_request(chat_message(("c", {"where": "a"}), name="mcp__files__edit"), tools=tools)]
    done = replay(log, tools=[snapshot("files", "edit", schema={"type": "object", "required": ["other"]})])
    assert (done.counts, done.labels) == ((0, 1, 0), {"files/edit"})


def test_an_unknown_name_is_refused_only_where_the_log_lists_every_tool(replay):
    (call,) = calling("erase")
    assert replay([chat_request(call)])["byCode"] == {"unknown-tool": 1}
    for other in (
        {"type": "tool_search"},
        {"type": "bash_20250124", "name": "erase"},
        {"name": "erase", "parameters": 7},
    ):
        done = replay([chat_request(call, tools=[CHAT_TOOL, other])])
        assert (done["calls"], done["unjudged"]["noSchema"]) == (0, {"erase": 1})


def test_a_misspelt_name_is_repaired(replay):
    assert replay([chat_request(*calling("functions.Edit"))])["byRule"]["tool-name"] == 1
    assert replay(calling("functions.Edit"), tools=[CHAT_TOOL])["byRule"]["tool-name"] == 1


def test_a_call_from_before_a_handoff_keeps_its_tool(replay):
    assert replay([chat_request(ASK), chat_request(ASK, *calling("edit"), tools=[{"name": "pay"}])]).counts == (0, 1, 0)


def test_markup_in_text_is_typed_by_the_prefixed_tool(replay):
    text = (
        "<function=mcp__mail__edit>\n<parameter=path>\na\n</parameter>\n<parameter=lines>\n3\n</parameter>\n</function>"
    )
    done = replay([{"role": "assistant", "content": f"<tool_call>\n{text}\n</tool_call>"}], tools=FILES)
    assert (done["byRule"], done.labels) == ({"call-in-text": 1}, {"mail/edit"})
