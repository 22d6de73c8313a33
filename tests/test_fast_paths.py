"""Each fast path gives exactly what the general one gives."""

import json
from unittest import mock

import json5
from hypothesis import given, settings
from hypothesis import strategies as st

from argrepair_server import Repairer
from argrepair_server.cascade import parse, run, shortcut
from argrepair_server.rpc.messages import read_message
from argrepair_server.rpc.params import Params, read_text_call
from argrepair_server.syntax import blob
from argrepair_server.syntax.blob import read_arguments
from argrepair_server.syntax.mild import read_mild
from argrepair_server.syntax.reader import Options, read_value
from tests.support import generate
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


def test_the_cascade_answers_the_same_without_them():
    taken = []

    @settings(max_examples=600)
    @given(generate.damaged_calls() | mildly_damaged(), generate.postures, entries)
    def agree(call, posture, entry):
        schema, _, sent = call
        repairer, take = Repairer(tool(schema, **entry)), shortcut.take
        with mock.patch.object(shortcut, "take", lambda *given: taken.append(take(*given)) or taken[-1]):
            fast, remembered = (repairer.repair("t", sent, posture=posture) for _ in range(2))
        with (
            mock.patch.object(shortcut, "take", lambda *_: None),
            mock.patch.object(run, "is_plain", lambda *_: False),
            mock.patch.object(blob, "_read_object", read_value),
            mock.patch.object(parse, "read_mild", lambda _: None),
            mock.patch.object(parse, "cannot_be_strict", lambda _: False),
        ):
            assert repr(fast) == repr(remembered) == repr(repairer.repair("t", sent, posture=posture))

    agree()
    assert sum(found is not None for found in taken) > 20


keys = st.sampled_from(['"a"', "'b'", "c", "a", "''", '"x y"', "True", "'\"'"])
values = st.sampled_from(
    [
        "1",
        "-0",
        "1.50",
        "0x1",
        "True",
        "Trueish",
        "null",
        "[1, {}]",
        "[1,]",
        "NaN",
        "a/b",
        "''",
        '"\\d"',
        '"\\n"',
        "'a\"b'",
        "'\\n\\\\'",
        "'\\\"'",
        "'C:\\temp'",
        "'it\\'s'",
        "'a' 'b'",
        '"a"b"c"',
        '{"k": 1, "k": 1}',
    ]
)
spaces = st.sampled_from(["", "", " ", "\n"])


@settings(max_examples=1000)
@given(
    st.lists(st.tuples(spaces, keys, spaces, st.just(":"), spaces, values, spaces), min_size=1, max_size=3),
    st.sampled_from(["}", ",}", ", }\n", "", "}}"]),
)
def test_mild_text_is_read_as_the_reader_reads_it(members, end):
    text = "{" + ",".join(map("".join, members)) + end
    if mild := read_mild(text):
        assert repr(mild) == repr(tuple(read_arguments(text, Options(), lambda _: True)))


@given(
    st.dictionaries(
        st.sampled_from(["name", "arguments", "model", "finishReason", "posture", "x"]),
        st.text() | st.none() | st.integers(),
    )
)
def test_the_usual_request_is_read_as_any_other(more):
    params = {"name": "t", "arguments": "{}", **more}
    body = json.dumps({"jsonrpc": "2.0", "id": 7, "method": "repair/toolCall", "params": params}).encode()
    if usual := read_text_call(body):
        message, call = read_message(body), usual[1]
        general = Params(message.params)
        assert (usual[0], call.arguments) == (message.id, general.arguments())
        assert [call.name, call.model, call.finish_reason, call.posture] == [
            general.text(key) for key in ("name", "model", "finishReason", "posture")
        ]
