"""A fast path for the commonest repairs: top-level keys and scalars that each have just one reading.

It gives exactly what the walk would, or nothing.
"""

from typing import NamedTuple

from ..policy.posture import Posture
from ..syntax import markup
from ..syntax.values import Json
from . import keys, scalars, shapes, values
from .place import ROOT, Place
from .site import Change, Findings, Run, Site
from .walk import is_plain

_MAX_REMEMBERED = 256


class _Rename(NamedTuple):
    name: str
    change: Change


def take(run: Run, value: dict[str, Json]) -> dict[str, Json] | None:
    policy = run.policy
    root = policy.root
    if policy.posture < Posture.STANDARD or policy.fields or run.leaked or root.branches or root.is_map:
        return None
    mended: dict[str, Json] = {}
    changes = []
    for key, item in value.items():
        if key not in root.properties:
            rename = policy.memory.get(key) or _rename(run, key)
            # An object under an unknown key may be an envelope.
            if rename is None or rename.name in value or rename.name in mended or type(item) is dict:
                return None
            key = rename.name
            changes.append(rename.change)
        mended[key] = item
    for key, item in mended.items():
        node = root.child(key)
        if node.accepts(item):
            continue
        if node.branches or "array" in node.types or type(item) is list or (type(item) is str and "<" in item):
            return None
        readings = [reading for reading in scalars.readings(item, node, node.types) if node.accepts(reading[1])]
        if len(readings) != 1 or not run.allows(readings[0][0]):
            return None
        rule, mended[key] = readings[0]
        changes.append(values.change_for(rule, Place(ROOT, key, "declared"), node, item, mended[key]))
    if not changes or not root.accepts(mended) or not is_plain(mended, root):
        return None
    run.found.changes += changes
    return mended


def _rename(run: Run, key: str) -> _Rename | None:
    """Models repeat their misspellings, so each is worked out once."""
    site = Site(run, {key: None}, run.policy.root, ROOT, None, Findings(), valid=False)
    if (
        key.startswith("__")
        or len(key) > 64
        or markup.unstick(key)
        or not site.unknown_keys()
        or shapes.flattened_head(site, key)
    ):
        return None
    targets = keys.matches_for(site, key)
    if len(targets) != 1:
        return None
    ((name, rule),) = targets.items()
    rename = _Rename(name, keys.change_for(rule, site, key, name))
    if len(run.policy.memory) < _MAX_REMEMBERED:
        run.policy.memory[key] = rename
    return rename
