"""JSON text for what SDKs hand over, which is often not plain data."""

import dataclasses
import enum
import json
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any


def _plain(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_none=True)
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, Decimal) and value.is_finite():  # as boto3 gives numbers
        return int(value) if value == int(value) else float(value)
    if isinstance(value, Iterable) and not isinstance(value, (bytes, bytearray)):
        return list(value)
    raise TypeError(f"a {type(value).__name__} is no JSON value")


def dumps(value: Any) -> str:
    """Write a value as JSON. Raises TypeError or ValueError."""
    return json.dumps(value, default=_plain)


def as_wire(response: Any) -> Any:
    """Dump an SDK's response under the provider's own field names, such as `async` for the SDK's `async_`."""
    if hasattr(response, "model_dump"):
        return response.model_dump(mode="json", exclude_none=True, by_alias=True)
    return response


def dumps_history(messages: Any) -> str:
    """Write a history as JSON. Only its text is read, so what JSON cannot hold, such as an image, becomes null."""

    def plain_or_null(value: Any) -> Any:
        try:
            return _plain(value)
        except TypeError:
            return None

    return json.dumps(messages, default=plain_or_null)


def as_object(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def as_text(value: Any) -> str:
    """Turn a tool's return value into text for the model."""
    if isinstance(value, str):
        return value
    try:
        return json.dumps(value, default=_plain, ensure_ascii=False)
    except (TypeError, ValueError):
        return str(value)


def reason_text(reason: object) -> str | None:
    """Spell a stop reason, which may be an SDK's enum."""
    if isinstance(reason, enum.Enum):
        return reason.value if isinstance(reason.value, str) else reason.name
    return None if reason is None else str(reason)
