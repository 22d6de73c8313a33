"""The comparison fails on a break, and passes an addition."""

from types import ModuleType

import pytest

from tests.surface.compare import field_paths, missing, python_breaks, signature_breaks, usage_breaks


@pytest.mark.parametrize(
    ("function", "breaks"),
    [
        (lambda a, b=1, *, c=None: 0, []),
        (lambda a=0, b=1, c=None, d=0, **more: 0, []),
        (lambda a, b=1: 0, ["c is gone"]),
        (lambda a, *, b=1, c=None: 0, ["b is now keyword-only"]),
        (lambda a, /, b=1, *, c=None: 0, ["a is now positional-only"]),
        (lambda a, d=0, b=1, *, c=None: 0, ["b has moved"]),
        (lambda a, b, *, c=None: 0, ["b no longer defaults to 1"]),
        (lambda a, b=1, *, c=None, d: 0, ["d is new and required"]),
    ],
)
def test_signatures(function, breaks):
    assert list(signature_breaks("(a, b=1, *, c=None)", function)) == breaks


def test_names_and_classes():
    class Error(Exception):
        kept: str

        def close(self): ...

    module = ModuleType("module")
    vars(module).update(Error=Error, hidden=len, __all__=["Error"])
    error = {"bases": ["Exception", "ValueError"], "attributes": ["kept", "lost"], "close": "async (self)"}
    assert list(python_breaks({"removed": "()", "hidden": "()", "Error": error}, module, {})) == [
        "removed is gone",
        "hidden is gone",
        "Error: is no ValueError",
        "Error: lost is gone",
        "Error: close: changed between async and plain",
    ]


@pytest.mark.parametrize(
    ("usage", "breaks"),
    [
        ("[--new X] [--all] [--as {a,b,c}] [PATH] [MORE ...]", []),
        ("[--as {a,b}] FILE", ["--all is gone"]),
        ("[--all X] [--as {a,b}] FILE", ["--all changed whether it takes a value"]),
        ("[--all] [--as {a}] FILE", ["--as no longer takes b"]),
        ("[--all] [--as {a,b}] --new X FILE", ["the operands are now --new X FILE"]),
        ("[--all] [--as {a,b}] FILE MORE", ["the operands are now FILE MORE"]),
    ],
)
def test_usage_lines(usage, breaks):
    assert list(usage_breaks("[--all] [--as {a,b}] FILE", usage)) == breaks


def test_fields():
    assert missing(["a.b", "a.c", "d"], field_paths({"a": [{"b": 1, "new": 2}]})) == ["a.c", "d"]
