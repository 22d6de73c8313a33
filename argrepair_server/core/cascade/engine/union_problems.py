"""When no branch of a union is reached: the problems of the one that the model was aiming at."""

from ...schema.describe import expected, one_of, show
from ...schema.node import Node
from ..base.effects import Attempt, Problem, Settle, Trace
from ..base.site import Site
from ..steps.s8_outcome.invalid import Invalid, has_type, mismatched


def explain(site: Site, attempts: list[Attempt]) -> Settle:
    found = _overlap(site, attempts) or _likeliest(site, attempts)
    return Settle(site.value, False, Trace(problems=[found])) if isinstance(found, Problem) else found


def _likeliest(site: Site, attempts: list[Attempt]) -> Attempt | Problem:
    aimed = [attempt for attempt in attempts if has_type(attempt.value, attempt.node.types)]
    if type(site.value) is dict:
        tagged = [attempt for attempt in aimed if not _wrong_tags(attempt)]
        if len(aimed) > 1 and not tagged and (problem := _tag_of_no_branch(site, aimed)):
            return problem
        aimed = tagged or aimed
    elif type(site.value) is not list and all(attempt.node.members is not None for attempt in aimed):
        aimed = []  # a union of enums reads best as one list
    if not aimed:
        # Step 5 may have said why a text is no array or object.
        explained = next((attempt for attempt in attempts if attempt.was_settled), None)
        return explained or mismatched(site)
    aimed.sort(key=_distance)
    needs = dict.fromkeys(" ".join(problem.message for problem in each.trace.problems[:2]) for each in aimed[:3])
    if len(needs) == 1 or _distance(aimed[0]) < _distance(aimed[1]):
        return aimed[0]
    message = f"{site.place.label} must take one form. Either: {' Or: '.join(needs)}"
    return site.problem(Invalid, site.place, message, keyword="oneOf" if site.node.exclusive else "anyOf")


def _distance(attempt: Attempt) -> int:
    return len(attempt.trace.problems) + len(attempt.trace.warnings)


def _overlap(site: Site, attempts: list[Attempt]) -> Problem | None:
    """For a value that fits several branches of a `oneOf`."""
    if not site.node.exclusive:
        return None
    forms = [site.node.graph.node([branch]) for branch in site.node.union]
    for value in (site.value, *(attempt.value for attempt in attempts[:1])):
        if len(fitting := [form for form in forms if form.accepts_exactly(value)]) > 1:
            listed = "; ".join(_form(form) for form in fitting[:6])
            message = f"{site.place.label} must fit exactly one of these, not several: {listed}."
            return site.problem(Invalid, site.place, message, keyword="oneOf")
    return None


def _form(form: Node) -> str:
    is_bare = form.required and form.keyword("properties") is None
    return f"with {' and '.join(form.required)}" if is_bare else expected(form, 1)


def _wrong_tags(attempt: Attempt) -> list[str]:
    value, node = attempt.value if type(attempt.value) is dict else {}, attempt.node
    return [name for name in node.tags if name in value and not node.child(name).accepts(value[name])]


def _tag_of_no_branch(site: Site, attempts: list[Attempt]) -> Problem | None:
    first = attempts[0]
    for name in _wrong_tags(first):
        if all(name in _wrong_tags(attempt) for attempt in attempts):
            place, tags = site.place.inside(name, first.node), [attempt.node.tags[name] for attempt in attempts]
            message = f"{place.label} must be {one_of(tags, 30)}, not {show(first.value[name])}."
            return site.problem(Invalid, place, message, keyword="const")
    return None
