"""What holds in every dialect."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from argrepair_server import Repairer
from argrepair_server.reply import dialects
from tests.support.dialects import FORMS, M3, MARKED, TOOLS, run

MARKERS = [
    *("</tool_call>", "<tool_call>", "</parameter>", "<parameter=n>", "</function>", "<function=save>", "</invoke>"),
    *("</arg_value>", "<arg_key>", "</｜DSML｜parameter>", "<|tool_call_end|>", "<|close|>argument<|sep|>", M3),
    *('<|"|>', "<escape>", "[TOOL_CALLS]", "</think>", "<think>", "<|im_end|>", "</text>", "</save>", "Observation: "),
    *("```", "\n", "\r\n", "  ", '"', "'", "\\", "\\n", "}", "]", ")", "&amp;", "007", "null", "é😀", "word"),
]
PLAIN = {"text": 'a "b" \\d\n  c\n', "n": 9007199254740993, "flag": False, "tags": ["007", "x y"], "at": {"x": 1}}
CALLS = [("save", PLAIN), ("list_all", {})]
strings = st.lists(st.sampled_from(MARKERS), max_size=4).map("".join)
every_form = pytest.mark.parametrize("form", FORMS)
# A small share of the profile's examples for each form, so that the long profile still goes further.
SHARE = settings(max_examples=settings().max_examples // 8)


def lead_in(form):
    return "I will do it.\n" if form in MARKED else "<think>So.</think>\n"


@st.composite
def chunked(draw, text):
    cuts = sorted(draw(st.sets(st.integers(0, len(text)), max_size=12)))
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def test_every_dialect_has_a_form_here():
    assert {dialect.name for dialect in (*dialects.DIALECTS, *dialects.WHOLE_ANSWER)} == {n.split()[0] for n in FORMS}


@every_form
def test_calls_read_back_under_their_dialects_name(form):
    result = Repairer(TOOLS).reply({"content": lead_in(form) + FORMS[form](CALLS), "finishReason": "stop"})
    assert [(call.name, call.arguments, call.dialect) for call in result.calls] == [
        (*call, form.split()[0]) for call in CALLS
    ]
    assert result.content == lead_in(form).rstrip()


@every_form
def test_a_character_at_a_time_nothing_of_a_call_gets_out(form):
    for before in ("", lead_in(form)):
        early, content, calls = run(before + FORMS[form](CALLS))
        assert (content, calls) == (before.rstrip(), CALLS) and before.startswith(early)


@every_form
def test_no_prefix_runs_part_of_a_call(form):
    text = FORMS[form](CALLS)
    for end in range(len(text)):
        for reason in ("stop", "length"):
            ran = [call for call in run([text[:end]], reason, streams=False)[2] if not isinstance(call[1], str)]
            assert ran == CALLS[: len(ran)], text[:end]


@every_form
def test_any_arguments_read_back_exactly_or_do_not_run(form):
    @SHARE
    @given(strings, strings, st.lists(strings, max_size=2))
    def check(text, note, tags):
        sent = {"text": f"a{text}b", "tags": tags, "note": note}
        # GLM's inner tags may be doubled, so there one at a value's edge is taken for the dialect's own.
        if form == "glm" and note.endswith("</arg_value>"):
            return
        for name, got in run([FORMS[form]([("save", sent)])], streams=False)[2]:
            assert isinstance(got, str) or (name, got) == ("save", sent)

    check()


@every_form
def test_any_chunking_gives_the_same_answer(form):
    @settings(max_examples=SHARE.max_examples // 3)
    @given(strings, strings, strings, st.data())
    def check(before, inside, after, data):
        text = before + FORMS[form]([("save", {"text": inside})]) + after
        assert run(data.draw(chunked(text)))[1:] == run(text)[1:] == run([text], streams=False)[1:]

    check()


@every_form
def test_a_quoted_or_explained_call_is_prose(form):
    call = FORMS[form](CALLS[:1])
    quoted = "\n".join(f"> {line}" for line in call.split("\n"))
    for text in (
        f"It is written so:\n\n````\n{call}\n````",
        f"See:\n~~~~text\n{call}",
        f"You said:\n{quoted}",
        f"The page has this in it:\n{call}\n\nI have not run it.",
        f"For example:\n{call}",
        f"I won't run this command:\n{call}",
        f"Never send something like\n{call}",
        f"<think>\n{call}\nNo.</think>It is done.",
        f"Maybe\n{call}\n</think>It is done.",
    ):
        assert run([text])[1:] == (text, [])


def test_a_negation_about_something_else_leads_to_a_call():
    call = FORMS["hermes"](CALLS[:1])
    assert run([f"Let me see why it won't run:\n{call}"])[2] == run([call])[2] != []


@given(st.lists(st.sampled_from([*MARKERS, "save", "<", "[", "{", "Action: ", ". "]), max_size=12), st.data())
def test_prose_that_names_markers_comes_back_unchanged(words, data):
    text = ", so ".join(["Well", *words, "then."])
    assert run(data.draw(chunked(text)))[1:] == (text, [])


@pytest.mark.parametrize(
    "text",
    ["Hello", "If a < b, see [1] or <b>this</b>.", "```python\nimport os", "saved it.\n- one\n- two", "<think>Well"],
)
def test_prose_is_out_before_the_stop(text):
    assert run(text)[0] == text
