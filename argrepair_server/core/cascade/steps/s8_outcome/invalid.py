"""What still fails the schema, put so that the model can mend it."""

import difflib
from collections.abc import Iterator

from ....policy.likeness import likeness
from ....schema.describe import expected, format_for, limit, one_of, show
from ....schema.dialects import BOUNDS, COUNTS
from ....schema.node import NO_DEFAULT
from ....syntax.values import Json, dumps, type_name
from ....syntax.words import clip
from ...base.effects import Effects, Problem
from ...base.place import spell
from ...base.rule import INVALID, Code
from ...base.site import Site
from ..s7_donors import donors_and_gaps

_MAX_MEMBERS = 30
# Keywords that are judged together, since some shape what the others mean.
_GROUPS = (
    *((keyword,) for keyword in (*BOUNDS, *COUNTS, "pattern", "uniqueItems", "propertyNames", "not")),
    ("contains", "minContains", "maxContains"),
)


class Invalid(Code, name="invalid"):
    """After every repair, a required property is missing or a value fails its schema.

    Only `lenient` fills in a required property's default. An array or object round a string is taken off only if the
    property has a `pattern` or `format`; `stringify` makes it JSON text. If an enum member's case may matter, add the
    other spelling to the `enum`.

    Before: {"path": "a.md", "limit": "many"}
    """

    summary = "{place} is missing or fails its schema."
    when = INVALID
    is_doubt = False
    handling = "pass"

    @classmethod
    def check(cls, site: Site) -> Effects:
        if not has_type(site.value, site.node.types):
            yield mismatched(site)
            return
        if type(site.value) is dict:
            yield from _missing(site)
        if site.node.members is not None and not _passes(site, ("enum",), ("const",)):
            yield mismatched(site)
        for keyword, words in dict.fromkeys(_unmet(site)):
            yield site.problem(cls, site.place, f"{site.place.label} {words}.", keyword=keyword)


class TextLimit(Code, name="text-limit"):
    """A warning for the author, never a refusal: a string went through although it fails its `pattern` or length.

    The tool's entry has `textLimits: "pass"`. The model gets a hint.
    """

    summary = "{place} fails its pattern or length, and was passed through."
    is_doubt = False
    handling = "pass"
    is_warning = True


class InternalError(Code, name="internal-error"):
    """A bug in argrepair stopped it from judging the call. The call is refused, and the server goes on."""

    summary = "argrepair failed on a call; its log has the place."
    is_doubt = False
    handling = "block"


def has_type(value: Json, types: frozenset[str]) -> bool:
    kind = type_name(value)
    return kind in types or (kind == "number" and "integer" in types and value == int(value))


def mismatched(site: Site) -> Problem:
    """For a value of the wrong type, or that is none of the members."""
    typed = [option for option in site.node.alternatives if has_type(site.value, option.types)]
    if not typed:
        keyword = "type"
    elif any(option.members is None for option in typed):
        keyword = "oneOf" if site.node.exclusive else "anyOf"
    else:
        keyword = "const" if len(typed) == 1 and typed[0].keyword("enum") is None else "enum"
    return site.problem(Invalid, site.place, mismatch(site), keyword=keyword)


def mismatch(site: Site) -> str:
    label, value, options = site.place.label, site.value, [option for option in site.node.alternatives if option.types]
    if not site.node.types:
        return f"{label} is not allowed. Leave it out."
    optional = (
        site.parent is not None and site.place.kind == "declared" and site.place.key not in site.parent.node.required
    )
    leave = " Leave it out if you have no such value." if optional else ""
    if any(option.members is None for option in options):
        return f"{label} must be {with_article(expected(site.node))}, not {show(value)}.{leave}"
    members = [member for option in options for member in option.members or ()]
    if type(value) is str and value and len(site.trace.problems) < 10:
        # The likeliest come first, so that they survive when a long list is cut.
        sent = value[:64].casefold()
        members.sort(key=lambda member: -_likeness(sent, str(member)[:64].casefold()))
    return f"{label} cannot be {show(value)}. Send {one_of(members, _MAX_MEMBERS)}.{leave}"


def _likeness(sent: str, member: str) -> float:
    """0 for a member that is nothing like what was sent."""
    ratio = difflib.SequenceMatcher(None, sent, member).quick_ratio()
    return 1.0 if member.startswith(sent) or sent.startswith(member) else ratio * (ratio > 0.7)


def with_article(words: str) -> str:
    if words.startswith(("integer", "array", "object")):
        return f"an {words}"
    return f"a {words}" if words.startswith(("string", "number", "boolean")) else words


def _missing(site: Site) -> Effects:
    donors, gaps = donors_and_gaps(site)
    unknown, missing = site.unknown_keys(), site.missing()
    for name in missing:
        node, place = site.node.child(name), site.at(name)
        about = " ".join(str(node.keyword("description", ""))[:400].split())
        message = f"{place.label} is required but missing. Send {with_article(expected(node))}"
        message += f" ({clip(about, 140).rstrip('.')})." if about else "."
        if node.default is not NO_DEFAULT and node.accepts(node.default):
            message += f" Its default is {clip(dumps(node.default), 60)}."
        donor = donors[0] if name in gaps else unknown[0] if len(unknown) == len(missing) == 1 else None
        is_alike = donor is not None and likeness(donor[:128], name, site.run.tool.name)
        hint = f"If {spell(donor)} was meant as {name}, send it as {name}." if donor and is_alike else ""
        yield site.problem(Invalid, place, message, hint, near=unknown, keyword="required")
    for part in site.node.parts:
        for name, needs in part.get("dependentRequired", {}).items():
            for need in needs if name in site.value else ():
                if need not in site.value:
                    place = site.at(need)
                    message = f"{place.label} is required when {name} is sent."
                    yield site.problem(Invalid, place, message, keyword="dependentRequired")


def _passes(site: Site, *groups: tuple[str, ...]) -> bool:
    accepts = site.node.graph.keyword_accepts
    return all(accepts(part, group, site.value) for part in site.node.parts for group in groups if group[0] in part)


def _unmet(site: Site) -> Iterator[tuple[str, str]]:
    for part in site.node.parts:
        for group in _GROUPS:
            if group[0] in part and not site.node.graph.keyword_accepts(part, group, site.value):
                yield group[0], _demand(site, part, group[0])


def _demand(site: Site, part: dict[str, Json], keyword: str) -> str:
    value, graph, bound = site.value, site.node.graph, part[keyword]
    if keyword in BOUNDS:
        return f"must be {limit(keyword, bound)}, not {show(value)}"
    if keyword in COUNTS:
        return f"must have {limit(keyword, bound)}, not {len(value):,}"
    if keyword == "pattern" and (form := format_for(part, site.node)):
        return f"must be {form}, which {show(value)} is not"
    if keyword == "pattern":
        return f"must match /{clip(bound, 200)}/, which {show(value)} does not"
    if keyword == "uniqueItems":
        return "must not hold the same item twice"
    if keyword == "propertyNames":
        names = graph.node([bound])
        key = next((key for key in value if not names.accepts(key)), "")
        return f"cannot have the key {spell(key)}: each key must be {with_article(expected(names))}"
    if keyword == "contains":
        most = f"to {part['maxContains']}" if "maxContains" in part else "or more"
        return f"must hold {part.get('minContains', 1)} {most} of: {expected(graph.node([bound]))}"
    if type(value) is dict and (together := graph.node([bound]).required):
        return f"must not have {' together with '.join(together)}"
    return f"must not be {with_article(expected(graph.node([bound])))}"
