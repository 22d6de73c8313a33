"""What may stand at a place in the settings, from their own schema."""

from ..core.syntax.values import Json, Where
from ..workspace.files.settings import settings_schema

ENTRY: Where = ("tools", "*")
"""An `x-repair` holds what the settings hold here."""


def setting_at(where: Where) -> dict[str, Json]:
    """The schema there, or an empty one."""
    root = schema = settings_schema()
    for step in where:
        inner = (
            schema.get("items")
            if isinstance(step, int)
            else schema.get("properties", {}).get(step, schema.get("additionalProperties"))
        )
        schema = inner if isinstance(inner, dict) else {}
        if "$ref" in schema:
            schema = root["$defs"][schema["$ref"].rpartition("/")[2]]
    return dict(schema)


def as_setting(where: Where) -> Where | None:
    """The place in the settings that matches one inside a tool's `x-repair`, if it is inside one."""
    if "x-repair" not in where or "properties" in where[: where.index("x-repair")]:
        return None
    return (*ENTRY, *where[where.index("x-repair") + 1 :])
