"""A tool for the dispatcher: a function and its schema."""

import inspect
import json
import typing
from collections.abc import Callable, Mapping
from pathlib import PurePath
from typing import Any

import msgspec

from .._source import location_of


def _is_path(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, PurePath)


def _schema_of(kind: Any) -> dict[str, Any]:
    if _is_path(kind):
        return {"type": "string"}
    raise NotImplementedError


def _value_of(kind: Any, value: Any) -> Any:
    if _is_path(kind):
        return kind(value)
    raise NotImplementedError


class Tool:
    """A function that the model may call. It gets the arguments as keywords.

    Without a `schema`, its type hints give one, and its arguments are converted to those types. `entry` is the tool's
    `x-repair`.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        name: str | None = None,
        description: str | None = None,
        schema: Mapping[str, Any] | None = None,
        entry: Mapping[str, Any] | None = None,
    ) -> None:
        self.function = function
        self.name: str = name or getattr(function, "__name__", "")
        if not name and not self.name.isidentifier():
            raise TypeError(f"{function!r} has no name that a model could call: wrap it in Tool(function, name=...)")
        self.description = (inspect.getdoc(function) or "") if description is None else description
        self._types: dict[str, Any] = {}
        self.schema = self._read_signature() if schema is None else dict(schema)
        self._entry = {"location": location_of(function), **(entry or {})}

    def _read_signature(self) -> dict[str, Any]:
        try:
            parameters = inspect.signature(self.function, eval_str=True).parameters.values()
            if any(item.kind is item.POSITIONAL_ONLY for item in parameters):
                raise TypeError("a parameter is positional-only")
            named = [item for item in parameters if item.kind not in (item.VAR_POSITIONAL, item.VAR_KEYWORD)]
            self._types = {item.name: Any if item.annotation is item.empty else item.annotation for item in named}
            schemas, shared = msgspec.json.schema_components(self._types.values(), schema_hook=_schema_of)
        except (TypeError, NameError) as error:
            raise TypeError(
                f"{self.name} needs Tool(function, schema=...), as its hints give no schema: {error}"
            ) from None
        for item, schema in zip(named, schemas, strict=True):
            is_annotated = typing.get_origin(item.annotation) is typing.Annotated
            notes = [note for note in typing.get_args(item.annotation)[1:] if is_annotated and isinstance(note, str)]
            if notes:
                schema.setdefault("description", notes[0])
            if type(item.default) in (str, int, float, bool) and "Infinity" not in json.dumps(item.default):
                schema.setdefault("default", item.default)
        return {
            "type": "object",
            "properties": dict(zip(self._types, schemas, strict=True)),
            "required": [item.name for item in named if item.default is item.empty],
            **({} if any(item.kind is item.VAR_KEYWORD for item in parameters) else {"additionalProperties": False}),
            **({"$defs": shared} if shared else {}),
        }

    def _definition(self) -> dict[str, Any]:
        return {"name": self.name, "inputSchema": self.schema, "x-repair": self._entry}

    def _keywords(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Convert the arguments to the hinted types. Raises msgspec.ValidationError for a bad date and the like."""
        return {key: self._convert(value, self._types.get(key, Any)) for key, value in arguments.items()}

    @staticmethod
    def _convert(value: Any, kind: Any) -> Any:
        # Not strict, since 4.0 is an integer to JSON Schema. The schema has already ruled out "4".
        return msgspec.convert(value, kind, strict=False, dec_hook=_value_of)
