"""Following edits and saves, and reading files as people save them."""

import codecs
import os

import pytest

from argrepair_server.editor.locate import files
from argrepair_server.workspace.files import finder

TEXT = "# é\n@mcp.tool\ndef search(query: Query, limit): ...\n"


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + TEXT.encode(),
        TEXT.encode("utf-16"),
        TEXT.encode("latin-1"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
    ],
    ids=["bom", "utf-16", "latin-1", "crlf", "cr"],
)
def test_files_as_people_save_them(project, data):
    project.write({"a.py": data})
    place = project.find("search", "query limit").place_of_path("/limit")
    assert (place.text, place.file.text[: place.span.start].splitlines()[2:]) == (
        "limit",
        ["def search(query: Query, "],
    )


def test_every_keystroke_leaves_the_tool_in_its_file(project):
    project.write({"a.py": TEXT})
    assert project.find("search", "query limit")
    typed = 'def other(a, b="x"):\n    """Doc."""\n    return {"a": [1]}\n'
    for end in range(len(typed) + 1):
        text = f"{typed[:end]}\n{TEXT}"
        project.index.set_unsaved({project.root / "a.py": text})
        place = project.find("search", "query limit").place_of_path("/limit")
        assert (place.file.text, place.span.start) == (text, text.index("limit"))


def test_a_tool_stays_while_its_parameters_are_edited_and_goes_when_it_is_removed(project):
    project.write({"a.py": TEXT})
    assert project.find("search", "query limit")
    project.write({"a.py": TEXT.replace("query", "phrase")})
    assert project.find("search", "query limit").place_of_path("/query").text == "search"
    project.write({"a.py": "# no tool\n"})
    assert project.find("search", "query limit") is None


def test_only_what_has_changed_is_parsed_again(project, monkeypatch):
    parsed, parse = [], files._parse
    monkeypatch.setattr(files, "_parse", lambda file: parsed.append(file.path.name) or parse(file))
    project.write({"a.py": f"from b import Query\n{TEXT}", "b.py": "class Query:\n  text: str", "c.py": "tool = 1"})
    assert project.find("search") is project.find("search")
    project.write({"b.py": "class Query:\n  words: str"})
    assert project.find("search").place_of_path("/query/words").text == "words"
    assert parsed == ["a.py", "b.py", "b.py"]


def test_a_location_gives_the_function_whatever_its_name_and_follows_it(project):
    path, text = project.root / "a.py", "def other(query): ...\ndef run(query): ...\n"
    project.write({"a.py": text})
    for before in ("", "\n", "\n\n\n"):
        project.index.set_unsaved({path: before + text})
        place = project.find("search", "query", path=path, line=1).place_of_path("/query")
        assert place.span.start == (before + text).rindex("query")


def test_files_that_cannot_be_read_cost_the_others_nothing(project):
    os.mkfifo(project.root / "pipe.py")
    project.paths += [project.root / "pipe.py", project.root / "gone.py"]
    deep = "tool = search = " + "[" * 5000 + "]" * 5000
    project.write(
        {"deep.py": deep, "large.py": TEXT + "#" * files.MAX_FILE, "junk.ts": b"tool search \xff\0", "a.py": TEXT}
    )
    assert project.file_of("search") == "a.py"


def test_the_search_skips_what_is_ignored_or_installed_and_stops_at_its_limit(project, monkeypatch):
    skipped = ["made.py", "out/a.py", "node_modules/a/a.py", "env/a.py", "conda/lib/a.py"]
    marks = {".gitignore": "made.py\nout/\n", "env/pyvenv.cfg": "", "conda/conda-meta/history": ""}
    project.write({**dict.fromkeys([*skipped, "a.py", "b/c/d/e.py"], ""), **marks})

    def found():
        paths = finder.Finder(project.root, ("**/*.py",), deep=True, is_for_source=True).find()
        return [path.name for path in paths]

    assert found() == ["a.py", "e.py"]
    monkeypatch.setattr(finder, "MAX_SOURCES", 4)
    assert found() == ["a.py"]
