"""Finding what a `$ref` points at, inside its own schema and nowhere else."""

from typing import NamedTuple
from urllib.parse import unquote, urldefrag, urljoin

from ..syntax.values import Json
from .errors import ToolError

ROOT_URI = "https://argrepair.invalid/tool"
"""A base for relative references. Nothing is ever fetched."""

_DATA_KEYWORDS = ("const", "default", "enum", "examples")
_MAP_KEYWORDS = ("properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions", "defs")


class Target(NamedTuple):
    schema: Json
    base: str
    """The base URI round the schema, before its own `$id`."""
    pointer: str


def escape(key: str | int) -> str:
    """One segment of a JSON Pointer."""
    return str(key).replace("~", "~0").replace("/", "~1")


def unescape(segment: str) -> str:
    return segment.replace("~1", "/").replace("~0", "~")


def _join(base: str, reference: str) -> str:
    try:
        # urljoin drops the base under a scheme that it does not know, such as urn.
        return base + reference if reference.startswith("#") else urljoin(base, reference)
    except ValueError:
        raise ToolError(f'"{reference[:200]}" is not a valid URI') from None


class References:
    def __init__(self, root: Json, *, ref_hides_siblings: bool) -> None:
        self._ref_hides_siblings = ref_hides_siblings
        self._targets = {ROOT_URI: Target(root, ROOT_URI, "")}
        self.dynamic_anchors: dict[str, dict[str, str]] = {}
        """For each base URI, its dynamic anchors and their full URIs."""
        self._index(root, ROOT_URI, "")

    def base_of(self, schema: Json, base: str) -> str:
        own = schema.get("$id") if isinstance(schema, dict) else None
        if not isinstance(own, str) or (self._ref_hides_siblings and "$ref" in schema):
            return base
        return _join(base, own).partition("#")[0]

    def _index(self, schema: Json, outer: str, pointer: str) -> None:
        if isinstance(schema, list):
            for index, item in enumerate(schema):
                self._index(item, outer, f"{pointer}/{index}")
        if not isinstance(schema, dict):
            return
        base, target = self.base_of(schema, outer), Target(schema, outer, pointer)
        if base != outer:
            self._targets.setdefault(base, target)
        own = schema.get("$id")
        old_style = own.partition("#")[2] if isinstance(own, str) else None
        for anchor in (schema.get("$anchor"), schema.get("$dynamicAnchor"), old_style):
            if isinstance(anchor, str) and anchor:
                self._targets.setdefault(f"{base}#{anchor}", target)
        if isinstance(dynamic := schema.get("$dynamicAnchor"), str):
            self.dynamic_anchors.setdefault(base, {})[dynamic] = f"{base}#{dynamic}"
        for keyword, value in schema.items():
            if keyword in _MAP_KEYWORDS and isinstance(value, dict):
                for name, item in value.items():
                    self._index(item, base, f"{pointer}/{keyword}/{escape(name)}")
            elif keyword not in _DATA_KEYWORDS and isinstance(value, (dict, list)):
                self._index(value, base, f"{pointer}/{escape(keyword)}")

    def resolve(self, reference: str, base: str, where: str) -> Target:
        uri = _join(base, reference)
        if uri in self._targets:
            return self._targets[uri]
        document, fragment = urldefrag(uri)
        target = self._targets.get(document)
        if target is None:
            raise ToolError(f'{where}: "{reference[:200]}" is not local, and references are never fetched')
        dangling = ToolError(f'{where}: "{reference[:200]}" points at nothing')
        if fragment and not fragment.startswith("/"):
            raise dangling
        schema, base, pointer = target
        for segment in unquote(fragment).split("/")[1:]:
            key = unescape(segment)
            base = self.base_of(schema, base)
            if isinstance(schema, dict) and key in schema:
                schema = schema[key]
            elif isinstance(schema, list) and key.isdecimal() and len(key) < 10 and int(key) < len(schema):
                schema = schema[int(key)]
            else:
                raise dangling
            pointer += f"/{segment}"
        return Target(schema, base, pointer)
