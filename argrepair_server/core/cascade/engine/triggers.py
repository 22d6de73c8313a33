"""Where a rule may have something to do. The walk and the answer without a walk both ask here."""

from ...schema.node import Node
from ...syntax.values import Json
from ..base.rule import AT_ROOT, LISTED_FIELD, SUSPECT_MEMBER, UNKNOWN_KEY
from ..base.rulebook import methods
from ..base.site import Site
from ..order import STEP_OF

_SUSPICIONS = methods(STEP_OF, "suspects")


def _of_object(value: dict[str, Json], node: Node) -> int:
    held = UNKNOWN_KEY if node.unknown_keys(value) else 0
    for key, item in value.items():
        if type(item) is str or type(item) is list:
            for suspects in _SUSPICIONS:
                if suspects(key, item):
                    return held | SUSPECT_MEMBER
    return held


def at(site: Site) -> int:
    """The triggers that hold at a site, but for INVALID."""
    held = LISTED_FIELD if site.walk.run.policy.fields else 0
    if type(site.value) is not dict:
        return held
    return held | _of_object(site.value, site.node) | (0 if site.parent else AT_ROOT)


def none_inside(value: Json, node: Node) -> bool:
    """Whether no trigger holds at any depth of a valid array or object, the tool's own entry aside."""
    while node.branches:
        fitting = next((branch for branch in node.branches if branch.accepts_as_written(value)), None)
        if fitting is None:
            return False
        node = fitting
    if not node.parts:
        return True
    if type(value) is list:
        for index, item in enumerate(value):
            if type(item) in (dict, list) and not none_inside(item, node.item(index)):
                return False
        return True
    if _of_object(value, node):
        return False
    for key, item in value.items():
        if type(item) in (dict, list) and not none_inside(item, node.child(key)):
            return False
    return True
