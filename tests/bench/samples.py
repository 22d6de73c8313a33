"""Calls to the example tools. Each is numbered, so that no side gains by remembering an answer."""

import json
from typing import NamedTuple

SOURCE = """def greet(name, times=1):
    for number in range(times):
        print(f"Hello, {name}: {number}", end="\\n")
    return {"name": name, "times": times}

"""


class Sample(NamedTuple):
    name: str
    text: str
    status: str
    meant: dict


def clean(number):
    meant = {"path": f"src/app/main{number}.py", "content": "print(1)\n", "dryRun": True}
    return Sample("edit_file", json.dumps(meant), "clean", meant)


def faulty(number):
    text = f"{{file_path: 'src/app/main{number}.py', content: 'print(1)\\n', dry_run: 'true',}}"
    return Sample("edit_file", text, "repaired", clean(number).meant)


def long_write(number, size):
    """Source code, since quotes, backslashes and newlines are what a reader pays for."""
    meant = {"path": f"src/app/main{number}.py", "content": (SOURCE * (size // len(SOURCE) + 1))[:size]}
    return Sample("edit_file", json.dumps(meant)[:-1] + ",}", "repaired", meant)


def many_edits(number, size):
    """Every member needs a repair of its own."""
    edits = [{"oldText": f"old {number} {index}", "newText": f"new {index}"} for index in range(size)]
    meant = {"edits": edits, "encoding": "utf-8"}
    return Sample("apply_edits", json.dumps(meant).replace('"oldText"', "old_text"), "repaired", meant)
