"""The docs are run, not just read."""

import doctest
import json
import re
import shlex

import pytest

from tests.docs import rule_reference
from tests.support.client import run
from tests.support.tools import PROJECT

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
PROTOCOL = (PROJECT / "docs" / "protocol.md").read_text(encoding="utf-8")


def test_the_rule_reference_is_current():
    assert rule_reference.PAGE.read_text(encoding="utf-8") == rule_reference.page(), rule_reference.__doc__


def test_every_method_is_documented(server):
    served = re.findall(r"repair/\w+", server.ask("repair/?")["error"]["message"])
    assert sorted(re.findall(r"^\| `(repair/\w+)`", PROTOCOL, re.MULTILINE)) == sorted(served)


def test_the_protocols_example_is_real(spawn):
    client = spawn(lines=True)
    exchanges = re.findall(r"^(-->|<--) (.*(?:\n    .*)*)", PROTOCOL, re.MULTILINE)
    assert len(exchanges) >= 4
    for direction, text in exchanges:
        sent = json.loads(text)
        if direction == "-->":
            client.send(json.dumps(sent).encode())
        else:
            assert client.wait_for(lambda found, sent=sent: found.get("id") == sent.get("id")) == sent


def test_the_readmes_example_prints_what_it_shows():
    readme = PAGES[0].read_text(encoding="utf-8")
    command, shown = re.search(r"\.venv/bin/argrepair (.*)\n```\n+```text\n([^`]*)```", readme).groups()
    done = run(*shlex.split(command), cwd=PROJECT)
    assert done.stderr + done.stdout == shown


def test_the_python_examples_run():
    text = (PROJECT / "docs" / "python.md").read_text(encoding="utf-8").replace("```", "")
    outcome = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, "python.md", None, 0))
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
