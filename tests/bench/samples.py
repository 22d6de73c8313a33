"""Calls and tools to measure with. Each is numbered, so that no side gains by remembering an answer."""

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


def tool(index, version=0):
    """No two have the same schema, so each must be compiled."""
    label = {"type": "object", "properties": {"name": {"type": "string"}, "colour": {"enum": ["red", "green"]}}}
    properties = {
        "query": {"type": "string", "description": "The words to look for."},
        f"limit{index}": {"type": "integer", "minimum": 1, "maximum": 100 + version, "description": "The page size."},
        "labels": {"type": "array", "items": label, "description": "The labels that a record must have."},
    }
    schema = {"type": "object", "properties": properties, "required": ["query"], "additionalProperties": False}
    return {"name": f"search_table_{index}", "description": f"Search table {index}.", "inputSchema": schema}
