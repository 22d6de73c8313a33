"""Two engines match patterns, and which of them does must not change the answer."""

# ruff: noqa: SIM905

import pytest
import regex
from hypothesis import assume, given
from hypothesis import strategies as st

from argrepair_server.core.schema.bounded.native import compile_native
from argrepair_server.core.schema.bounded.pattern_shape import shape_of
from argrepair_server.core.schema.bounded.respell import respell
from argrepair_server.core.schema.errors import ToolError

ATOMS = r"""a b A é - . \. \d \D \w \W \s \S \n \x41 \u00e9 \u{1F600} \cJ \0 \p{L} \P{Lu} \pN [ab] [^a] [a-c\d] [^\s]
[\W_] [\S\s] [^\D] []a] [] [^] [^]] [a[] [a&&b] [\b] [\]\\] [+--] [\u{41}-\x{5a}] [[:alpha:]] \/""".split()
MARKS = r"^ $ \A \z".split()
OPENINGS = "( (?: (?m: (?s:".split()
REPEATS = ["", "", "", *"* + ? *? {2} {1,2} {0,}".split()]
CHARACTERS = "abAB1_ -.\n\r\x08\x00\x1c\x85\xa0\u2028\ufeffé٣😀[]&\\/:"


def joined(*parts):
    return st.tuples(*parts).map("".join)


def sequences(inner):
    group = joined(st.sampled_from(OPENINGS), inner, st.just(")"))
    piece = joined(st.sampled_from(ATOMS) | group, st.sampled_from(REPEATS)) | st.sampled_from([*MARKS, "|"])
    return st.lists(piece, min_size=1, max_size=3).map("".join)


PATTERNS = joined(st.sampled_from(["", "", "^", "(?i)", "(?m)"]), sequences(st.sampled_from(ATOMS)))


def compare(pattern, texts):
    native, ours = compile_native({"pattern": pattern}), regex.compile(respell(pattern))
    for text in (*texts, *CHARACTERS, ""):
        assert bool(ours.search(text)) == native(text), text


@given(PATTERNS, st.lists(st.text(CHARACTERS, max_size=4), max_size=5))
def test_generated_patterns(pattern, texts):
    try:
        compare(pattern, texts)
    except ToolError:
        assume(False)


@pytest.mark.parametrize(
    "pattern",
    [
        *ATOMS,
        *r"a$ (?m)^b$ ^(a)?\1b ^(?<n>.)\k<n> ^(?P<n>a)\1 a(?i)b (a(?i)b)b (?s)a.b ^a{2}{2}$ (?=a)a{e} a\b".split(),
        *r"^(?=.*a)(?!b)\w+$ (?<=a)b (?<!a+)b a++b a\B (?i:b) (?i)a(?-i:b)".split(),
        *("(?x) a b # c\n b", "^a{1, 2}$"),
    ],
)
def test_spellings(pattern):
    compare(pattern, ["a\n", "a\nb", "a\rb", "aa", "aab", "aB", "aBb", "aBB", "abb", "aaaa", "a{e}", "aé", "a]"])


@pytest.mark.parametrize(
    ("pattern", "backtracks"),
    [
        *((pattern, False) for pattern in r"^(a+)+$ [(?=]\(?= (?i:a)(?<n>b)+? ^(?!\.)(?=.*(a|b))c \\1".split()),
        *((pattern, True) for pattern in r"(?=a) ^a(?=b) ^(?=a)|b ^(?=a)* ^(?=(?=a)) ^(?<=a) (a)\1 a\b a++".split()),
    ],
)
def test_which_patterns_need_backtracking(pattern, backtracks):
    assert shape_of(pattern).backtracks == backtracks


def test_counted_repeats_multiply():
    shape = shape_of(r"x(?:[ab]{2,10}|\d){3}c*")
    assert (shape.states, shape.required_states) == (35, 11)
