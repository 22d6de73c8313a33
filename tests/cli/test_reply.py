import json

import pytest

from tests.support.client import run
from tests.support.tools import EXAMPLES

CALL = '{"name": "edit_file", "arguments": {"file": "a.md"}}'
SAVED = {"choices": [{"message": {"content": f"<tool_call>{CALL}</tool_call>"}, "finish_reason": "stop"}]}


@pytest.mark.parametrize(
    "data",
    [
        CALL.encode(),
        f"On it.\r\n<tool_call>{CALL}</tool_call>\r\n".encode("utf-8-sig"),
        json.dumps(SAVED, indent=2).encode("utf-16"),
        f"// saved by hand\n{json.dumps(SAVED)[:-1]},}}".encode(),
    ],
    ids=["bare", "text", "utf-16", "json5"],
)
def test_plain_text_or_a_saved_response(root, data):
    (root / "reply").write_bytes(data)
    done = run("reply", "--tools", EXAMPLES, "reply", cwd=root)
    assert (done.returncode, json.loads(done.stdout)) == (0, {"name": "edit_file", "arguments": {"path": "a.md"}})


def test_a_call_after_prose_runs_if_it_is_confirmed_or_its_dialect_is_trusted(root):
    def status(*flags):
        return run("reply", "--tools", EXAMPLES, *flags, stdin=f"Like so: <tool_call>{CALL}", cwd=root).returncode

    assert [status(), status("--confirmed"), status("--dialect", "glm", "--dialect", "hermes")] == [1, 0, 0]
    (root / "argrepair.json5").write_text("{models: {m: {dialects: ['hermes']}}}")
    assert [status("--model", "m"), status("--model", "other")] == [0, 1]
    (root / "argrepair.json5").write_text("{models: {m: {dialects: ['qwen']}}}")
    assert status("--model", "m") == 2


@pytest.mark.parametrize("command", [["reply"], ["gateway", "--upstream", "http://127.0.0.1"]])
def test_an_unknown_dialect_is_named(root, command):
    done = run(*command, "--dialect", "qwen", stdin="", cwd=root)
    assert done.returncode == 2 and "--dialect: no dialect is named 'qwen'" in done.stderr


def test_usage_at_max_tokens_is_a_limit(root):
    saved = json.dumps({**SAVED, "usage": {"completion_tokens": 9}})
    done = [run("reply", "--tools", EXAMPLES, "--max-tokens", limit, stdin=saved, cwd=root) for limit in ("9", "10")]
    assert [each.returncode for each in done] == [1, 0] and "truncated" in done[0].stderr


def test_a_refusal_is_status_1_and_a_broken_file_status_2(root):
    refused = run("reply", "--tools", EXAMPLES, "--json", stdin=f"<tool_call>{CALL[:-5]}", cwd=root)
    assert (refused.returncode, json.loads(refused.stdout)["calls"][0]["problems"][0]["code"]) == (1, "truncated")
    broken = run("reply", "--tools", EXAMPLES, stdin=json.dumps(SAVED)[:-3], cwd=root)
    assert broken.returncode == 2 and "it starts as a saved response, but line 1" in broken.stderr


@pytest.mark.parametrize(("text", "said"), [("", "is empty"), (f"```json\n{json.dumps(SAVED)}\n```", "Markdown fence")])
def test_a_file_that_is_neither_gets_a_message(root, text, said):
    done = run("reply", "--tools", EXAMPLES, stdin=text, cwd=root)
    assert done.returncode == 2 and said in done.stderr
