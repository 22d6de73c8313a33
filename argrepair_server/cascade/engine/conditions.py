"""What `if` and `dependentSchemas` ask of a value. No rule repairs it, but the model is told."""

from ...schema.node import Node
from ..core.effects import Effects, Problem
from ..core.site import Site
from ..steps.s8_outcome.invalid import Invalid


def applied(site: Site) -> Node | None:
    """The site's schema together with the conditional ones that its value sets off, if there are any."""
    graph, value, schemas = site.node.graph, site.value, []
    for part in site.node.parts:
        if "if" in part:
            schemas.append(part.get("then" if graph.node([part["if"]]).accepts_exactly(value) else "else", True))
        if type(value) is dict:
            schemas += [schema for name, schema in part.get("dependentSchemas", {}).items() if name in value]
    return site.node.with_also(schemas) if schemas else None


def problems(site: Site, found: list[Problem], so_far: list[Problem]) -> Effects:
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
