"""LSP says to pass over values that a later version adds, but lsprotocol fails on them."""

from enum import Enum
from typing import Any

from lsprotocol import types
from pygls.protocol import default_converter

from ...syntax.values import Json


def tolerant_converter() -> Any:
    """A value that an enum lacks is kept as it came."""

    def member(value: Json, kind: type[Enum]) -> Json:
        return next((known for known in kind if known.value == value), value)

    converter = default_converter()  # type: ignore[no-untyped-call]
    for kind in vars(types).values():
        if isinstance(kind, type) and issubclass(kind, Enum):
            converter.register_structure_hook(kind, member)
    return converter


def essentials(params: dict[str, Json]) -> dict[str, Json]:
    """What pygls needs of `initialize`. `Capabilities` reads the rest."""
    general = params["capabilities"].get("general") if isinstance(params.get("capabilities"), dict) else None
    encodings = general.get("positionEncodings") if isinstance(general, dict) else None
    kept: dict[str, Json] = {
        key: params[key] for key in ("processId", "rootUri", "rootPath", "workspaceFolders") if key in params
    }
    return {**kept, "capabilities": {"general": {"positionEncodings": encodings}}}
