"""Steps 2 to 8 at every depth."""

from ..policy.entry import ITEM
from ..schema.node import Node
from ..syntax.faults import MAX_DEPTH
from ..syntax.values import Json
from . import fields, unions
from .leaks import may_leak
from .outcome import Invalid, has_type
from .parse_rules import TooLarge
from .place import Place
from .site import MAX_FINDINGS, Flaw, Refused, Site
from .steps import MAY_BE_DISABLED, STEPS

MAX_REWRITES = 32
_MAX_COSTLY_FINDINGS = 3

_REWRITES = tuple(step.rewrites for step in STEPS if step.rewrites)
_CHECKS = tuple(step.checks for step in STEPS if step.checks)


def too_deep() -> Refused:
    return Refused(TooLarge, f"The arguments are nested deeper than the limit of {MAX_DEPTH} levels.")


def is_plain(value: Json, node: Node) -> bool:
    """Whether no step has anything to do in a valid array or object, the tool's own entry aside."""
    while node.branches:
        fitting = next((branch for branch in node.branches if branch.accepts_as_written(value)), None)
        if fitting is None:
            return False
        node = fitting
    if not node.parts:
        return True
    if type(value) is list:
        for index, item in enumerate(value):
            if type(item) in (dict, list) and not is_plain(item, node.item(index)):
                return False
        return True
    if node.unknown_keys(value):
        return False
    for key, item in value.items():
        if type(item) is str:
            if "<" in item and may_leak(item):
                return False
        elif type(item) in (dict, list) and not is_plain(item, node.child(key)):
            return False
    return True


def mend(site: Site) -> None:
    """Leaves the mended value in `site.value`, and what was done and found in `site.found`."""
    if site.place.depth > MAX_DEPTH:
        raise too_deep()
    if site.node.branches:
        fields.rewrite(site)  # an entry speaks of the field, whichever branch it is in
        unions.settle(site)
        return
    flaws = len(site.found.flaws)
    _rewrite(site)
    if site.done:
        return
    if type(site.value) in (dict, list) and has_type(site.value, site.node.types):
        _descend(site)
    for check in _CHECKS:
        check(site)
    if not site.valid:
        _explain_conditions(site, site.found.flaws[flaws:])


def _rewrite(site: Site) -> None:
    for _ in range(MAX_REWRITES):
        for rewrite in _REWRITES:
            if rewrite(site):
                break
            if site.done:
                return
        else:
            return
    message = f"{site.place.label} needed more than the limit of {MAX_REWRITES} rounds of repairs."
    raise Refused(TooLarge, message, "Send values that match the schema exactly.", site.place)


def _descend(site: Site) -> None:
    value, node, run = site.value, site.node, site.run
    routes = run.policy.field_routes
    field = site.place.field if routes else ()
    is_object = type(value) is dict
    skipped = {*site.handled, *node.unknown_keys(value)} if is_object else ()
    changed = {}
    for key, item in value.items() if is_object else enumerate(value):
        if key in skipped:
            continue
        child = node.child(key) if isinstance(key, str) else node.item(key)
        valid = site.valid or child.accepts(item)
        listed = routes and (*field, key if is_object else ITEM) in routes
        if valid and not listed and (type(item) not in (dict, list) or not child.parts):
            continue
        if len(site.found.flaws) > (_MAX_COSTLY_FINDINGS if not valid and child.may_backtrack else MAX_FINDINGS):
            break
        place = Place(site.place, key, "declared" if is_object and key in node.properties else "data")
        inner = Site(run, item, child, place, site, site.found, valid)
        mend(inner)
        if inner.value is not item:
            changed[key] = inner.value
    if changed:
        site.replace({**value, **changed} if is_object else [changed.get(i, item) for i, item in enumerate(value)])


def _explain_conditions(site: Site, so_far: list[Flaw]) -> None:
    """Add what `if` and `dependentSchemas` ask, which no step repairs. An invalid value always leaves a problem."""
    graph, value, run = site.node.graph, site.value, site.run
    schemas = []
    for part in site.node.parts:
        if "if" in part:
            schemas.append(part.get("then" if graph.node([part["if"]]).accepts_as_written(value) else "else", True))
        if type(value) is dict:
            schemas += [schema for name, schema in part.get("dependentSchemas", {}).items() if name in value]
    reasons = []
    if schemas and run.without is not MAY_BE_DISABLED:
        trial = site.trial(value, site.node.with_also(schemas))
        without, run.without = run.without, MAY_BE_DISABLED
        mend(trial)
        run.without = without
        places = {flaw.place.pointer for flaw in so_far}
        places.update(site.at(key).pointer for key in site.handled)
        reasons = [flaw for flaw in trial.found.flaws if flaw.code is Invalid and flaw.place.pointer not in places]
    for flaw in reasons:
        site.refuse(Invalid, flaw.place, f"Given the other values, {flaw.message}")
    if not reasons and not so_far:
        site.refuse(Invalid, site.place, f"{site.place.label} must meet a further condition of the tool's schema.")
