"""A framework's tools and models, in the form that a repair request takes."""

from collections.abc import Mapping
from typing import Any

from .._source import location_of

# The schema for a tool whose arguments must be left alone. Its name is still repaired, and a cut-off call refused.
ANY_OBJECT: Mapping[str, Any] = {"type": "object"}


def definition(name: str, schema: Mapping[str, Any], source: object = None) -> dict[str, Any]:
    """A tool definition. `source` is the function or class behind the tool, where editors show its refusals."""
    location = None if source is None else location_of(source)
    # The framework validates the call after us, and knows its own patterns best.
    entry = {"textLimits": "pass", **({"location": location} if location else {})}
    return {"name": name, "inputSchema": schema, "x-repair": entry}


def model_id(provider: object, name: object) -> str | None:
    if not isinstance(name, str) or not name:
        return None
    return f"{provider}/{name}" if provider else name
