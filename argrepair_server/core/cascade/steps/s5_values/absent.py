"""Properties that should be absent and are not, or are absent and have a default."""

from ....policy.posture import Posture
from ....schema.describe import expected
from ....schema.node import NO_DEFAULT, Node
from ....syntax.values import dumps, from_python, is_empty, same
from ....syntax.words import clip
from ...base.effects import Change, Effects, Problem, Rewrite, Trace
from ...base.rule import INVALID, Rule
from ...base.site import Site
from ..s2_markup.parameters import LeakedMarkup
from ..s3_keys.renames import properties_for
from ..s8_outcome.invalid import with_article
from .containers import WrapInArray
from .readings import AmbiguousValue
from .scalars import NULL_WORDS


class OmitEmpty(Rule, name="omit-empty"):
    """An optional property that fails its schema as `null` or `""` is left out, where that cannot be a choice.

    That is where its `default` is itself empty, the call sets every property of the object, or the tool has
    `readOnlyHint`. Among absent properties an empty value may clear a field or narrow a filter, and is refused as
    `ambiguous-value`. So is an omission that would empty a nested object. `"null"` and `"None"` count as empty where
    the schema takes neither null nor free text. A property's own invalid `default` is always left out.

    Name: move_cursor
    Before: {"to": {"line": 4, "column": null}}
    After: {"to": {"line": 4}}
    """

    when = INVALID
    claims_keys = False
    moves = False

    @classmethod
    def rewrite(cls, site: Site) -> Effects:
        node = site.node
        if not _is_object(site):
            return
        optional = [name for name in site.value if name in node.properties and name not in node.required]
        empty = dict.fromkeys([name for name in optional if name not in site.covered and _is_empty(site, name)])
        if not (site.run.tool.tool.is_read_only or node.properties.keys() <= site.value.keys()):
            for name in [name for name in empty if not _is_as_by_default(site, name)]:
                del empty[name]
                yield _chosen(site, name)
        if not empty:
            return
        rest = {key: item for key, item in site.value.items() if key not in empty}
        if site.parent is None or len(rest) > len(node.unknown_keys(rest)):
            yield Rewrite(rest, [_omission(site, name) for name in empty])
            return
        label = site.place.label
        message = (
            f"{label} has no usable value for {', '.join(list(empty)[:8])}, and without that it would be empty, which "
            f"may mean something else. Send a real value, or leave {label} out."
        )
        yield site.problem(AmbiguousValue, site.place, message, covers=empty)


class FillDefault(Rule, name="fill-default"):
    """An absent required property gets its valid `default`, when its object has no unknown key.

    Not where the default would decide between the branches of a union. The other postures refuse the call, since the
    author asked for a choice and the model made none.

    Name: apply_edits
    Before: {"edits": [{"oldText": "a", "newText": "b"}]}
    After: {"edits": [{"oldText": "a", "newText": "b"}], "encoding": "utf-8"}
    """

    posture = Posture.LENIENT
    when = INVALID
    claims_keys = False
    moves = False
    supplies_value = True

    @classmethod
    def rewrite(cls, site: Site) -> Effects:
        node = site.node
        missing = site.missing() if _is_object(site) else []
        if not missing or site.covered or node.unknown_keys(site.value) or _holds_wrapped_markup(site):
            return
        # A map's key that spells the property may hold the value that was meant.
        extra = [key for key in site.value if key not in node.properties]
        spelt = {name for key in extra for name in properties_for(key, node, site.run.policy)}
        found, changes = {}, []
        for name in missing:
            default = node.child(name).default
            if name in spelt or site.would_pick_a_branch(name) or default is NO_DEFAULT:
                continue
            if node.child(name).accepts_with_text_limits(default):
                found[name], place, shown = default, site.at(name), clip(dumps(default), 60)
                hint = f"{place.general_label} is required. It was a guess that you meant its default, {shown}."
                changes.append(Change(cls, place, f"Gave {place.label} its default, {shown}.", hint))
        if found:
            yield Rewrite({**site.value, **from_python(found)}, changes)


def _is_object(site: Site) -> bool:
    return type(site.value) is dict and "object" in site.node.types and not site.is_reading


def _is_empty(site: Site, name: str) -> bool:
    value, node = site.value[name], site.node.child(name)
    if value is None or value == "":
        return not node.accepts(value)
    if value in NULL_WORDS and _is_no_text(value, node):
        return True
    if node.default is NO_DEFAULT or not same(value, node.default) or node.accepts(value):
        return False
    # An invalid default is a placeholder, unless it can be repaired: "250" for an integer still means 250.
    attempt = Site(site.walk, value, node, site.at(name), site, Trace(), valid=False).attempt()
    return not attempt.valid or any(change.rule is WrapInArray for change in attempt.trace.changes)


def _is_as_by_default(site: Site, name: str) -> bool:
    default = site.node.child(name).default
    return default is not NO_DEFAULT and (is_empty(default) or same(site.value[name], default))


def _chosen(site: Site, name: str) -> Problem:
    place, node = site.at(name), site.node.child(name)
    message = (
        f"{place.label} cannot be {dumps(site.value[name])}, and leaving it out may mean something else. Send "
        f"{with_article(expected(node))}, or leave it out if that is what you mean."
    )
    return site.problem(AmbiguousValue, place, message, covers=(name,))


def _is_no_text(word: str, node: Node) -> bool:
    """Whether a word for null can be neither a string here, nor a member of an enum, nor null itself."""
    options = node.alternatives
    items = [item for option in options if "array" in option.types for item in option.item(0).alternatives]
    is_member = any(option.members_spelt_like(word) for option in (*options, *items))
    takes_text = any("string" in option.types and option.members is None for option in options)
    return not (is_member or takes_text or node.accepts(None))


def _omission(site: Site, name: str) -> Change:
    place, sent = site.at(name), clip(dumps(site.value[name]), 40)
    hint = f"{place.general_label} cannot be {sent}, so it was left out, as if you had not sent it."
    return Change(OmitEmpty, place, f"Left out {place.label}, which was {sent}.", hint)


def _holds_wrapped_markup(site: Site) -> bool:
    """Markup in a one-item array is split only once that is unwrapped, and may hold the missing value."""
    arrays = ((key, item) for key, item in site.value.items() if type(item) is list and len(item) == 1)
    return any(LeakedMarkup.suspects(key, item[0]) for key, item in arrays)
