import json
from typing import NamedTuple

import pytest

from argrepair_server.cli import main


class Done(NamedTuple):
    status: int
    out: str
    err: str


class Check:
    """`argrepair check` in the root, run in this process."""

    def __init__(self, root, capture):
        self._root, self._capture = root, capture

    def __call__(self, *arguments):
        status = main(["check", *map(str, arguments)])
        return Done(status, *(data.decode() for data in self._capture.readouterr()))

    def findings(self, *arguments):
        return json.loads(self("--json", *arguments).out)["findings"]

    def write(self, name, value):
        path = self._root / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(value if isinstance(value, str) else json.dumps(value, indent=1), encoding="utf-8")
        return path


@pytest.fixture
def check(root, monkeypatch, capfdbinary):
    monkeypatch.chdir(root)
    return Check(root, capfdbinary)
