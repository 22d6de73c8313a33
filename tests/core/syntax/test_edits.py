import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from argrepair_server.core.syntax.edits import Edit, apply_edits, difference, drops_comment, remove_member, set_member
from argrepair_server.core.syntax.outline import outline
from argrepair_server.workspace.files.document import read_document
from tests.core.syntax.test_reader import json_values

ADDED = [
    ("{}", '{"k": 1}'),
    ('{"a": 1}', '{"a": 1, "k": 1}'),
    ("{a: 1,}", "{a: 1, k: 1,}"),
    ('{\n\t"a": 1 // one\n}', '{\n\t"a": 1, // one\n\t"k": 1\n}'),
    ("{\r\n  a: 1, /* one */\r\n  // last\r\n}", "{\r\n  a: 1, /* one */\r\n  k: 1,\r\n  // last\r\n}"),
    ("{ // empty\n}", '{ // empty\n  "k": 1\n}'),
    ("{k: [0] /* old */}", "{k: 1 /* old */}"),
]
REMOVED = [
    ('{"k": 1}', "{}"),
    ('{"k": 1, "a": 2}', '{"a": 2}'),
    ('{"a": 2, "k": 1}', '{"a": 2}'),
    ('{\n  "a": 2, // two\n  "k": {\n    "b": 1\n  }\n}', '{\n  "a": 2 // two\n}'),
    ("{\r\n  // about\r\n  k: 1,\r\n  a: 2,\r\n}", "{\r\n  // about\r\n  a: 2,\r\n}"),
    ("{k: 1 /* one */, a: 2}", "{ /* one */ a: 2}"),
]


@pytest.mark.parametrize(("before", "after"), ADDED)
def test_a_member_is_added_in_the_documents_style(before, after):
    assert set_member(before, ("k",), 1) == after


@pytest.mark.parametrize(("before", "after"), REMOVED)
def test_a_member_is_removed_and_comments_stay(before, after):
    assert remove_member(before, ("k",)) == after


def test_the_objects_above_a_member_are_added_too():
    expected = '{\n  tools: {\n    "a-b": {\n      aliases: {x: "y"},\n    },\n  },\n}\n'
    assert set_member("{\n}\n", ("tools", "a-b", "aliases", "x"), "y", json5=True) == expected


objects = st.dictionaries(st.sampled_from("abk"), json_values, min_size=1)
spellings = st.sampled_from(
    [
        json.dumps,
        lambda value: json.dumps(value, indent=1),
        lambda value: re.sub(r'(?m)^( *)"([abk])":', r"\1\2:", json.dumps(value, indent=2))[:-2] + ",\n}",
    ]
)


@given(objects, spellings, st.sampled_from(["\n", " // a, b\r\n", " /* } */\n"]))
def test_an_edit_changes_that_member_alone(value, spell, newline):
    text = spell(value).replace("\n", newline)
    for new, expected in [
        (set_member(text, ("k",), {"x": {"y": 1}}), {**value, "k": {"x": {"y": 1}}}),
        (remove_member(text, ("k",)), {key: item for key, item in value.items() if key != "k"}),
    ]:
        assert read_document(new) == expected
        span, replacement = difference(text, new)
        assert text[: span.start] + replacement + text[span.end :] == new
        assert "k" in value or new.count(newline.strip() or "\0") == text.count(newline.strip() or "\0")


def test_many_edits_keep_the_layout_at_every_depth():
    before = "[\r\t{\r\t\ta: {\r\t\t\tx: 1, // one\r\t\t\tgone: 2,\r\t\t},\r\t},\r\t{'old': {}},\r]"
    edits = [
        Edit("rename", (0, "a"), "b"),
        Edit("remove", (0, "a", "gone")),
        Edit("set", (0, "a", "y"), [{"z": 1}]),
        Edit("rename", (1, "old"), "new"),
    ]
    after = '[\r\t{\r\t\tb: {\r\t\t\tx: 1, // one\r\t\t\ty: [{z: 1}],\r\t\t},\r\t},\r\t{"new": {}},\r]'
    assert apply_edits(before, edits) == after


@pytest.mark.parametrize(("value", "is_lost"), [("{/* a */}", True), ("// a\n1", True), ("'//a' /* b */", False)])
def test_a_comment_inside_what_goes(value, is_lost):
    text = f"{{k: {value}}}"
    assert drops_comment(text, outline(text), Edit("remove", ("k",))) == is_lost
