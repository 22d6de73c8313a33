"""An agent for the editors' tests: it reads a call from each line, and prints what became of it.

The tests copy it into a workspace. With --own it registers `search`, at its function or on the first line of a
file named after the flag. Without, it sees the tool files.
"""

import json
import sys
from pathlib import Path
from typing import Any

from argrepair_client import Client


def search(query: str) -> str:
    return f"Nothing about {query}."


def definition_of_search() -> dict[str, Any]:
    source, line = (sys.argv[2], 0) if sys.argv[2:] else (__file__, search.__code__.co_firstlineno - 1)
    name = {"start": {"line": line, "character": 4}, "end": {"line": line, "character": 10}}
    return {
        "name": "search",
        "description": "Search the documentation.",
        "inputSchema": {
            "type": "object",
            "properties": {"query": {"type": "string", "description": "The words to look for."}},
            "required": ["query"],
            "additionalProperties": False,
        },
        "x-repair": {"location": {"uri": Path(source).resolve().as_uri(), "range": name}},
    }


if __name__ == "__main__":
    with Client([definition_of_search()] if "--own" in sys.argv else None, timeout=120) as client:
        for line in sys.stdin:
            name, arguments = json.loads(line)
            print(client.repair(name, arguments, model="ollama/qwen3").status, flush=True)
