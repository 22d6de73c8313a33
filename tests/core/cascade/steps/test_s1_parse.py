import enum
from decimal import Decimal

import pytest

from argrepair_server.core.syntax.markers import THOUGHTS
from tests.support.tools import BOOLEAN, INTEGER, NUMBER, STRING, array, exactly, obj, outcome, result_of

SCHEMA = obj(path=STRING, content=STRING, dryRun=BOOLEAN, n=NUMBER, id=INTEGER, tags=array(STRING), any={})

TEXTS = {
    # Quotes
    '{"content": "curl -H "Accept: text/html" url"}': {"content": 'curl -H "Accept: text/html" url'},
    '{"content": "s.split(";")"}': {"content": 's.split(";")'},
    "{'content': 'print('hi')'}": {"content": "print('hi')"},
    '{"path": "a""content": "b"}': {"path": "a", "content": "b"},
    '{"path": "a" dryRun: true}': {"path": "a", "dryRun": True},
    '{path:"a"content:"b"}': {"path": "a", "content": "b"},
    '{"content": "print("Name:")"}': {"content": 'print("Name:")'},
    '{"content": "他说"你好"了"}': {"content": '他说"你好"了'},
    '{"path":"a"note:"b"}': "ambiguous-parse",
    '{"path":"a";content="b"}': "ambiguous-parse",
    '{"path":"a"，content："b"}': "ambiguous-parse",
    '{"path":"dir/".$x."/f"}': "ambiguous-parse",
    '{"tags": ["a"or"b"]}': "ambiguous-parse",
    "{“content”: “a \\”b\\” c”}": "ambiguous-parse",
    '{"content": "btn" id2="b"}': "ambiguous-parse",
    '{"tags": ["a";"b"]}': "ambiguous-parse",
    '{"tags": ["a"，"b"]}': "ambiguous-parse",
    '{"content": "a"."b"}': "ambiguous-parse",
    '{"content": "say ""hi"" ok"}': "ambiguous-parse",
    '{"content": "x = ["a", "b"]"}': "ambiguous-parse",
    '{“path”: “a", "content": "b”}': "ambiguous-parse",
    '{content:<|"|>a\\nb<|"|>}': "ambiguous-parse",
    '{"content": "echo "hi" and': "truncated",
    # Backslashes
    r'{"content": "it\'s\n"}': {"content": "it's\n"},
    r'{"path": "C:\videos\x1"}': {"path": r"C:\videos\x1"},
    r'{"path": "C:\Users\a", "content": "bin\release"}': "ambiguous-parse",
    r'{"content": "AB:\nit\'s"}': {"content": "AB:\nit's"},
    r"{'content': 'with a as f:\n    b\r\n'}": {"content": "with a as f:\n    b\r\n"},
    r"{'content': 'del C:\\temp\\b'}": {"content": r"del C:\temp\b"},
    r'{"content": "\bx\f\r C:\temp"}': {"content": "\bx\f\r C:\temp"},
    **dict.fromkeys([r'{"content": "\bx",}', r"{'content': '\frac'}", r"{'content': 'a\rb'}"], "ambiguous-parse"),
    **dict.fromkeys(
        [r"{'content': 'cd C:\\a\new'}", r'{"content": "a\_b"}', r'{"content": "C:\_b"}'], "ambiguous-parse"
    ),
    '```json\n{"content": "\\bx"}\n```': "ambiguous-parse",
    '"{"path": "a", "n": 1}"': {"path": "a", "n": 1},
    '"path": "a"': "unparseable",
    '{"path": "a"} // the path': {"path": "a"},
    '{"path": "a"} // not yet': "ambiguous-parse",
    '<|tool_call_begin|>functions.t:0<|tool_call_argument_begin|>{"n": 1}': {"n": 1},
    **{f'{start}So.{end}{{"n": 1}}': {"n": 1} for start, end in THOUGHTS},
    **{f'{start}{{"n": 1}}{end}': "ambiguous-parse" for start, end in THOUGHTS},
    'So.</think>{"n": 1}': {"n": 1},
    '{"n": 1}</think>': "ambiguous-parse",
    r'{"path": "C:\Users\a", "content": "backup\new.txt"}': "ambiguous-parse",
    r'{"path": "C:\Users\a", "content": "cd C:\temp"}': "ambiguous-parse",
    r'{"path": "a\d", "content": "b\n"}': "ambiguous-parse",
    r'{"content": "\u{1F600}"}': "ambiguous-parse",
    '{"content": "gcc a.c \\\n -o a"}': "ambiguous-parse",
    # Numbers
    '{"id": 9007199254740993.0}': {"id": 9007199254740993},
    '{"id": 1.00000000000000000001}': "invalid",
    '{"n": 1e-999}': "unparseable",
    '{"n": 10 // 2\n}': "unparseable",
    '{"n": 1/2}': "unparseable",
    '{"n": 007}': "unparseable",
    "{path: +15551234}": "invalid",
    '{"path": -0}': "invalid",
    '{"n": -Infinity}': "unparseable",
    # Bare values and tuples
    '{"file": https://example.com/a?b=c}': {"path": "https://example.com/a?b=c"},
    '{"tags": [src/*.py, ../b]}': {"tags": ["src/*.py", "../b"]},
    '{"any": a/b}': "unparseable",
    '{"path": src/...}': "unparseable",
    '{"path": $HOME/a}': "unparseable",
    '{"tags": ("a",)}': {"tags": ["a"]},
    '{"tags": ("a")}': "unparseable",
    # Round the object
    r"{\"path\": \"a\"}": {"path": "a"},
    r'"{\"path\": \"a\"}"<|call|>': {"path": "a"},
    r'"{\"path\": \"a': "truncated",
    'Sure! Here are the t arguments:\n{"path": "a"}\n': {"path": "a"},
    **{
        f'{words} {{"path": "a"}}': "ambiguous-parse"
        for words in ("Here is the file:", "Sure?", "Sure..", "参数：", "1.")
    },
    '{"path": "a"}\n[Done]': "ambiguous-parse",
    '{"path": "a"}\n```</tool_call><end_of_turn>;': {"path": "a"},
    '```dry_run\n{"path": "a"}\n```': "ambiguous-parse",
    'For example: {"path": "a"}': "ambiguous-parse",
    'I would send {"path": "a"}': "ambiguous-parse",
    'ep: {"path": "a"}}': "ambiguous-parse",
    '5, {"path": "a"}': "ambiguous-parse",
    '"ls {}"': "not-an-object",
    '<|channel|>commentary to=bash<|message|>{"n": 1}': "ambiguous-parse",
    # Comments
    '{"path": "a", // the path\n"n": 1}': {"path": "a", "n": 1},
    '{"dryRun": true /* the dry run */}': {"dryRun": True},
    '{"id": 123 /* replace with the real one */}': "ambiguous-parse",
    '{"tags": [/* every one */]}': "ambiguous-parse",
    '{"tags": ["a" // and the rest\n]}': "ambiguous-parse",
    '// dry run\n[{"path": "a"}]': "ambiguous-parse",
    r'{"tags": "[\"a\", /* more */]"}': "ambiguous-parse",
    # Brackets, snapshots and keywords
    '{"any": [{"a": 1, {"a": 2}]}': {"any": [{"a": 1}, {"a": 2}]},
    '{"any": [{"a": {"b": 1}]}': {"any": [{"a": {"b": 1}}]},
    '{"any": [{"a": 1]}}': "ambiguous-parse",
    '{"any":{"any":1}': "truncated",
    r'{"any": {"any": {"n": 1, "a{"any": {"any": {"n": 1, "a": "}\""}}}': {"any": {"any": {"n": 1, "a": '}"'}}},
    't(path="a", dryRun=True)': {"path": "a", "dryRun": True},
    'bash(path="a")': "ambiguous-parse",
    '(path="a", colour="b")': "ambiguous-parse",
    "(path=a/b)": "unparseable",
    '(path="a") twice': "ambiguous-parse",
    'file: a {"n": 1}': "ambiguous-parse",
    '<|channel|>commentary to=functions.bash<|message|>{"n": 1}': "ambiguous-parse",
    '<function=t>{"n": 1}</function><function=bash>{"n": 1}</function>': "ambiguous-parse",
    'bash({"n": 1})': "ambiguous-parse",
    't({"n": 1})': {"n": 1},
    't("b", {"n": 1})': "ambiguous-parse",
    '<think>maybe {"n": 1}, or not</think>': "ambiguous-parse",
    '{"n": 1}, dryRun': "ambiguous-parse",
    '{"n": 1} [DRY_RUN]': "ambiguous-parse",
    "```json\n[1]\n```": "not-an-object",
    '[TOOL_CALLS]{"path": "a"}': {"path": "a"},
    '<function=t>{"path": "a"}</function>': {"path": "a"},
    '<function=other>{"path": "a"}</function>': "ambiguous-parse",
    '{"n": 1} --dry-run': "ambiguous-parse",
    '{"n": 1} Dry run: yes': "ambiguous-parse",
    '{"n": 1}<parameter=dryRun>true</parameter>': "ambiguous-parse",
    '{"n": 1}<dryRun>true</dryRun>': "ambiguous-parse",
    '{"any": [1]}, 2, 3]}': "ambiguous-parse",
    '{"n": 1}{}': "ambiguous-parse",
    '{"n": 1}, ...': "unparseable",
    'calls: [{"n": 1}': "not-an-object",
    '[{"n": 1}]': {"n": 1},
    '"hello"': "not-an-object",
    "hello": "unparseable",
    # Markup
    "<parameter=path>\r\na\r\n</parameter><|im_end|>": {"path": "a"},
    '<parameter name="pa': "truncated",
    "<function=t>\n<parameter=content>\na\n\n</parameter>\n</function>": {"content": "a\n"},
    "t<arg_key>id</arg_key><arg_value>5</arg_value>": {"id": 5},
    '<parameter name="content">{"path": "x"}</parameter>': {"content": '{"path": "x"}'},
    '<parameter name="path">a</parameter><parameter name="content">hel': "truncated",
    '<invoke name="t"><parameter name="path">a</parameter>': "truncated",
    '<parameter name="path">a</parameter><parameter name="path">b</parameter>': "ambiguous-parse",
}


@pytest.mark.parametrize(("text", "expected"), TEXTS.items())
def test_text(text, expected):
    assert exactly(outcome(SCHEMA, text)) == exactly(expected)


@pytest.mark.parametrize("reason", ["length", "MAX_TOKENS", "content-filter", "FinishReason.SAFETY", "incomplete"])
@pytest.mark.parametrize("arguments", [{"path": "a"}, '{"path": "a",}', "", None, '{"n": 1e'])
def test_a_stop_reason_that_says_cut_off(reason, arguments):
    assert outcome(SCHEMA, arguments, finish_reason=reason) == "truncated"


@pytest.mark.parametrize(
    "reason",
    ["stop", "STOP", "tool_calls", "tool-calls", "tool_use", "end_turn", "completed", "FinishReason.STOP", "stopstop"],
)
def test_a_complete_reply_vouches_for_any_call(reason):
    for arguments in ({"path": "a"}, "{path: 'a'}"):
        assert outcome(SCHEMA, arguments, finish_reason=reason) == {"path": "a"}


@pytest.mark.parametrize("reason", ["pause_turn", "stop_sequence", "new reason"])
def test_an_unfinished_reply_runs_only_a_text_that_shows_its_end(reason):
    for whole in ('{"path": "a"}', "<function=t><parameter=path>a</parameter></function>"):
        assert outcome(SCHEMA, whole, finish_reason=reason) == {"path": "a"}
    for doubtful in ({"path": "a"}, '{"path": "a"', "<parameter=path>a</parameter>"):
        assert outcome(SCHEMA, doubtful, finish_reason=reason, posture="lenient") == "truncated"
    assert reason in result_of(SCHEMA, {}, finish_reason=reason).error


@pytest.mark.parametrize(
    "reason",
    ["length", "lengthlength", "stoplength", "MAX_TOKENS", "max_output_tokens", "model_context_window_exceeded"],
)
def test_after_a_token_limit_even_a_whole_text_does_not_run(reason):
    assert outcome(SCHEMA, '{"path": "a"}', finish_reason=reason) == "truncated"


@pytest.mark.parametrize("text", ['{"n": 1 /* only ... */}', '{"n": 1, // not yet\n}', '// a\n{"n": 1} // b'])
def test_minimal_drops_any_comment_as_json5_does(text):
    assert outcome(SCHEMA, text, posture="minimal") == {"n": 1}
    assert outcome(SCHEMA, text) in ("ambiguous-parse", "unparseable")


def test_lenient_drops_any_trailing_words_that_name_no_absent_property():
    assert outcome(SCHEMA, '{"n": 1} But never mind.', posture="lenient") == {"n": 1}
    assert outcome(SCHEMA, '{"n": 1} as a dry run', posture="lenient") == "ambiguous-parse"


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        ('"q": "a"', {"q": "a"}),
        ({"arguments": "du -sh"}, {"q": "du -sh"}),
        ({"name": "t", "input": "a"}, {"q": "a"}),
        *((sent, None) for sent in ('"q": "a", "force": true', '"q": "a', {"arguments": "q=a"}, {"exclude": "a"})),
        *((sent, None) for sent in ({"arguments": '{"q": "a'}, {"arguments": ""}, {"arguments": "a", "dry": True})),
    ],
)
def test_a_tools_only_parameter_needs_no_braces_and_in_an_envelope_no_name(sent, expected):
    assert result_of(obj("q", q=STRING), sent).arguments == expected


@pytest.mark.parametrize("reason", ["content_filter", "refusal", "network_error", "malformed_tool_use", "cancelled"])
def test_a_void_reply_runs_nothing(reason):
    assert outcome(SCHEMA, '{"path": "a"}', finish_reason=reason) == "truncated"


def test_lenient_drops_words_after_the_object_unless_they_name_a_property():
    assert outcome(SCHEMA, '{"path": "a"} Thanks!', posture="lenient") == {"path": "a"}
    assert outcome(SCHEMA, '{"path": "a"} as a dry run', posture="lenient") == "ambiguous-parse"


def test_a_comment_may_not_name_what_one_item_lacks():
    schema = obj(rows=array(obj(id=INTEGER, force=BOOLEAN)))
    assert outcome(schema, '{"rows": [{"id": 1, "force": true}, {"id": 2 /* forced too */}]}') == "ambiguous-parse"


def test_one_object_in_an_array_may_be_the_arguments_or_an_item():
    schema = obj(name=STRING, children=array(obj(name=STRING)))
    assert outcome(schema, '[{"name": "a"}]') == "not-an-object"


@pytest.mark.parametrize("text", ['"query=tides"', '"t(tides)"', '"null"', r'"{\"query\": \"ti"'])
def test_a_lone_string_that_looks_like_arguments_is_no_value(text):
    assert result_of(obj("query", query=STRING), text).status == "unrepairable"


@pytest.mark.parametrize(
    ("arguments", "limit"),
    [
        ('{"any": ' + "[" * 128 + "]" * 128 + "}", "128 levels"),
        ("{any: " + "[" * 100_000, "128 levels"),
        ('{"any": ' + "[" * 100_000 + "]" * 100_000 + "}", "128 levels"),
        ({"tags": "[" * 128 + "]" * 128}, "128 levels"),
        ('{"id": ' + "9" * 4001 + "}", "4,000 digits"),
        ({"id": 10**4000}, "4,000 digits"),
        ('{"content": "' + "a" * (8 << 20) + '",}', "8 MiB"),
        ('{"any": [' + "{}," * 1_000_000 + "1]}", "1,000,000 values"),
    ],
    ids=range(8),
)
def test_a_limit_is_named(arguments, limit):
    result = result_of(obj(any={}, id=INTEGER, tags=array({}), content=STRING), arguments)
    assert result.problems[0].code == "too-large" and limit in result.error


def test_up_to_the_limits_a_call_is_clean():
    text = '{"any": ' + "[" * 127 + "]" * 127 + ', "id": ' + "9" * 4000 + ', "content": "' + "a,{" * (3 << 20) + '"}'
    assert result_of(SCHEMA, text).status == "clean"


class Colour(enum.StrEnum):
    RED = "red"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"tags": (Colour.RED,), "n": Decimal("2.5")}, {"tags": ["red"], "n": 2.5}),
        ({"n": float("nan")}, "unparseable"),
        ({"any": {1: 2}}, "unparseable"),
        ({"any": b"x"}, "unparseable"),
        ([1], "not-an-object"),
    ],
)
def test_python_values(arguments, expected):
    assert exactly(outcome(SCHEMA, arguments)) == exactly(expected)


def test_a_disabled_syntax_rule_refuses():
    assert outcome(SCHEMA, '{"dryRun": True}', entry={"disable": ["python-literal"]}) == "unparseable"
    assert outcome(SCHEMA, '{"dryRun": true,}', entry={"disable": ["python-literal"]}) == {"dryRun": True}
