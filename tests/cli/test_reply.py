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


def test_a_refusal_is_status_1_and_a_broken_file_status_2(root):
    refused = run("reply", "--tools", EXAMPLES, "--json", stdin=f"<tool_call>{CALL[:-5]}", cwd=root)
    assert (refused.returncode, json.loads(refused.stdout)["calls"][0]["problems"][0]["code"]) == (1, "truncated")
    broken = run("reply", "--tools", EXAMPLES, stdin=json.dumps(SAVED)[:-3], cwd=root)
    assert broken.returncode == 2 and "it starts as a saved response, but line 1" in broken.stderr


@pytest.mark.parametrize(("text", "said"), [("", "is empty"), (f"```json\n{json.dumps(SAVED)}\n```", "Markdown fence")])
def test_a_file_that_is_neither_gets_a_message(root, text, said):
    done = run("reply", "--tools", EXAMPLES, stdin=text, cwd=root)
    assert done.returncode == 2 and said in done.stderr
