"""Every example in a rule's docstring is run."""

import json

import pytest

from argrepair_server import Repairer
from argrepair_server.core.cascade import order
from argrepair_server.core.cascade.reference import articles
from tests.support.tools import EXAMPLES

REPAIRER = Repairer(json.loads(EXAMPLES.read_text()))
RULES = [article for article in articles().values() if article.posture]
CODES = [article for article in articles().values() if not article.posture and article.example]


def run(article, posture, repairer=REPAIRER, reason=None):
    """None for a reply in which no call is found."""
    example = article.example
    if "Reply" in example:
        return next(
            iter(repairer.reply({"content": example["Reply"], "finishReason": "stop"}, posture=posture).calls), None
        )
    name, before = example.get("Name", "edit_file"), example["Before"].replace("⏎", "\n")
    return repairer.repair(name, before, finish_reason=example.get("Finish reason", reason), posture=posture)


def rules_of(result):
    return [item.rule for item in result.repairs] if result else []


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_a_rule_does_what_its_example_says_from_its_posture_on(rule):
    result = run(rule, rule.posture)
    assert result.arguments == json.loads(rule.example["After"])
    assert rule.name in [item.rule for item in result.repairs]
    below = {"minimal": "off", "standard": "minimal", "lenient": "standard"}[rule.posture]
    assert rule.name not in rules_of(run(rule, below))


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_a_rule_can_be_disabled(rule):
    tools = json.loads(EXAMPLES.read_text())
    for tool in tools:
        tool.setdefault("x-repair", {})["disable"] = [rule.name]
    assert rule.name not in rules_of(run(rule, "lenient", Repairer(tools), "stop"))


@pytest.mark.parametrize("code", CODES, ids=lambda code: code.name)
def test_a_code_is_what_its_example_gets(code):
    result = run(code, "standard")
    if "After" in code.example:
        assert result.arguments == json.loads(code.example["After"])
    else:
        assert result.problems[0].code == (order.CODES[code.name].reported_as or code).name
