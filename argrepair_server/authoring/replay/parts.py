"""Parts of a record, where nothing can be relied on to have its type."""

from ...core.providers.responses.turn import RUN_BY_THE_AGENT
from ...core.providers.turn import objects as objects
from ...core.schema.formats import in_namespace
from ...core.syntax.values import Json
from .turns import Lack


def field(value: Json, *path: str) -> Json:
    """None where the path leads nowhere."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_of(value: Json) -> str | None:
    return value if isinstance(value, str) and value else None


def plain_call(item: dict[str, Json]) -> dict[str, Json]:
    """A Responses item, with a call that the provider's reader would pass over made one that it names."""
    kind, name = item.get("type"), item.get("name") or item.get("type")
    if kind not in RUN_BY_THE_AGENT or (kind == "function_call" and not item.get("namespace")):
        return item
    if (namespace := text_of(item.get("namespace"))) and isinstance(name, str):
        name = in_namespace(namespace, name)
    arguments = item.get("arguments") if kind == "function_call" else Lack.SCHEMA
    return {**item, "type": "function_call", "name": name, "namespace": None, "arguments": arguments}


def as_sent(block: dict[str, Json]) -> dict[str, Json]:
    """Of arguments that were not JSON, Claude Code keeps the start, and their length in UTF-16."""
    raw, length = (field(block, "input", "__unparsedToolInput", key) for key in ("raw", "len"))
    if not isinstance(raw, str):
        return block
    is_cut = isinstance(length, int) and length > len(raw.encode("utf-16-le", "surrogatepass")) // 2
    return {**block, "input": Lack.ARGUMENTS if is_cut else raw}
