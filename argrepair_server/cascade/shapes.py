"""Step 3, shapes: the right values in the wrong structure."""

import re

from ..schema.node import ALL_TYPES, Node
from ..syntax.faults import MAX_DEPTH
from ..syntax.names import fold
from ..syntax.patterns import regex
from ..syntax.values import Json
from . import aliases, envelopes
from .place import spell
from .rules import Rule
from .site import Site

_FLAT_KEY = regex(r"[^.\[\]]++(?:\.[^.\[\]]++|\[[^\[\]]*+\])++")
_SEGMENT = regex(r"\[([^\[\]]++)\]|([^.\[\]]++)")
_INDEX = regex(r"0|[1-9][0-9]{0,6}")

Path = list[str | int]


class FlattenedKeys(Rule, name="flattened-keys"):
    """Keys such as `a[0].b` are built into the structure that they spell.

    The indexes must run from 0 without a gap, and the property must not also be sent whole.

    Before: {"path": "a.md", "tags[0]": "x", "options.backup": true}
    After: {"path": "a.md", "tags": ["x"], "options": {"backup": true}}
    """


class HoistedItem(Rule, name="hoisted-item"):
    """One item's fields, sent in place of a missing required array, become that array's one item.

    Every unknown key must be a field of the item, and of no other missing array's.

    Name: apply_edits
    Before: {"oldText": "a", "newText": "b", "encoding": "utf-8"}
    After: {"edits": [{"oldText": "a", "newText": "b"}], "encoding": "utf-8"}
    """


class _Branch(dict[str | int, Json]):
    """An object or array being built, as opposed to a value that was sent."""


def reshape(site: Site, unknown: list[str]) -> bool:
    return bool(unknown) and (envelopes.unwrap(site, unknown) or _unflatten(site, unknown) or _hoist(site, unknown))


def _takes(node: Node, kind: str) -> list[Node]:
    return [option for option in node.alternatives if kind in option.types and option.types != ALL_TYPES]


def flattened_head(site: Site, key: str) -> str | None:
    """The object or array property that `key` reaches into."""
    if not _FLAT_KEY.fullmatch(key):
        return None
    names = aliases.properties_for(re.split(r"[.\[]", key, maxsplit=1)[0], site.node, site.run.policy)
    return names[0] if len(names) == 1 and site.node.child(names[0]).types & {"object", "array"} else None


def _path(site: Site, head: str, key: str) -> Path | None:
    """None unless the schema confirms each level, since the keys of a map may hold dots of their own."""
    if "[]" in key:
        return None
    path: Path = [head]
    nodes = [site.node.child(head)]
    for bracketed, plain in _SEGMENT.findall(key)[1:]:
        segment = (bracketed or plain).strip("\"'")
        arrays = [option for node in nodes for option in _takes(node, "array")]
        objects = [option for node in nodes for option in _takes(node, "object")]
        if arrays and _INDEX.fullmatch(segment):
            path.append(int(segment))
            nodes = [option.item(int(segment)) for option in arrays]
        elif objects:
            path.append(segment)
            nodes = [
                option.child(name)
                for option in objects
                for name in aliases.properties_for(segment, option, site.run.policy) or [segment]
            ]
        else:
            return None
        nodes = list(dict.fromkeys(nodes))
    return path


def _unflatten(site: Site, unknown: list[str]) -> bool:
    if not site.run.allows(FlattenedKeys):
        return False
    groups: dict[str, list[str]] = {}
    for key in unknown:
        if head := flattened_head(site, key):
            groups.setdefault(head, []).append(key)
    built = {head: _build(site, head, keys) for head, keys in groups.items() if site.is_vacant(head)}
    built = {head: value for head, value in built.items() if value is not None}
    for head in built:
        hint = f"Send {head} as one nested value, not as keys like {spell(groups[head][0])}."
        site.change(FlattenedKeys, site.at(head), f"Built {head} from its flattened keys.", hint)
    if built:
        used = {key for head in built for key in groups[head]}
        site.replace({key: item for key, item in site.value.items() if key not in used} | built)
    return bool(built)


def _build(site: Site, head: str, keys: list[str]) -> Json:
    root = _Branch()
    for key in keys:
        path = _path(site, head, key) if key.count(".") + key.count("[") < MAX_DEPTH else None
        if path is None:
            return None
        branch = root
        for segment in path[:-1]:
            branch = branch.setdefault(segment, _Branch())
            if type(branch) is not _Branch:
                return None
        if path[-1] in branch:
            return None
        branch[path[-1]] = site.value[key]
    try:
        return _finish(root[head])
    except KeyError:
        return None


def _finish(value: Json) -> Json:
    """Raises KeyError for an array with a gap."""
    if type(value) is not _Branch:
        return value
    if any(type(key) is int for key in value):
        return [_finish(value[index]) for index in range(len(value))]
    return {key: _finish(item) for key, item in value.items()}


def _hoist(site: Site, unknown: list[str]) -> bool:
    array = site.parent
    is_hoisted = array is not None and array.parent is not None and array.parent.hoisted == array.place.key
    # Fields that another branch declares are in their right place there.
    if is_hoisted or not site.run.allows(HoistedItem) or set(map(fold, site.known)) & set(map(fold, unknown)):
        return False
    homes = [
        name
        for name in site.missing()
        if any(
            all(aliases.properties_for(key, item, site.run.policy) for key in unknown)
            for array in _takes(site.node.child(name), "array")
            for item in array.item(0).alternatives
        )
    ]
    if len(homes) != 1:
        return False
    name, fields = homes[0], {key: site.value[key] for key in unknown}
    site.hoisted = name
    listed = ", ".join(map(spell, unknown[:8]))
    site.change(
        HoistedItem, site.at(name), f"Moved {listed} into {name}[0].", f"Send {listed} inside an item of {name}."
    )
    site.replace({key: item for key, item in site.value.items() if key not in fields} | {name: [fields]})
    return True
