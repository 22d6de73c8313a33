"""One pass of steps 2 to 8 over every place in a call. Nothing else updates a site."""

from ...policy.entry import ITEM
from ...schema.node import Node
from ...syntax.errors import MAX_DEPTH
from ...syntax.values import Json
from ..base.effects import MAX_NOTED, Effects, Problem, Rewrite, Settle, Trace
from ..base.place import ROOT, Place
from ..base.rule import INVALID
from ..base.rulebook import Rulebook
from ..base.run import Run
from ..base.site import Site
from ..order import RULES, rulebook
from ..steps.s4_entry import FieldRule
from ..steps.s8_outcome.invalid import Invalid, has_type
from . import triggers
from .limits import too_deep, too_much_work
from .unions import Unions

MAX_REWRITES = 32
_MAX_COSTLY_PROBLEMS = 3
"""The limit where each further value may take a pattern's whole budget for backtracking."""


class Walk:
    _unions: Unions | None = None
    _is_explaining = False

    def __init__(self, run: Run, rules: Rulebook) -> None:
        self.run = run
        self.rules = rules

    def over(self, value: Json, valid: bool) -> Site:
        site = Site(self, value, self.run.policy.root, ROOT, None, Trace(), valid)
        self.visit(site)
        return site

    def visit(self, site: Site) -> bool:
        """Leaves the repaired value in `site.value`. Returns whether a Settle ended the visit."""
        if site.place.depth > MAX_DEPTH:
            raise too_deep()
        if site.node.branches:
            if self.run.policy.fields:  # an entry speaks of the field, whichever branch it is in
                _apply(site, FieldRule.rewrite(site))
            self._unions = self._unions or Unions()
            chosen = self._unions.choose(site)
            return chosen is not None and _apply(site, [chosen]) is not None
        earlier = len(site.trace.problems)
        held = self._rewrite(site)
        if held is None:
            return True
        if type(site.value) in (dict, list) and has_type(site.value, site.node.types):
            self._visit_members(site)
        for check in self.rules.checks[held if site.valid else held | INVALID]:
            _apply(site, check(site))
        if not site.valid:
            _apply(site, self._explain_conditions(site, site.trace.problems[earlier:]))
        return False

    def _rewrite(self, site: Site) -> int | None:
        """Until no rule changes the value. Returns the triggers that then hold, or None after a Settle."""
        for _ in range(MAX_REWRITES + 1):  # the last finds that nothing changes
            held = triggers.at(site)
            for rewrite in self.rules.rewrites[held if site.valid else held | INVALID]:
                if last := _apply(site, rewrite(site)):
                    break
            else:
                return held
            if type(last) is not Rewrite:
                return None
        raise too_much_work(site.place, f"needed more than the limit of {MAX_REWRITES} rounds of repairs")

    def _visit_members(self, site: Site) -> None:
        value, node, routes = site.value, site.node, self.run.policy.field_routes
        field = site.place.field if routes else ()
        is_object = type(value) is dict
        skipped = {*site.covered, *node.unknown_keys(value)} if is_object else ()
        changed = {}
        for key, item in value.items() if is_object else enumerate(value):
            if key in skipped:
                continue
            child = node.child(key) if isinstance(key, str) else node.item(key)
            valid = site.valid or child.accepts(item)
            listed = routes and (*field, key if is_object else ITEM) in routes
            if valid and not listed and (type(item) not in (dict, list) or not child.parts):
                continue
            if len(site.trace.problems) > (_MAX_COSTLY_PROBLEMS if not valid and child.may_backtrack else MAX_NOTED):
                break
            place = site.at(key) if type(key) is str and key in node.properties else Place(site.place, key)
            inner = Site(self, item, child, place, site, site.trace, valid)
            self.visit(inner)
            if inner.value is not item:
                changed[key] = inner.value
        if changed:
            site.value = {**value, **changed} if is_object else [changed.get(i, item) for i, item in enumerate(value)]
            site.valid = node.accepts(site.value)

    def _explain_conditions(self, site: Site, so_far: list[Problem]) -> Effects:
        """What `if` and `dependentSchemas` ask is found by one more visit under their schemas, with no repairs."""
        found: list[Problem] = []
        if not self._is_explaining and (node := _with_conditions(site)):
            rules, policy = self.rules, self.run.policy
            self.rules, self._is_explaining = rulebook(policy.posture, policy.disabled.union(RULES)), True
            found = site.trial(site.value, node).attempt().trace.problems
            self.rules, self._is_explaining = rules, False
        return _unmet_conditions(site, found, so_far)


def _apply(site: Site, effects: Effects) -> Rewrite | Settle | None:
    """Act on what one rule yields. A Rewrite or a Settle is its last word, and is returned."""
    for effect in effects:
        if isinstance(effect, Problem):
            may_run = effect.code.is_warning or effect.code.refuses_if_alone
            (site.trace.warnings if may_run else site.trace.problems).append(effect)
            site.covered.update(effect.covers)
            continue
        site.value = effect.value
        if isinstance(effect, Rewrite):
            site.valid = site.node.accepts(effect.value)
            site.changes += tuple(effect.changes)
            site.trace.changes += effect.changes
        else:
            site.valid = effect.valid
            site.trace.add(effect.trace)
        return effect
    return None


def _with_conditions(site: Site) -> Node | None:
    """The site's schema together with the conditional ones that its value sets off, if there are any."""
    graph, value, schemas = site.node.graph, site.value, []
    for part in site.node.parts:
        if "if" in part:
            schemas.append(part.get("then" if graph.node([part["if"]]).accepts_exactly(value) else "else", True))
        if type(value) is dict:
            schemas += [schema for name, schema in part.get("dependentSchemas", {}).items() if name in value]
    return site.node.with_also(schemas) if schemas else None


def _unmet_conditions(site: Site, found: list[Problem], so_far: list[Problem]) -> Effects:
    """Those `found` under the conditions that are news. An invalid value always ends with at least one problem."""
    if found:
        told = {problem.place.pointer for problem in so_far} | {site.at(key).pointer for key in site.covered}
        found = [problem for problem in found if problem.code is Invalid and problem.place.pointer not in told]
    for problem in found:
        yield site.problem(
            Invalid, problem.place, f"Given the other values, {problem.message}", keyword=problem.keyword
        )
    if not found and not so_far:
        yield site.problem(
            Invalid, site.place, f"{site.place.label} must meet a further condition of the tool's schema."
        )
