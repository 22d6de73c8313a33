"""A fast path for the commonest repairs: top-level scalars that are misnamed or mistyped.

It holds no rule of its own. The rename and reading rules say what to do, each other rule that the walk would have
called can veto with `may_act_on`, and the result counts only if no trigger holds in it, so that no check would run.
"""

from ...policy.policy import Policy
from ...syntax.errors import ReadError
from ...syntax.values import Json
from ..core.effects import Change, Rewrite, Trace
from ..core.place import ROOT, Place
from ..core.result import Call
from ..core.rule import LISTED_FIELD, UNKNOWN_KEY
from ..core.run import Run
from ..core.site import Site
from ..core.toolbox import Toolbox
from ..order import STEP_OF, rulebook
from ..steps.s3_keys.renames import Rename
from ..steps.s5_values.readings import Reading, change_for, meets_text_limits, rules_for
from . import triggers
from .walk import Walk

_REWRITERS = [item for item in STEP_OF if "rewrite" in vars(item)]
_AFTER_RENAME = _REWRITERS[_REWRITERS.index(Rename) + 1 :]
# The walk renames every key before it comes to the later rules for unknown keys, so those are never called.
_VETOES = tuple(
    item.may_act_on
    for item in _REWRITERS
    if item not in (Rename, Reading) and not (item in _AFTER_RENAME and not item.when & ~(UNKNOWN_KEY | LISTED_FIELD))
)


def take(walk: Walk, value: dict[str, Json]) -> Rewrite | None:
    """Exactly what the walk would give, or None."""
    policy = walk.run.policy
    root, top = policy.root, Site(walk, value, policy.root, ROOT, None, Trace(), valid=False)
    if policy.fields or root.branches:
        return None
    mended: dict[str, Json] = {}
    renames, readings = [], []
    for key, item in value.items():
        name = key
        if key not in root.properties:
            change = policy.remember(_rename_of, key) if len(key) <= 64 else None
            if change is None or (name := str(change.place.key)) in value or name in mended:
                return None
            renames.append(change)
        node, mended[name] = root.child(name), item
        valid = node.accepts(item)
        if valid and name is key:
            continue
        if type(item) in (dict, list):
            return None
        for may_act_on in _VETOES:
            if may_act_on(key, item, node):
                return None
        if not valid:
            site = Site(walk, item, node, Place(ROOT, name, "declared"), top, top.trace, valid=False)
            if (only := _only_reading(site)) is None:
                return None
            mended[name] = only[1]
            readings.append(change_for(site, *only))
    is_done = (renames or readings) and root.accepts(mended) and triggers.none_inside(mended, root)
    return Rewrite(mended, renames + readings) if is_done else None


def _rename_of(policy: Policy, key: str) -> Change | None:
    """What the rename rules make of this key alone."""
    run = Run(Call(policy.tool.name, None), Toolbox())
    run.policy = policy
    walk = Walk(run, rulebook(policy.posture, policy.disabled))
    effects = list(Rename.rewrite(Site(walk, {key: None}, policy.root, ROOT, None, Trace(), valid=False)))
    return effects[0].changes[0] if len(effects) == 1 and isinstance(effects[0], Rewrite) else None


def _only_reading(site: Site) -> tuple[type[Reading], Json] | None:
    """None unless there is just one, and it is a scalar, which no rule goes on to repair."""
    if site.node.branches:
        return None
    try:
        found = [(rule, reading) for rule in rules_for(site) for reading in rule.readings(site)]
    except ReadError:
        return None
    is_scalar = len(found) == 1 and type(found[0][1]) not in (dict, list, Rewrite)
    return found[0] if is_scalar and meets_text_limits(site.node, found[0][1]) else None
