"""Unknown keys that the tool would ignore, though the model meant them."""

from ....policy.posture import Posture
from ....syntax import long_text, markup
from ....syntax.errors import ReadError
from ....syntax.names import fold
from ....syntax.patterns import regex
from ...base.effects import MAX_NOTED, Effects, Problem
from ...base.place import Place, spell
from ...base.rule import UNKNOWN_KEY, Code, Rule
from ...base.site import Site
from ..s1_parse.codes import READ_CODES, explain
from ..s1_parse.read import read_inner
from .envelopes import inner_object, is_envelope_key
from .renames import Matches, flattened_head, properties_for, rename

_MIN_LETTERS = 5
_STARTS_OBJECT = regex(r"""\s*+\{\s*+(?:["'\\]|\w++\s*+:|\Z)""")
_TRIMMINGS = regex(r"\A\W+|\W+\Z")


class KeyTypo(Rule, name="key-typo"):
    """A key that would be refused as a near miss is renamed, when it fits exactly one property.

    Before: {"path": "a.md", "contnt": "hi"}
    After: {"path": "a.md", "content": "hi"}
    """

    posture = Posture.LENIENT
    when = UNKNOWN_KEY
    claims_keys = True

    @classmethod
    def rewrite(cls, site: Site) -> Effects:
        near = {key: one_edit_from(site, key) for key in site.movable_keys()}
        found: dict[str, Matches] = {key: {names[0]: cls} for key, names in near.items() if len(names) == 1}
        return rename(site, found, "It was a guess that they are the same. ")


class NearMissKey(Code, name="near-miss-key"):
    """An unknown key is so near an absent property that passing it through would lose what the model meant.

    It has five or more letters and is one edit from the property, or it spells a property of an enclosing
    object or of an object directly inside, or it holds markup, or it is an envelope or a flattened key
    that has no single reading. `minimal` does not check this, and `disable` can turn it off. A key of one letter
    in the other case needs an alias.

    Before: {"path": "a.md", "dryRum": true}
    """

    summary = "The unknown key {place} is close to a property."
    posture = Posture.STANDARD
    may_be_disabled = True
    when = UNKNOWN_KEY
    is_doubt = True
    handling = "ask"

    @classmethod
    def check(cls, site: Site) -> Effects:
        unknown = site.movable_keys()
        inside = _absent_inside(site) if unknown else {}
        for key in unknown:
            if len(site.trace.problems) > MAX_NOTED:
                return
            if problem := _unreadable_envelope(site, key) or _near_miss(site, key, inside):
                yield problem


def one_edit_from(site: Site, key: str) -> list[str]:
    """The absent properties that `key` is a near miss of."""
    folded = fold(key)
    if len(folded) < _MIN_LETTERS:
        return []
    return [name for name in site.node.one_edit_from(folded) if site.lacks(name)]


def _unreadable_envelope(site: Site, key: str) -> Problem | None:
    text = site.value[key]
    if type(text) is str and is_envelope_key(site, key) and _STARTS_OBJECT.match(text):
        try:
            read_inner(text, site)
        except ReadError as error:
            place, hint = site.at(key), "Send the parameters directly, and whole."
            message = explain(error, f"The JSON text in {place.label}", text)
            return site.problem(READ_CODES[error.code], place, message, hint, covers=(key,))
    return None


def _wrapped(site: Site, key: str) -> list[str]:
    """The absent properties that seem to be inside the envelope `key`."""
    value = site.value[key]
    inner = inner_object(site, key)
    held = [inner.value] if inner else [item for item in value if type(item) is dict] if type(value) is list else []
    names = (
        name
        for inner_key in {inner_key: None for item in held for inner_key in item}
        for name in properties_for(inner_key, site.node, site.run.policy) or one_edit_from(site, inner_key)
    )
    return [name for name in dict.fromkeys(names) if site.lacks(name)]


def _near_miss(site: Site, key: str, inside: dict[str, Place]) -> Problem | None:
    def problem(advice: str, *meant: str, elsewhere: str = "") -> Problem:
        """The properties that were `meant` are not reported as missing too."""
        place, covers = site.at(key), (key, *(name for name in meant if name not in site.value))
        message = f"{place.label} is not a parameter. {advice}"
        return site.problem(NearMissKey, place, message, covers=covers, meant=elsewhere or " or ".join(meant[:3]))

    folded = fold(_TRIMMINGS.sub("", markup.unstick(key) or key[:256]))
    names = [name for name in site.node.spellings.get(folded, ()) if site.lacks(name)] or one_edit_from(site, key)
    if alike := [name for name in names if _is_a_slip(folded, fold(name))]:
        return problem(f"Did you mean {' or '.join(alike)}? If so, send it under that exact name.", *alike)
    if names:
        return problem("The call would run without it.")
    home = site.parent.absent_around.get(folded) if site.parent else None
    if home := home or inside.get(folded):
        advice = f"It belongs at {home.label}{'' if home.depth > 1 else ', at the top level'}: send it there."
        return problem(advice, elsewhere=str(home.key))
    if head := flattened_head(site, key):
        return problem(f"Send all of {head} as one nested value.", head)
    if long_text.search(markup.TAG, key):
        return problem("It holds markup. Send each parameter as its own JSON key.")
    if is_envelope_key(site, key) and (wrapped := _wrapped(site, key)):
        return problem(f"Send {', '.join(wrapped[:8])} directly, not inside {spell(key)}.", *wrapped)
    return None


def _is_a_slip(key: str, name: str) -> bool:
    """For folded names one edit apart. A first letter or a digit turns the meaning, as in `async` and `line2`."""
    return key[:1] == name[:1] and list(filter(str.isdigit, key)) == list(filter(str.isdigit, name))


def _absent_inside(site: Site) -> dict[str, Place]:
    """The absent properties of the objects directly inside this one, by their folded names."""
    found = {}
    for outer in site.node.properties:
        held = site.value.get(outer)
        for option in site.node.child(outer).alternatives:
            for name in option.properties if "object" in option.types else ():
                if not isinstance(held, dict) or held.get(name) is None:
                    found[fold(name)] = Place(site.at(outer), name, "declared")
    return found
