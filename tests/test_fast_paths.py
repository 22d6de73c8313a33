"""Each fast path gives exactly what the general one gives."""

import json

import json5
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from argrepair_server import Repairer
from argrepair_server.core.syntax.blob import read_arguments
from argrepair_server.core.syntax.errors import ReadError
from argrepair_server.core.syntax.reader import Options
from argrepair_server.core.syntax.strict import scan_long_string
from tests.support import generate
from tests.support.slow import without_fast_paths
from tests.support.tools import tool

entries = st.sampled_from(
    [{}, {}, {"origin": "zod"}, {"disable": ["key-alias", "boolean-from-text", "python-literal"]}]
)
spellings = st.sampled_from([json.dumps, repr, json5.dumps, lambda value: json.dumps(value)[:-1] + " , }"])


@st.composite
def mildly_damaged(draw):
    schema, values = draw(generate.objects({}, 0))
    value = generate.respell(draw, draw(values))
    return schema, value, draw(spellings)(value)


@settings(max_examples=400)
@given(generate.damaged_calls() | mildly_damaged(), generate.postures, entries)
def test_the_cascade_answers_the_same_without_them(call, posture, entry):
    schema, _, sent = call
    repairer = Repairer(tool(schema, **entry))
    fast, remembered = (repairer.repair("t", sent, posture=posture) for _ in range(2))
    with without_fast_paths():
        assert repr(fast) == repr(remembered) == repr(repairer.repair("t", sent, posture=posture))


PADDING = "x" * 300
keys = st.sampled_from(['"a"', "'b'", "c", "a", "''", '"x y"', "True", "'\"'"])
values = st.sampled_from(
    [
        *("1", "-0", "01", "1.50", "0x1", "9" * 19, "True", "Trueish", "null", "NaN", "a/b", "[1, {}]", "[1,]"),
        *("''", '"\\d"', '"\\n"', "'a\"b'", "'\\n\\\\'", "'\\\"'", "'C:\\temp'", '"C:\\new"', "'it\\'s'", "'a' 'b'"),
        *('"\\bx"', f'["\\f", "{PADDING}"]', '"a\\r"', "1e999", "1e999x", "9" * 4001 + "x"),
        *('"a"b"c"', '{"k": 1, "k": 1}', f'["\\n", "{PADDING}"]', f"[1{' ' * 300}]", "[" * 128 + "]" * 128),
    ]
)
spaces = st.sampled_from(["", "", "", " ", "\n", " /* c */ "])


def reading_of(text, options):
    try:
        blob = read_arguments(text, options)
    except ReadError as error:
        return error.code, error.reason, error.offset
    assert blob.long_string is None or json.loads(blob.long_string.json) == blob.long_string.value
    return repr((blob.value, blob.notes))


@settings(max_examples=1500)
@given(
    st.sampled_from(["{", "{", "```json\n{"]),
    st.lists(st.tuples(spaces, keys, spaces, st.just(":"), spaces, values, spaces), min_size=1, max_size=3),
    st.sampled_from([",", ", ", " "]),
    st.sampled_from(["}", ",}", ", }\n", "", "}}", "} it's", '} "', "}```", f"}} {PADDING}'"]),
    st.booleans(),
)
@pytest.mark.extended
def test_text_is_read_the_same_without_them(start, members, comma, end, guesses):
    text = start + comma.join(map("".join, members)) + end
    options = Options(add_final_brace=guesses, keep_mixed_escapes=guesses)
    fast = reading_of(text, options)
    with without_fast_paths():
        assert fast == reading_of(text, options)


@pytest.mark.extended
def test_a_long_string_is_read_the_same_without_them():
    pieces = st.sampled_from(
        ["", "é", "😀", "\ud800", "\\ud800", "\\ud83d\\ude00", '\\"', "\\\\", "\\d", '"', "\n", "\x7f"]
    )
    code, guessed = 'print(\\"a\\")\\n' * 1500, []

    @given(pieces, pieces, st.sampled_from([",}", ', b: "c"}', f', "b": "{code}",}}', ""]))
    def agree(middle, last, end):
        text = f'{{a: "{code}{middle}{code}{last}"{end}'
        guessed.append(scan_long_string(text, 4) is not None)
        fast = reading_of(text, Options())
        with without_fast_paths():
            assert fast == reading_of(text, Options())

    agree()
    assert any(guessed) and not all(guessed)
