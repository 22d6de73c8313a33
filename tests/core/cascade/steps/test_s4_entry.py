import pytest

from tests.support.tools import INTEGER, STRING, array, obj, outcome

UNESCAPE = {"fields": {"v": "unescape"}}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"One.\r\nTwo.\r\n", "One.\r\nTwo.\r\n"),
        (r"a \u00e9", "a é"),
        (r"Plan A:\n1. a\n2. b", "Plan A:\n1. a\n2. b"),
        (r"One.\nTwo.", None),
        (r"see src\new\notes.txt", None),
        (r"Open .\node_modules\new", None),
        (r"Run %TEMP%\new\run", None),
        (r"Mount \\host\tools", None),
        (r"Use \t\n or \n\n", None),
        (r"Open D:\\work \"now\"", None),
        ("😀" * 524_286 + r"\"a\"", None),
        ("😀" * 524_285 + r"\"a\"", "😀" * 524_285 + '"a"'),
    ],
    ids=range(12),
)
def test_unescape(text, expected):
    assert outcome(obj(v=STRING), {"v": text}, entry=UNESCAPE) == {"v": expected or text}


def test_an_entry_never_makes_a_valid_call_invalid():
    call = {"v": r"\"a\""}
    assert outcome(obj(v={**STRING, "minLength": 5}), call, entry=UNESCAPE) == call
    call = {"v": [r"\"a\"", '"a"']}
    assert outcome(obj(v={**array(STRING), "uniqueItems": True}), call, entry={"fields": {"v[]": "unescape"}}) == call


def test_a_parsed_object_goes_on_through_the_steps():
    entry = {"fields": {"v": "parseJson"}}
    assert outcome(obj(v=obj(n=INTEGER)), {"v": '{"_n": "1"}'}, entry=entry) == {"v": {"n": 1}}
    assert outcome(obj(v={"anyOf": [STRING, obj()]}), {"v": '{"n": 1}'}, entry=entry) == {"v": {"n": 1}}
    assert outcome(obj(v={}), {"v": "[1]"}, entry=entry) == {"v": "[1]"}


def test_stringify_keeps_numbers_exact():
    text = '{"v": {"id": 12345678901234567890, "x": 0.1234567890123456789012}}'
    assert outcome(obj(v=STRING), text, entry={"fields": {"v": "stringify"}}) == {"v": text[6:-1]}


def test_off_runs_no_entry():
    assert outcome(obj(v=STRING), {"v": r"\"a\""}, entry=UNESCAPE, posture="off") == {"v": r"\"a\""}
