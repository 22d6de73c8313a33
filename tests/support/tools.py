"""Short ways to write a tool and to try a call."""

import json
from pathlib import Path

from argrepair_server import Repairer

PROJECT = Path(__file__).parents[2]
EXAMPLES = PROJECT / "docs" / "examples" / "tools.json"

STRING, INTEGER, NUMBER, BOOLEAN, NULL = ({"type": name} for name in ("string", "integer", "number", "boolean", "null"))


def obj(*required, closed=False, **properties):
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return {**schema, "additionalProperties": False} if closed else schema


def array(items):
    return {"type": "array", "items": items}


def tool(schema, name="t", **entry):
    return {"name": name, "inputSchema": schema, **({"x-repair": entry} if entry else {})}


def result_of(schema, arguments, entry=None, name="t", **options):
    return Repairer(tool(schema, **(entry or {}))).repair(name, arguments, **options)


def outcome(schema, arguments, **options):
    """The arguments that would run, or the code of the refusal."""
    result = result_of(schema, arguments, **options)
    return result.problems[0].code if result.problems else result.arguments


def exactly(value):
    """Compares as JSON does: true is not 1, and 1.0 is not 1."""
    return json.dumps(value, sort_keys=True)


WRITE = tool(obj("path", closed=True, path=STRING, content=STRING), "write")
