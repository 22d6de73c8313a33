"""A rule is one place, and leaving out a part of it is an error."""

import importlib
import json
import pkgutil
import shutil

import pytest

from argrepair_server.core.cascade import steps
from argrepair_server.core.cascade.base.rule import DEFINED, INVALID, Code, Rule
from argrepair_server.core.cascade.order import STEP_OF
from argrepair_server.core.cascade.steps.s1_parse.codes import ReadCode
from argrepair_server.core.cascade.steps.s1_parse.rules import SyntaxRule
from tests.support.client import run
from tests.support.tools import EXAMPLES, PROJECT


def test_every_rule_and_code_belongs_to_a_step():
    for module in pkgutil.walk_packages(steps.__path__, f"{steps.__name__}."):
        importlib.import_module(module.name)
    assert {item for item in DEFINED if item.__module__.startswith(steps.__name__)} == STEP_OF.keys()


def test_no_two_share_a_name():
    names = [item.name for item in STEP_OF if item.name]
    assert len(names) == len(set(names))


@pytest.mark.parametrize(
    ("base", "body", "missing"),
    [
        (Rule, {}, "claims_keys"),
        (Rule, {"claims_keys": False, "rewrite": None}, "when"),
        (Rule, {"claims_keys": False, "when": INVALID, "suspects": None}, "SUSPECT_MEMBER"),
        (Code, {"summary": ""}, "is_doubt"),
        (Code, {"is_doubt": False}, "summary"),
        (Code, {"summary": "", "is_doubt": False}, "handling"),
        (ReadCode, {"summary": "", "is_doubt": False, "handling": "block"}, "advice"),
        (SyntaxRule, {}, "did"),
    ],
)
def test_a_trait_with_no_safe_default_cannot_be_left_out(base, body, missing):
    with pytest.raises(TypeError, match=missing):
        type("Forgetful", (base,), body, name="forgetful")


def test_a_new_liberty_of_the_reader_is_an_error_in_a_file_unless_it_says_otherwise():
    assert SyntaxRule.in_a_file


NEW_RULE = """

class NumberFromWord(Reading, name="number-from-word"):
    '''The word "dozen" is 12.

    Before: {"path": "a.md", "limit": "dozen"}
    After: {"path": "a.md", "limit": 12}
    '''

    @staticmethod
    def readings(site):
        if site.value == "dozen":
            yield 12
"""


def test_a_rule_is_added_by_touching_one_module(root):
    shutil.copytree(PROJECT / "argrepair_server", root / "argrepair_server")
    with (root / "argrepair_server/core/cascade/steps/s5_values/scalars.py").open("a") as module:
        module.write(NEW_RULE)
    call = ("repair", "--tools", EXAMPLES, "edit_file", '{"path": "a", "limit": "dozen"}')

    assert json.loads(run(*call, cwd=root).stdout) == {"path": "a", "limit": 12}
    assert "is 12" in run("explain", "number-from-word", cwd=root).stdout
    assert run(*call, "--posture", "minimal", cwd=root).returncode == 1
    (root / "argrepair.json5").write_text("{tools: {edit_file: {disable: ['number-from-word']}}}")
    assert "limit must be an integer" in (refused := run(*call, cwd=root)).stdout + refused.stderr
