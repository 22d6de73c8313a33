import json

from tests.support.client import run
from tests.support.tools import EXAMPLES, WRITE

BAD = '[{"name": "t", "description": "Long enough.", "inputSchema": {"properties": {"日本": {"pattern": "("}}}}]'


def findings(*arguments, **options):
    done = run("check", "--json", "--no-hints", *arguments, **options)
    return done.returncode, [(item["file"], item["code"]) for item in json.loads(done.stdout)["findings"]]


def test_the_examples_pass():
    done = run("check", "--root", EXAMPLES.parent)
    assert done.returncode == 0 and done.stdout.splitlines()[-1].startswith("0 errors, 0 warnings")


def test_an_error_is_shown_with_its_source(root):
    (root / "tools.json").write_text("\n" + BAD, encoding="utf-8")
    done = run("check", "--no-hints", cwd=root)
    head, source, underline, *_ = done.stdout.splitlines()
    assert done.returncode == 1 and head.startswith(f"tools.json:2:{BAD.index('(')}: error[invalid-pattern]: ")
    assert underline.endswith(" ^^^") and len(underline) == source.index('"("') + 3 + 2
    annotation = run("check", "--no-hints", "--format", "github", cwd=root).stdout.splitlines()[0]
    assert annotation.startswith(
        f"::error file=tools.json,line=2,endLine=2,title=invalid-pattern,col={BAD.index('(')},"
    )


def test_the_providers_in_the_settings_have_their_say(root):
    (root / "tools.json").write_text(json.dumps([{**WRITE, "name": f"t{index}"} for index in range(129)]))
    assert findings(cwd=root) == (0, [])
    (root / "argrepair.json5").write_text("{providers: ['openai']}")
    assert findings(cwd=root) == (0, [("tools.json", "provider-rule")])


def test_settings_tool_files_and_calls_files_are_all_checked(root):
    (root / "sub").mkdir()
    (root / "tools.json").write_text(json.dumps(WRITE))
    (root / "sub" / "b.tools.json").write_text(json.dumps(WRITE))
    (root / "sub" / "a.calls.jsonl").write_text(
        '{"name": "write", "arguments": {}, "expect": {"status": "clean"}}\n{"name": "x"}'
    )
    (root / "other.json").write_text("{")
    in_sub = [("sub/a.calls.jsonl", "unmet-expectation"), ("sub/b.tools.json", "duplicate-tool")]
    assert findings(cwd=root) == findings("sub", cwd=root) == (1, in_sub)
    assert findings("tools.json", cwd=root) == (0, [])
    assert findings("other.json", cwd=root) == (1, [("other.json", "bad-tool-file")])
    (root / "argrepair.json5").write_text("{tool: 1}")
    assert findings("tools.json", cwd=root) == (1, [("argrepair.json5", "bad-settings")])
    assert run("check", "missing.json", cwd=root).returncode == 2
