"""What holds in every dialect."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from argrepair_server import Repairer
from argrepair_server.core.policy.policy import Profile
from argrepair_server.core.policy.posture import Posture
from argrepair_server.core.reply import dialects
from argrepair_server.workspace.files.settings import settings_schema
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
TRUSTING = Profile(dialects=frozenset(dialects.DIALECT_NAMES))
every_form = pytest.mark.parametrize("form", FORMS)
# A small share of the profile's examples for each form, so that the long profile still goes further.
SHARE = settings(max_examples=settings().max_examples // 8)


def lead_in(form):
    return "<think>So.</think>\n" if "fenced" in form else "I will do it.\n"


def that_run(calls):
    return [call for call in calls if not isinstance(call[1], str)]


@st.composite
def chunked(draw, text):
    cuts = sorted(draw(st.sets(st.integers(0, len(text)), max_size=12)))
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def test_every_dialect_has_a_form_here():
    assert set(dialects.DIALECT_NAMES) == {name.split()[0] for name in FORMS}


def test_the_settings_take_just_the_dialects_names():
    listed = settings_schema()["$defs"]["model"]["properties"]["dialects"]["items"]["enum"]
    assert listed == list(dialects.DIALECT_NAMES)


@every_form
def test_calls_read_back_under_their_dialects_name(form):
    result = Repairer(TOOLS).reply(
        {"content": lead_in(form) + FORMS[form](CALLS), "finishReason": "stop"}, confirmed=True
    )
    assert [(call.name, call.arguments, call.dialect) for call in result.calls] == [
        (*call, form.split()[0]) for call in CALLS
    ]
    assert result.content == lead_in(form).rstrip()


@every_form
def test_a_character_at_a_time_nothing_of_a_call_gets_out(form):
    for before in ("", lead_in(form)):
        early, content, calls = run(before + FORMS[form](CALLS), confirmed=True)
        assert (content, calls) == (before.rstrip(), CALLS) and before.startswith(early)


@every_form
def test_no_prefix_runs_part_of_a_call(form):
    text = FORMS[form](CALLS)
    for end in range(len(text)):
        for reason in ("stop", "length"):
            ran = that_run(run([text[:end]], reason, streams=False, confirmed=True)[2])
            assert ran == CALLS[: len(ran)], text[:end]


@every_form
def test_after_a_limit_the_last_call_never_runs(form):
    calls = run([FORMS[form](CALLS)], "length", confirmed=True)[2]
    assert calls == [CALLS[0], ("list_all", "truncated")]


@every_form
def test_any_arguments_read_back_exactly_or_do_not_run(form):
    @SHARE
    @given(strings, strings, st.lists(strings, max_size=2))
    def check(text, note, tags):
        sent = {"text": f"a{text}b", "tags": tags, "note": note}
        # GLM's inner tags may be doubled, so there one at a value's edge is taken for the dialect's own.
        if form == "glm" and note.endswith("</arg_value>"):
            return
        for after in ("", "\nDone."):
            calls = run([FORMS[form]([("save", sent)]) + after], streams=False, confirmed=True)[2]
            assert that_run(calls) in ([], [("save", sent)])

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
def test_a_quoted_call_a_question_or_a_rehearsal_is_prose(form):
    call = FORMS[form](CALLS[:1])
    quoted = "\n".join(f"> {line}" for line in call.split("\n"))
    for text in (
        f"It is written so:\n\n````\n{call}\n````",
        f"See:\n~~~~text\n{call}",
        f"You said:\n{quoted}",
        f"Shall I run this?\n{call}",
        f"{call}\n\n**要我执行吗？**\n",
        f"<think>So.</think>هل أنفذ؟\n{call}<|im_end|>",
        f"<think>\n{call}\nNo.</think>It is done.",
        f"Maybe\n{call}\n</think>It is done.",
    ):
        assert run([text], confirmed=True, profile=TRUSTING)[1:] == (text, [])


# Letters of any script, and marks that shape a text. One word that is no stock word makes them say something.
_SCRAPS = st.text(st.characters(categories=("L", "N", "P", "Zs")), max_size=12) | st.sampled_from(
    ["\n", "\n\n", "`", "```", '"', "> ", "- ", "**", ":", "?", "Sure", "here", "save", "text", "<think>", "<b>"]
)
_SAYING = st.sampled_from(["not", "if", "example", "nicht", "不要", "нет", "2", "—"])
WORDS = st.tuples(st.lists(_SCRAPS, max_size=3), _SAYING, st.lists(_SCRAPS, max_size=3)).map(
    lambda parts: " ".join([*parts[0], parts[1], *parts[2]])
)


@settings(max_examples=settings().max_examples * 4)
@given(
    st.sampled_from(sorted(FORMS)),
    st.tuples(WORDS, st.just("")) | st.tuples(st.just(""), WORDS) | st.tuples(WORDS, WORDS),
    st.sampled_from(["", " ", "\n", "\n\n"]),
)
def test_words_round_a_text_call_never_let_it_run_unasked(form, words, gap):
    before, after = words
    text = gap.join([before, FORMS[form]([("save", {"text": "a"})]), after])
    assert that_run(run([text], streams=False)[2]) == []


@pytest.mark.parametrize("form", [form for form in FORMS if "fenced" not in form])
def test_a_call_among_words_is_asked_about_and_runs_once_confirmed(form):
    call, asked = FORMS[form](CALLS[:1]), [("save", "unconfirmed")]
    for text, prose in (
        (f"For example:\n{call}", "For example:"),
        (f"Is it there? Let me see.\n{call}\n\nOne moment.", "Is it there? Let me see."),
        (f"{call}\nOne moment.", ""),
        (f"Never.<think>So.</think>\n{call}", "Never.<think>So.</think>"),
        (f"```\n{call}\n```", "") if "```" not in call else (f"No.\n{call}", "No."),
    ):
        assert run(text)[1:] == (prose, asked), text
        assert run(text, confirmed=True)[1:] == (prose, CALLS[:1]), text
    between = f"{call}\nAnd then:\n{call}"
    assert (run(between)[2], run(between, confirmed=True)[2]) == (asked * 2, CALLS[:1] * 2)


@pytest.mark.parametrize("form", [form for form in FORMS if "fenced" not in form])
def test_a_whole_answer_needs_no_confirming(form):
    for before in ("", "<think>Shall I?</think>\n\n", "Never mind.</think>", "Sure, on it:\n", "save, text:\n"):
        assert run(before + FORMS[form](CALLS))[2] == CALLS, before


@pytest.mark.parametrize("form", [form for form in FORMS if "fenced" not in form])
def test_a_trusted_dialect_needs_no_confirming_if_it_is_marked_and_ends_the_reply(form):
    call, asked = FORMS[form](CALLS[:1]), [("save", "unconfirmed")]
    own = frozenset([form.split()[0]])
    for profile in (Profile(dialects=own), Profile(Posture.LENIENT)):
        assert run([f"I will do it.\n{call}"], profile=profile)[2] == (CALLS[:1] if form in MARKED else asked)
        assert run([f"{call}\nOne moment."], profile=profile)[2] == asked
    assert run([f"I will do it.\n{call}"], profile=Profile(dialects=TRUSTING.dialects - own))[2] == asked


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
