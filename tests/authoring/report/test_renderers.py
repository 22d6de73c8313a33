from html.parser import HTMLParser

import pytest
from rich.console import Console

from argrepair_server.authoring.report import page, tables, terminal
from tests.authoring.report.calls import BASH, counts_of, report_of
from tests.support.tools import STRING, obj, tool

MARKUP = '</title><img src=x onerror="a()">[bold]:cat:&amp;'
DRIVING = "\x1b]0;a\x07\x9b\u202e\ud83d\n"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(text.encode().decode())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += "" if self.lasttag == "style" else data


def shown(report, monkeypatch, width):
    console = Console(width=width, highlight=False)
    monkeypatch.setattr(tables, "console", lambda: console)
    with console.capture() as capture:
        terminal.show(report)
    return capture.get()


@pytest.fixture
def odd():
    name = MARKUP + DRIVING
    definition = tool(obj(name, **{name: STRING}), MARKUP, server=name)
    return report_of(counts_of(definition, {}, model=name), counts_of(BASH, {"script": "a"}))


def test_names_stay_text_in_the_page_which_fetches_nothing(odd):
    text = page.render(odd, MARKUP, [MARKUP + DRIVING])
    parsed = Page(text)
    assert not parsed.tags & {"img", "script", "link", "a", "iframe"} and not parsed.attributes & {"src", "href"}
    assert "url(" not in text and "@import" not in text
    assert f"{MARKUP}\\x1b]0;a" in parsed.text and parsed.text.replace("\n", "").isprintable()


def test_names_stay_text_in_the_terminal(odd, monkeypatch):
    text = shown(odd, monkeypatch, 200)
    assert f"{MARKUP}?]0;a" in text and text.replace("\n", "").isprintable()


@pytest.mark.parametrize("width", [60, 80])
def test_a_narrow_terminal_breaks_no_name(monkeypatch, width):
    definition = tool(BASH["inputSchema"], "run", server="workstation")
    lines = shown(report_of(counts_of(definition, {"script": "a"}, model="qwen3:8b")), monkeypatch, width).splitlines()
    assert max(map(len, lines)) <= width
    assert ["workstation/run", "qwen3:8b", "1", "100%", "0%"] in [line.split()[:5] for line in lines]


def test_the_page_leads_with_the_fix_that_removes_the_most():
    calls = [{"command": "a", "timeout": 601}] * 2 + [{"script": "a"}] * 3 + [{"command": "a", "colour": 1}] * 9
    text = Page(page.render(report_of(counts_of(BASH, *calls)), "t")).text
    fixes = text[text.index("Fixes that") : text.index("Outcomes by tool and model")]
    assert (
        fixes.index('Add "script" as an alias') < fixes.index("timeout is out of range (maximum)")
        and "colour" not in fixes
    )


def test_observed_calls_are_never_shown_as_refused_or_repaired(monkeypatch):
    report = report_of(counts_of(BASH, {}, {"cmd": "a"}, is_observed=True))
    for text in (shown(report, monkeypatch, 200), Page(page.render(report, "t")).text):
        assert "2 calls only observed" in text and "1 would be refused" in text
        assert text.lower().count("refused") == text.count("would be refused")
        assert text.lower().count("repaired") == text.count("would be repaired")
