"""The released names of the TypeScript, VS Code and Neovim clients, read from their source."""

import json
import re

import pytest

from tests.support.tools import PROJECT
from tests.surface.compare import missing
from tests.surface.released import RELEASED


def read(*path):
    return PROJECT.joinpath("clients", *path).read_text(encoding="utf-8")


@pytest.mark.parametrize("entry_point", RELEASED["typescript"])
def test_typescript(entry_point):
    built = json.loads(read("typescript", "package.json"))["exports"][entry_point]["default"]
    source = read("typescript", re.sub(r"^\./dist/(.*)\.js$", r"src/\1.ts", built))
    declared = re.findall(r"^export (?:async )?(?:function|class|const|interface|type) (\w+)", source, re.M)
    lists = re.findall(r"^export (?:type )?\{([^}]*)", source, re.M)
    listed = [name for items in lists for name in re.findall(r"(\w+)\s*(?:,|$)", items)]
    assert missing(RELEASED["typescript"][entry_point], declared + listed) == []


def test_vscode():
    contributes = json.loads(read("vscode", "package.json"))["contributes"]
    assert missing(RELEASED["vscode"]["commands"], [item["command"] for item in contributes["commands"]]) == []
    assert missing(RELEASED["vscode"]["settings"], contributes["configuration"]["properties"]) == []


def test_neovim():
    files = [path for folder in ("lua", "plugin") for path in (PROJECT / "clients/neovim" / folder).rglob("*.lua")]
    source = "\n".join(path.read_text(encoding="utf-8") for path in files)
    assert missing(RELEASED["neovim"]["commands"], re.findall(r'nvim_create_user_command\(\s*"(\w+)"', source)) == []
    assert missing(RELEASED["neovim"]["settings"], re.findall(r"= vim\.g\.(\w+)", source)) == []
