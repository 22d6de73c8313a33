import json

import json5
import pytest
from hypothesis import given
from hypothesis import strategies as st

from argrepair_server.core.syntax.members import members
from argrepair_server.core.syntax.reader import Options, read_value
from argrepair_server.core.syntax.values import to_python
from argrepair_server.workspace.files.document import DocumentError, read_document

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=8,
)


@given(json_values, st.booleans(), st.sampled_from([None, 2]))
def test_json_is_read_as_json_reads_it_with_no_note(value, ascii_only, indent):
    text = json.dumps([value], ensure_ascii=ascii_only, indent=indent)
    reading = read_value(text, 0, Options(trusts_json5=True))
    assert (to_python(reading.value), reading.end, reading.notes) == (json.loads(text), len(text), {})


@pytest.mark.parametrize(
    "text",
    [
        "{a: 1, $b_2: [1, 2,], c: 'x\"y', é: null,}",
        "[0x1F, -0xa, +5, .5, 5., 1e3, -1.5E-2]",
        "// lead\n{/* a */ a /* b */ : /* c */ 1 // d\n}",
        r"['\x41\v\0', 'it\'s', '\u00e9\/']",
        '{a\u0301b: "c"\ufeff, हिन्दी: 1, a\u200cb: 2}',
        "{\u00a0a:\u20281\ufeff}",
    ],
)
def test_json5_is_read_as_json5_reads_it(text):
    assert to_python(read_value(text, 0, Options()).value) == json5.loads(text)


@given(st.dictionaries(st.text(max_size=4), json_values), st.sampled_from([None, 2]))
def test_members_keep_their_text(value, indent):
    assert {key: json.loads(text) for key, text in members(json.dumps(value, indent=indent)).items()} == value


def test_a_document_may_say_anything_in_comments():
    assert read_document('{a: "x"// and so on...\n, b: 5 // 2\n} /* "end" */') == {"a": "x", "b": 5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1\n "b": 2}', "line 2, column 2: a comma is missing"),
        ('{"pattern": "\\d+"}', "line 1, column 14: a backslash in a string must be doubled"),
        ('{"a": True}', "line 1, column 7: JSON has true"),
        ('{"a": 1, "a": 2}', 'line 1, column 10: the key "a" has two different values'),
        ('{"a": [1', "line 1, column 9: it ends where"),
        ("```json\n{}\n```", "a Markdown fence"),
        ("\n", "the file is empty"),
        ("[NaN]", "column 2: JSON has no NaN"),
        ("{} {}", "line 1, column 4: more text follows"),
    ],
)
def test_a_slip_in_a_document_is_placed_not_repaired(text, message):
    with pytest.raises(DocumentError, match=message):
        read_document(text)
