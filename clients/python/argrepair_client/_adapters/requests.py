"""A framework's tools, models and messages, in the form that a repair request takes."""

from collections.abc import Iterator, Mapping
from typing import Any

from .._source import location_of

# The schema for a tool whose arguments must be left alone. Its name is still repaired, and a cut-off call refused.
ANY_OBJECT: Mapping[str, Any] = {"type": "object"}

# A refused call stays in the reply under this prefix. No tool has such a name, so it can be neither approved nor run.
REFUSED = "argrepair_refused__"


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


def tool_choice(choice: object) -> object:
    """Frameworks write the one tool that must be called as a bare name."""
    if choice is True or choice == "any":
        return "required"
    if isinstance(choice, str) and choice not in ("auto", "none", "required"):
        return {"name": choice}
    return choice or None


def said(role: str, content: object) -> dict[str, str]:
    """A message of the history. Text is taken from any depth and not escaped, as the model would repeat it."""
    return {"role": role, "content": "\n".join(_texts(content))}


def _texts(content: object) -> Iterator[str]:
    if isinstance(content, str):
        # An inline image or file is long, and the model never sees it as text.
        if not (content.startswith("data:") and ";base64," in content[:100]):
            yield content
    elif isinstance(content, (Mapping, list, tuple)):
        for part in content.values() if isinstance(content, Mapping) else content:
            yield from _texts(part)
