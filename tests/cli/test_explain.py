import re

import pytest

from argrepair_server.cli import main
from argrepair_server.core.cascade.base.result import STATUSES
from tests.support.tools import PROJECT
from tests.surface.released import RELEASED


def codes_in_the_source():
    """The constants under which whole files and lines are reported."""
    files = (PROJECT / "argrepair_server").rglob("*.py")
    return {code for file in files for code in re.findall(r'^BAD_\w+ = "(.*)"', file.read_text("utf-8"), re.MULTILINE)}


@pytest.mark.parametrize("code", sorted({*RELEASED["check"]["codes"], *STATUSES, *codes_in_the_source()}))
def test_a_code_that_is_neither_rule_nor_lint(code, capsys):
    assert main(["explain", code]) == 0 and capsys.readouterr().out.startswith(f"{code} (code, ")


def test_a_dialect_as_the_counters_name_it(capsys):
    assert main(["explain", "dialect:hermes"]) == 0 and "as text" in capsys.readouterr().out
    assert main(["explain", "dialect:none"]) == 2
