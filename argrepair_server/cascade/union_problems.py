"""When no branch of a union is reached: the problems of the one that the model was aiming at."""

from ..schema.describe import expected, one_of, show
from ..schema.node import Node
from .outcome import Invalid, has_type, mismatch
from .site import Site


def explain(site: Site, trials: list[Site]) -> None:
    site.valid, site.done = False, True
    if _explain_overlap(site, trials):
        return
    aimed = [trial for trial in trials if has_type(trial.value, trial.node.types)]
    if type(site.value) is dict:
        tagged = [trial for trial in aimed if not _wrong_tags(trial)]
        if len(aimed) > 1 and not tagged and _explain_tag(site, aimed):
            return
        aimed = tagged or aimed
    elif type(site.value) is not list and all(trial.node.members is not None for trial in aimed):
        aimed = []
    aimed.sort(key=_distance)
    if len(aimed) == 1 or (aimed and _distance(aimed[0]) < _distance(aimed[1])):
        site.adopt(aimed[0])
    elif aimed:
        needs = dict.fromkeys(" ".join(flaw.message for flaw in trial.found.flaws[:2]) for trial in aimed[:3])
        if len(needs) == 1:
            site.adopt(aimed[0])
        else:
            site.refuse(Invalid, site.place, f"{site.place.label} must take one form. Either: {' Or: '.join(needs)}")
    elif unread := [trial for trial in trials if trial.done]:
        site.adopt(unread[0])  # step 5 has said why the text is no array or object
    else:
        site.refuse(Invalid, site.place, mismatch(site))


def _distance(trial: Site) -> int:
    return len(trial.found.flaws) + len(trial.found.passed)


def _explain_overlap(site: Site, trials: list[Site]) -> bool:
    if not site.node.exclusive:
        return False
    forms = [site.node.graph.node([branch]) for branch in site.node.union]
    for value in (site.value, *(trial.value for trial in trials[:1])):
        if len(fitting := [form for form in forms if form.accepts_as_written(value)]) > 1:
            listed = "; ".join(_form(form) for form in fitting[:6])
            site.refuse(
                Invalid, site.place, f"{site.place.label} must fit exactly one of these, not several: {listed}."
            )
            return True
    return False


def _form(form: Node) -> str:
    is_bare = form.required and form.keyword("properties") is None
    return f"with {' and '.join(form.required)}" if is_bare else expected(form, 1)


def _wrong_tags(trial: Site) -> list[str]:
    value = trial.value if type(trial.value) is dict else {}
    return [name for name in trial.node.tags if name in value and not trial.node.child(name).accepts(value[name])]


def _explain_tag(site: Site, trials: list[Site]) -> bool:
    for name in _wrong_tags(trials[0]):
        if all(name in _wrong_tags(trial) for trial in trials):
            place, tags = trials[0].at(name), [trial.node.tags[name] for trial in trials]
            site.refuse(Invalid, place, f"{place.label} must be {one_of(tags, 30)}, not {show(trials[0].value[name])}.")
            return True
    return False
