"""Where a long text is cut into pieces must not change what is found in it."""

import re
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from argrepair_server import Repairer
from argrepair_server.core.syntax import long_text
from tests.support.tools import STRING, obj, tool

PATTERNS = ["ab", "a++", "aba|b", r"a\Z", r"\Ab", "(?<=a)b(?!a)", "(?m:^)a", "(?=ba)"]
REPAIRER = Repairer(tool(obj(path=STRING, mode=STRING)))
CALL = '<tool_call>\n{"name": "t", "arguments": {"path": "a b"}}\n</tool_call>'
ROUND_A_CUT = range(long_text.PIECE - 90, long_text.PIECE + 10, 9)
FILLER = "x" * 2 * long_text.REACH


@given(st.sampled_from(PATTERNS), st.text("ab\n", max_size=40), st.integers(0, 5))
def test_pieces_give_what_the_whole_gives(source, text, at):
    pattern = re.compile(source)
    spans = [found.span() for found in pattern.finditer(text, at)]
    with patch.multiple(long_text, PIECE=4, REACH=3):
        assert [found.span() for found in long_text.finditer(pattern, text, at)] == spans
        first = long_text.search(pattern, text, at)
        assert ([first.span()] if first else []) == spans[:1]
        assert long_text.sub(pattern, lambda _: "-", text) == pattern.sub("-", text)


@pytest.mark.parametrize("length", ROUND_A_CUT)
def test_a_call_across_a_cut_is_found_and_a_quoted_one_is_not(length):
    call = CALL.replace("a b", FILLER)
    (found,) = REPAIRER.reply({"content": f"{'x' * length}\n{call}", "finishReason": "stop"}, confirmed=True).calls
    assert found.arguments == {"path": FILLER}
    assert not REPAIRER.reply({"content": f"{'x' * length}\n```\n{FILLER}\n{call}", "finishReason": "stop"}).calls


@pytest.mark.parametrize("length", ROUND_A_CUT)
def test_an_echo_across_a_cut_is_no_call(length):
    numbered = "".join(f"\n {number}\t{line}" for number, line in enumerate(CALL.splitlines()))
    messages = [{"role": "tool", "content": "x" * length + numbered + FILLER}]
    assert not REPAIRER.reply({"content": CALL, "finishReason": "stop"}, messages=messages).calls


@pytest.mark.parametrize("length", ROUND_A_CUT)
def test_markup_that_leaked_across_a_cut_is_split_off(length):
    leaked = f'{"x" * length}</parameter>\n<parameter name="mode">{FILLER}'
    assert REPAIRER.repair("t", {"path": leaked}).arguments == {"path": "x" * length, "mode": FILLER}
