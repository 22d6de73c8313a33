"""Where, in a definition as written, a property is declared."""

from collections.abc import Callable, Iterator
from urllib.parse import unquote

from ..syntax.names import fold, one_edit_apart
from ..syntax.values import Json, Where
from .formats import where_is_schema
from .references import unescape

Found = tuple[Where, Json]


def where_is_property(definition: Json, path: str, aliases_of: Callable[[str], tuple[str, ...]]) -> Where:
    """The innermost property that a notice's `path` is about, or () if it is about none.

    A last step that is not declared is about the property that it misspells, if there is one.
    """
    top = where_is_schema(definition)
    root = value_at(definition, top)
    current: list[Found] = [((), root)]
    best: Where = ()
    for step in (unescape(step) for step in path.split("/")[1:]):
        parts = list(_parts(root, current))
        declared = dict(reversed(list(_properties(parts))))
        if step in declared:
            best, current = declared[step][0], [found for name, found in _properties(parts) if name == step]
        elif step == "*":
            current = list(_anonymous(parts))
        else:
            key = fold(step)
            near = [name for name in declared if fold(name) in (key, *aliases_of(key))]
            near += [name for name in declared if len(key) > 4 and one_edit_apart(key, fold(name))]
            best = declared[near[0]][0] if near else best
            break
    return (*top, *best) if best else ()


def where_is_object(definition: Json, path: str) -> Where:
    """The schema that lists the properties of the object which holds `path`, or () unless there is just one."""
    top = where_is_schema(definition)
    root = value_at(definition, top)
    parts = list(_parts(root, [((), root)]))
    for step in map(unescape, path.split("/")[1:-1]):
        inner = _anonymous(parts) if step == "*" else (found for name, found in _properties(parts) if name == step)
        parts = list(_parts(root, list(inner)))
    listing = [where for where, schema in parts if isinstance(schema.get("properties"), dict)]
    return (*top, *listing[0]) if len(listing) == 1 else ()


def value_at(value: Json, where: Where) -> Json:
    for step in where:
        is_there = step in value if isinstance(value, dict) else isinstance(value, list) and step in range(len(value))
        value = value[step] if is_there else None
    return value


def _parts(root: Json, schemas: list[Found]) -> Iterator[Found]:
    """The schemas, and all that they refer to or combine."""
    waiting, seen = schemas[::-1], set()
    while waiting:
        where, schema = waiting.pop()
        if where in seen or not isinstance(schema, dict):
            continue
        seen.add(where)
        yield where, schema
        for keyword in ("oneOf", "anyOf", "any_of", "allOf"):
            if isinstance(branches := schema.get(keyword), list):
                waiting += [((*where, keyword, index), branch) for index, branch in enumerate(branches)][::-1]
        reference = schema.get("$ref", schema.get("ref"))
        if isinstance(reference, str) and (reference == "#" or reference.startswith("#/")):
            target: Where = ()
            for step in map(unescape, unquote(reference).split("/")[1:]):
                target = (*target, int(step) if isinstance(value_at(root, target), list) and step.isdecimal() else step)
            waiting.append((target, value_at(root, target)))


def _properties(parts: list[Found]) -> Iterator[tuple[str, Found]]:
    for where, schema in parts:
        if isinstance(properties := schema.get("properties"), dict):
            yield from ((name, ((*where, "properties", name), item)) for name, item in properties.items())


def _anonymous(parts: list[Found]) -> Iterator[Found]:
    """The schemas of an array's items and of a map's values."""
    for where, schema in parts:
        for keyword in ("items", "prefixItems", "additionalProperties", "patternProperties"):
            held = schema.get(keyword)
            if isinstance(held, list):
                yield from (((*where, keyword, index), item) for index, item in enumerate(held))
            elif isinstance(held, dict) and keyword == "patternProperties":
                yield from (((*where, keyword, pattern), item) for pattern, item in held.items())
            else:
                yield (*where, keyword), held
