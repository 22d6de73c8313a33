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


def all_source(folder, pattern):
    return "\n".join(path.read_text(encoding="utf-8") for path in (PROJECT / "clients" / folder).rglob(pattern))


@pytest.mark.parametrize("name", RELEASED["typescript_members"])
def test_typescript_members(name):
    body = re.search(rf"^export (?:class|interface) {name}\b.*?^}}", all_source("typescript/src", "*.ts"), re.M | re.S)[
        0
    ]
    assert missing(RELEASED["typescript_members"][name], re.findall(r"^  (?:async |readonly )?(\w+)", body, re.M)) == []


@pytest.mark.parametrize(("client", "folder", "pattern"), [("typescript", "src", "*.ts"), ("python", "", "*.py")])
def test_strings(client, folder, pattern):
    present = re.findall(r'"([\w-]+)["{]', all_source(f"{client}/{folder}", pattern))
    assert missing(RELEASED["strings"][client], present) == []


def test_vscode():
    contributes = json.loads(read("vscode", "package.json"))["contributes"]
    assert missing(RELEASED["vscode"]["commands"], [item["command"] for item in contributes["commands"]]) == []
    assert missing(RELEASED["vscode"]["settings"], contributes["configuration"]["properties"]) == []


def test_neovim():
    source = all_source("neovim/lua", "*.lua") + all_source("neovim/plugin", "*.lua")
    assert missing(RELEASED["neovim"]["commands"], re.findall(r'nvim_create_user_command\(\s*"(\w+)"', source)) == []
    assert missing(RELEASED["neovim"]["settings"], re.findall(r"= vim\.g\.(\w+)", source)) == []
