"""Every example in a rule's docstring is run."""

import json

import pytest

from argrepair_server import Repairer
from argrepair_server.cascade import order
from argrepair_server.cascade.reference import articles
from tests.support.tools import EXAMPLES

REPAIRER = Repairer(json.loads(EXAMPLES.read_text()))
RULES = [article for article in articles().values() if article.posture]
CODES = [article for article in articles().values() if not article.posture and article.example]


def run(article, posture):
    example = article.example
    before = example["Before"].replace("⏎", "\n")
    name, reason = example.get("Name", "edit_file"), example.get("Finish reason")
    return REPAIRER.repair(name, before, finish_reason=reason, posture=posture)


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_a_rule_does_what_its_example_says_from_its_posture_on(rule):
    result = run(rule, rule.posture)
    assert result.arguments == json.loads(rule.example["After"])
    assert rule.name in [item.rule for item in result.repairs]
    below = {"minimal": "off", "standard": "minimal", "lenient": "standard"}[rule.posture]
    assert rule.name not in [item.rule for item in run(rule, below).repairs]


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_a_rule_can_be_disabled(rule):
    tools = json.loads(EXAMPLES.read_text())
    for tool in tools:
        tool.setdefault("x-repair", {})["disable"] = [rule.name]
    example = rule.example
    result = Repairer(tools).repair(
        example.get("Name", "edit_file"), example["Before"].replace("⏎", "\n"), finish_reason="stop", posture="lenient"
    )
    assert rule.name not in [item.rule for item in result.repairs]


@pytest.mark.parametrize("code", CODES, ids=lambda code: code.name)
def test_a_code_is_what_its_example_gets(code):
    result = run(code, "standard")
    if "After" in code.example:
        assert result.arguments == json.loads(code.example["After"])
    else:
        assert result.problems[0].code == (order.CODES[code.name].reported_as or code).name
