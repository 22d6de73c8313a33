import os
import shutil
import subprocess

import pytest

from argrepair_server.workspace.files import finder, watched
from argrepair_server.workspace.files.finder import Finder
from argrepair_server.workspace.files.settings import Settings

DEFAULT = Settings().tool_files


def make(root, *paths, text=""):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


def found(root, search):
    return [path.relative_to(root).as_posix() for path in search.find()]


def test_vendored_folders_environments_and_links_are_not_searched(tmp_path):
    make(tmp_path, "tools.json", "a/b.tools.json5", ".config/c.tools.json", "a/dotnet-tools.json", "tools.json5")
    make(tmp_path, "node_modules/x/tools.json", "a/vendor/tools.json", "env/pyvenv.cfg", "env/lib/tools.json")
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "folder.tools.json").mkdir()
    os.mkfifo(tmp_path / "pipe.tools.json")
    assert found(tmp_path, Finder(tmp_path, DEFAULT, deep=True)) == [
        ".config/c.tools.json",
        "a/b.tools.json5",
        "tools.json",
    ]
    assert found(tmp_path, Finder(tmp_path, DEFAULT, deep=False)) == ["tools.json"]


@pytest.mark.skipif(not shutil.which("git"), reason="git is the reference")
@pytest.mark.parametrize(
    "rules",
    [
        "build/\n/out\n!b/build\n[z-a\n",
        "\ufeffbuild\r\n# out\r\n",
        "**/b/*\n",
        "out/**\n!out/tools.json\nbuild/**/\n",
        "*\n!*/\n!*.json\n",
    ],
)
def test_ignored_folders_are_those_that_git_ignores(tmp_path, rules):
    folders = ["build", "out", "a/out", "a/build", "a/gen", "gen", "b/build"]
    make(tmp_path, *(f"{folder}/tools.json" for folder in folders))
    (tmp_path / ".gitignore").write_bytes(rules.encode())
    (tmp_path / "a" / ".gitignore").write_text("/gen\n")
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    listing = ["git", "ls-files", "--others", "--exclude-per-directory=.gitignore", "*.json"]
    by_git = subprocess.run(listing, cwd=tmp_path, check=True, capture_output=True, text=True).stdout.split()
    assert found(tmp_path, Finder(tmp_path, DEFAULT, deep=True)) == by_git


def test_a_glob_that_names_an_ignored_folder_is_searched(tmp_path):
    make(tmp_path, "build/a.json", "build/deep/b.json", "src/x/c.json", "src/gen/d.json", "e.json")
    (tmp_path / ".gitignore").write_text("build\ngen\n")
    search = Finder(tmp_path, ("./build/*.json", "src/**/*.json"), deep=True)
    assert found(tmp_path, search) == ["build/a.json", "src/x/c.json"]
    assert found(tmp_path, Finder(tmp_path, (), deep=True)) == []


def test_only_what_changed_is_listed_again(tmp_path, monkeypatch):
    monkeypatch.setattr(watched, "_SETTLED_AFTER", 0)
    make(tmp_path, "a/tools.json", "b/c/x.txt", ".gitignore")
    search, listed, scandir = Finder(tmp_path, DEFAULT, deep=True), [], os.scandir
    assert found(tmp_path, search) == ["a/tools.json"]
    monkeypatch.setattr(finder.os, "scandir", lambda path: listed.append(path) or scandir(path))
    make(tmp_path, "b/c/tools.json")
    os.utime(tmp_path / "b" / "c", (1, 1))
    assert (found(tmp_path, search), listed) == (["a/tools.json", "b/c/tools.json"], [f"{tmp_path}/b/c/"])
    (tmp_path / ".gitignore").write_text("c/")
    assert found(tmp_path, search) == ["a/tools.json"]


@pytest.mark.parametrize(("save", "content"), [(os.unlink, None), (lambda path: os.truncate(path, 0), b"")])
def test_a_file_in_the_middle_of_a_save_keeps_its_content(tmp_path, monkeypatch, save, content):
    monkeypatch.setattr(watched, "_SAVE_SECONDS", 1000)
    make(tmp_path, "f", text="1")
    file = watched.Watched(tmp_path / "f")
    assert file.poll() and not file.poll()
    save(tmp_path / "f")
    assert not file.poll() and not file.poll() and file.content == b"1"
    monkeypatch.setattr(watched, "_SAVE_SECONDS", 0)
    assert file.poll() and file.content == content
