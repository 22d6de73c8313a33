"""Every example in a lint's docstring is run."""

import json

from argrepair_server.core.cascade.order import CODES, RULES
from argrepair_server.core.lint.base import Lint
from argrepair_server.core.lint.reference import articles
from argrepair_server.core.lint.run import lint_tool
from tests.core.lint.support import apply, cases
from tests.docs import lint_reference


def test_the_page_is_current():
    assert lint_reference.PAGE.read_text(encoding="utf-8") == lint_reference.page(), lint_reference.__doc__


def test_every_lint_has_an_article_and_a_name_that_no_rule_has():
    assert articles().keys() == {lint.name for lint in Lint.__subclasses__()}
    assert articles().keys().isdisjoint(RULES | CODES)


@cases(articles())
def test_an_example_is_reported_before_and_not_after(case):
    before, after = (json.loads(case.example[label]) for label in ("Before", "After"))
    if case.name == "duplicate-tool":  # found by the caller, who has all the tools
        assert before[0]["name"] == before[1]["name"] and after[0]["name"] != after[1]["name"]
        return
    providers = tuple(case.example.get("Providers", "").split())
    (finding,) = (finding for finding in lint_tool(before, providers) if finding.code == case.name)
    assert finding.severity == case.severity
    assert not finding.fix or apply(before, finding.fix) == after
    assert not [other for other in lint_tool(after, providers) if other.code == case.name or other.severity != "hint"]
