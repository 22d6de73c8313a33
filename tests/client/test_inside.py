import json

import pytest

from argrepair_client.inside import existing_path, ignored_fields, path_spelling, preview_brief, restore_scheme

SPELLINGS = {
    ":/etc/hosts": "/etc/hosts",
    ":src/a.py": "src/a.py",
    "@/srv/a": "/srv/a",
    "@~/a": "~/a",
    "@skill://a": "skill://a",
    "file:///srv/a%20b#1": "/srv/a b#1",
    "my\u00a0file": "my file",
    "@types/node": None,
    ":memory:": None,
    "file://host/a": None,
    "100%20": None,
}


@pytest.mark.parametrize(("sent", "meant"), SPELLINGS.items())
def test_path_spelling(sent, meant):
    assert path_spelling(sent) == (meant or sent)


@pytest.mark.parametrize(
    ("sent", "on_disk"),
    [
        ("a\\ b\\(1\\).txt", "a b(1).txt"),
        ("caf\u00e9.txt", "cafe\u0301.txt"),
        ("Capture d'\u00e9cran.png", "Capture d’e\u0301cran.png"),
        ("Screenshot at 9.41.00 AM.png", "Screenshot at 9.41.00\u202fAM.png"),
        (":a\u202fb", "a\u202fb"),
    ],
)
def test_the_spelling_that_exists(tmp_path, sent, on_disk):
    assert existing_path(sent, base=tmp_path) is None
    (tmp_path / on_disk).touch()
    assert existing_path(sent, base=tmp_path).samefile(tmp_path / on_disk)


def test_the_path_as_sent_wins_and_two_others_are_no_answer(tmp_path):
    for name in ("it's a", "it’s a"):
        (tmp_path / name).touch()
    assert existing_path("it's a", base=tmp_path).name == "it's a"
    assert existing_path("it's\\ a", base=tmp_path) is existing_path("", base=tmp_path) is existing_path("a\0") is None


def test_restore_scheme():
    assert restore_scheme("https:/example.org/a") == "https://example.org/a"
    assert all(restore_scheme(url) == url for url in ("https://a", "C:/a", "file:/a", "a/https:/b"))


def test_ignored_fields():
    assert ignored_fields({"type": "files", "context": 0, "case": None}, {"type"}) == ["context"]


def test_a_preview_never_shows_half_an_escape():
    brief = 'Read it.\nSay "done" — 😀 a\\d'
    escaped = json.dumps(brief)[1:-1]
    assert preview_brief(escaped) == brief
    assert all(brief.startswith(preview_brief(escaped[:end])) for end in range(10, len(escaped)))
    assert all(
        preview_brief(text) == text for text in ("Split on \\n or \\t", "Open C:\\new\\table", 'a\nb \\"', "\\d+")
    )
