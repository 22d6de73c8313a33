"""The right values in the wrong structure."""

from ....schema.node import ALL_TYPES, Node
from ....syntax.errors import MAX_DEPTH
from ....syntax.names import fold, stems
from ....syntax.patterns import regex
from ....syntax.values import Json
from ....syntax.vocabulary import NEGATIONS
from ...base.effects import MAX_NOTED, Change, Effects, Rewrite
from ...base.place import spell
from ...base.rule import UNKNOWN_KEY, Rule
from ...base.site import Site
from .renames import flattened_head, properties_for

_SEGMENT = regex(r"\[([^\[\]]++)\]|([^.\[\]]++)")
_INDEX = regex(r"0|[1-9][0-9]{0,6}")

Path = list[str | int]


class FlattenedKeys(Rule, name="flattened-keys"):
    """Keys such as `a[0].b` are built into the structure that they spell.

    The indexes must run from 0 without a gap, and the property must not also be sent whole.

    Before: {"path": "a.md", "tags[0]": "x", "options.backup": true}
    After: {"path": "a.md", "tags": ["x"], "options": {"backup": true}}
    """

    when = UNKNOWN_KEY
    claims_keys = True

    @classmethod
    def rewrite(cls, site: Site) -> Effects:
        groups: dict[str, list[str]] = {}
        for key in site.movable_keys():
            if head := flattened_head(site, key):
                groups.setdefault(head, []).append(key)
        built, changes = {}, []
        for head, keys in groups.items():
            if site.is_vacant(head) and (value := _build(site, head, keys)) is not None:
                built[head] = value
                hint = f"Send {head} as one nested value, not as keys like {spell(keys[0])}."
                changes.append(Change(cls, site.at(head), f"Built {head} from its flattened keys.", hint))
        if built:
            used = {key for head in built for key in groups[head]}
            yield Rewrite({key: item for key, item in site.value.items() if key not in used} | built, changes)


class HoistedItem(Rule, name="hoisted-item"):
    """One item's fields, sent in place of a missing required array, become that array's one item.

    Every unknown key must be a field of the item, and of no other missing array's.

    Name: apply_edits
    Before: {"oldText": "a", "newText": "b", "encoding": "utf-8"}
    After: {"edits": [{"oldText": "a", "newText": "b"}], "encoding": "utf-8"}
    """

    when = UNKNOWN_KEY
    claims_keys = True

    @classmethod
    def rewrite(cls, site: Site) -> Effects:
        unknown = site.movable_keys()
        # Fields that another branch declares are in their right place there.
        if not unknown or _is_hoisted_item(site) or set(map(fold, site.rival_keys)) & set(map(fold, unknown)):
            return
        homes = [name for name in site.missing() if _has_fields(site, name, unknown)]
        if len(homes) == 1:
            name, listed = homes[0], ", ".join(map(spell, unknown[:8]))
            fields = {key: site.value[key] for key in unknown}
            rest = {key: item for key, item in site.value.items() if key not in fields}
            message, hint = f"Moved {listed} into {name}[0].", f"Send {listed} inside an item of {name}."
            yield Rewrite({**rest, name: [fields]}, [Change(cls, site.at(name), message, hint)])


class NestedKeys(Rule, name="nested-keys"):
    """Unknown keys that are all fields of one missing required object are moved into it.

    No other object may declare any of them, and the object's name must not be a negation, such as `exclude`. An
    optional object is never filled: a user's `email` is not their manager's.

    Name: move_cursor
    Before: {"line": 4}
    After: {"to": {"line": 4}}
    """

    when = UNKNOWN_KEY
    claims_keys = True

    @classmethod
    def rewrite(cls, site: Site) -> Effects:
        unknown, around = site.movable_keys(), site.parent.absent_around if site.parent else {}
        if not unknown or site.covered or any(fold(key) in around for key in unknown):
            return
        homes = [name for name in site.node.properties if _declares_any(site, site.node.child(name), unknown)]
        if len(homes) != 1 or (name := homes[0]) not in site.node.required:
            return
        if not site.is_vacant(name) or stems(name) & NEGATIONS:
            return
        # An optional key that the object declares too may have been meant for it.
        optional = [key for key in site.value if key in site.node.properties and key not in site.node.required]
        objects = _takes(site.node.child(name), "object")
        if any(_has_all(site, option, unknown) for option in objects) and not any(
            key in option.properties for option in objects for key in optional
        ):
            listed = ", ".join(map(spell, unknown[:8]))
            fields = {key: site.value[key] for key in unknown}
            rest = {key: item for key, item in site.value.items() if key not in fields}
            change = Change(cls, site.at(name), f"Moved {listed} into {name}.", f"Send {listed} inside {name}.")
            yield Rewrite({**rest, name: fields}, [change])


class _Branch(dict[str | int, Json]):
    """An object or array being built, as opposed to a value that was sent."""


def _takes(node: Node, kind: str) -> list[Node]:
    return [option for option in node.alternatives if kind in option.types and option.types != ALL_TYPES]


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
                for name in properties_for(segment, option, site.run.policy) or [segment]
            ]
        else:
            return None
        nodes = list(dict.fromkeys(nodes))
    return path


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


def _is_hoisted_item(site: Site) -> bool:
    """Whether this object was itself just hoisted. In a recursive schema, hoisting it again would never end."""
    array = site.parent
    if array is None or array.parent is None:
        return False
    return any(change.rule is HoistedItem and change.place.key == array.place.key for change in array.parent.changes)


def _has_fields(site: Site, name: str, keys: list[str]) -> bool:
    """Whether the property `name` is an array whose first item may have all of `keys`."""
    return any(_has_all(site, item, keys) for item in _first_items(site.node.child(name)))


def _first_items(node: Node) -> list[Node]:
    return [item for array in _takes(node, "array") for item in array.item(0).alternatives]


def _has_all(site: Site, node: Node, keys: list[str]) -> bool:
    return all(properties_for(key, node, site.run.policy) for key in keys)


def _declares_any(site: Site, node: Node, keys: list[str]) -> bool:
    """As an object, or as an array of them."""
    objects = [option for option in (*_takes(node, "object"), *_first_items(node)) if option.properties]
    return any(properties_for(key, option, site.run.policy) for option in objects for key in keys[:MAX_NOTED])
