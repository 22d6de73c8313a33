import json

import pytest

from argrepair_server.cli import main
from tests.authoring.replay.support import (
    ANTHROPIC_TOOL,
    ASK,
    CHAT_TOOL,
    CLEAN,
    REFUSED,
    REPAIRED,
    SCHEMA,
    as_lines,
    chat_message,
    chat_reply,
    chat_request,
    replay_in,
    snapshot,
)
from tests.support.client import run

SECRET = "s3cr3t v4lu3"


@pytest.fixture
def replay(root, capsys):
    return lambda *logs, **options: replay_in(root, capsys, *logs, **options)


def test_every_tool_file_is_used(replay):
    calls = [{"name": "edit", "arguments": REPAIRED}, {"name": "send", "arguments": CLEAN}]
    assert replay(calls, tools=[CHAT_TOOL, {**ANTHROPIC_TOOL, "name": "send"}]).counts == (1, 1, 0)


@pytest.mark.parametrize("unnamed", [{"name": "edit", "arguments": REPAIRED}, chat_message(("c", REPAIRED))])
def test_the_model_is_that_of_calls_that_name_none(replay, root, unnamed):
    (root / "argrepair.json5").write_text("{models: {tiny: {posture: 'minimal'}}}")
    done = replay([unnamed, chat_reply(chat_message(("d", REPAIRED)))], tools=[CHAT_TOOL], flags=["--model", "tiny"])
    assert {model: row["repaired"] for model, row in done["byModel"].items()} == {"tiny": 0, "m": 1}


def test_a_call_with_a_server_gets_the_proxys_verdict(replay):
    tools = [snapshot("files", "edit", schema={**SCHEMA, "additionalProperties": False})]
    calls = [{"server": "files", "name": name, "arguments": {**CLEAN, "zebra": 1}} for name in ("edit", "unlisted")]
    done = replay(calls, tools=tools)
    assert (done.counts, done["unjudged"]["noSchema"]) == ((0, 0, 1), {"unlisted": 1})
    assert replay([{**calls[0], "confirmed": True}], tools=tools).counts == (1, 0, 0)


def test_notes_name_their_log_when_there_are_several(replay, root):
    done = replay([chat_request(ASK)], "\n{\n")
    assert [(note["log"], note["line"]) for note in done["unreadable"]] == [(str(root / "1.log"), 2)]


def test_a_newcomer_sees_the_faults_and_what_was_left_out(root):
    prefixed = chat_message(("d", CLEAN), name="mcp__mail__send")
    log = as_lines(chat_request(ASK, chat_message(("b", REPAIRED), ("c", REFUSED))), {"messages": [prefixed]})
    done = run("replay", "--root", root, "-", stdin=log)
    assert (done.returncode, done.stderr) == (0, "") and done.stdout.startswith("2 calls: 0 clean, 1 (50%) repaired")
    assert "dry_run is sent for dryRun" in done.stdout and "argrepair snapshot --name mail" in done.stdout
    assert "1 call not judged, for want of a schema: mcp__mail__send (1)." in done.stdout


@pytest.mark.parametrize("flags", [[], ["--json"], ["--html", "-"]])
def test_no_value_is_printed(root, capsys, flags):
    sent = [
        {"path": [SECRET, 1]},
        {"lines": SECRET},
        {SECRET: 1},
        f"{{path: '{SECRET}",
        {"path": "a", "dry_run": SECRET},
    ]
    whole = json.dumps(chat_request(chat_message(*((None, arguments) for arguments in sent))))
    damaged = [
        *(
            whole[:-200],
            SECRET,
            json.dumps(SECRET),
            f'{{"a": {SECRET}}}',
            json.dumps({"role": "assistant", "content": {SECRET: 1}}),
        ),
        f'{{name: "edit", arguments: {{"{SECRET}": 1, "{SECRET}": 2}}}}',
        '{name: "edit", arguments: {lines: 31337e999}}',
    ]
    unnamed = as_lines({"messages": [chat_message(("c", CLEAN), name=SECRET)]})
    (root / "log").write_text("\n".join([*damaged, whole, unnamed]))
    assert main(["replay", "--root", str(root), *flags, "--", str(root / "log")]) == 2
    printed = "".join(capsys.readouterr())
    assert "a key has two different values" in printed and "s3cr3t" not in printed and "31337" not in printed


def test_the_page_says_what_was_left_out_and_never_replaces_a_log(root, capsys):
    log, page = root / "a.jsonl", root / "report.html"
    log.write_text(
        text := as_lines(
            chat_request(chat_message(("c", REFUSED))), {"messages": [chat_message(("d", {}), name="Bash")]}
        )
    )
    assert main(["replay", "--root", str(root), "--html", str(page), str(log)]) == 0
    assert "for want of a schema: Bash (1)" in page.read_text("utf-8")
    assert main(["replay", "--root", str(root), "--html", str(log), str(log)]) == 2
    assert log.read_text() == text and "not overwritten" in capsys.readouterr().err


def test_a_missing_log_is_named_before_any_is_read(root, capsys):
    assert main(["replay", "--root", str(root), "-", str(root / "gone")]) == 2
    assert "gone: No such file" in capsys.readouterr().err


def test_a_record_gives_its_schemas_to_another_log(replay, root):
    lines = [{"name": "edit", "arguments": {}, "tool": tool} for tool in ({"name": "edit"}, CHAT_TOOL)]
    lines += [{"name": "edit", "arguments": {}, "server": name, "tool": ANTHROPIC_TOOL} for name in "ab"]
    (root / "record.jsonl").write_text(as_lines(*lines) + '{"name": "cut", "arguments": {')
    log = [chat_message((name, REPAIRED), name=name) for name in ("edit", "mcp__a__edit", "mcp__b__edit")]
    done = replay(log, flags=["--tools", str(root / "record.jsonl")])
    assert (done.counts, done.labels) == ((0, 3, 0), {"edit", "a/edit", "b/edit"})


@pytest.mark.parametrize("command", [["replay", "-"], ["repair", "edit", "{}"], ["repair", "\x1b[2Jx", "{}"]])
@pytest.mark.parametrize("flags", [[], ["--tools", "tools.json"]])
def test_a_rejected_tools_name_cannot_drive_a_terminal(root, command, flags):
    (root / "tools.json").write_text(json.dumps([CHAT_TOOL, {"name": "\x1b[2Jx", "inputSchema": {"type": "string"}}]))
    flags = [str(root / flag) if flag.endswith(".json") else flag for flag in flags]
    done = run(command[0], "--root", root, *flags, *command[1:], stdin="")
    assert "\x1b" not in done.stdout + done.stderr and r"\x1b[2Jx is rejected" in done.stderr


@pytest.mark.parametrize(
    ("line", "status", "code"),
    [
        ({"arguments": {**CLEAN, "zebra": 1}}, "unrepairable", "stray-key"),
        ({"arguments": {**CLEAN, "zebra": 1}, "confirmed": True}, "clean", None),
        ({"arguments": CLEAN, "dialect": "hermes"}, "unrepairable", "unconfirmed"),
        ({"arguments": CLEAN, "dialect": "hermes", "confirmed": True}, "repaired", None),
        ({"arguments": CLEAN, "tool": None}, "unrepairable", "unknown-tool"),
    ],
)
def test_a_line_of_the_gateways_record_gets_a_hosts_verdict(replay, line, status, code):
    done = replay([{"name": "edit", "host": True, "tool": CHAT_TOOL, **line}])
    assert (done.status, done[status], next(iter(done["byCode"]), None)) == (0, 1, code)
