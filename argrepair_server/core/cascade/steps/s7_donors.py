"""Step 7: unknown keys that may hold a missing required string."""

from ...policy.posture import Posture
from ..base.effects import Change, Effects, Rewrite
from ..base.place import spell
from ..base.rule import UNKNOWN_KEY, Code, Rule
from ..base.site import Site
from .s2_markup.parameters import INTENT
from .s3_keys.envelopes import inner_object, is_envelope_key
from .s3_keys.near_miss import NearMissKey


class AdoptDonor(Rule, name="adopt-donor"):
    """On an open object, the one unknown key that holds a string is taken for the one missing required string.

    In the other postures the call is refused: `description` is not `command`.

    Before: {"where": "a.md"}
    After: {"path": "a.md"}
    """

    posture = Posture.LENIENT
    when = UNKNOWN_KEY
    claims_keys = False  # a guess is no reason to doubt a branch that fits

    @classmethod
    def rewrite(cls, site: Site) -> Effects:
        if site.node.closed or site.run.policy.unknown_keys == "refuse":
            return
        donors, gaps = donors_and_gaps(site)
        if len(donors) != 1 or len(gaps) != 1 or donors == [INTENT]:
            return
        if site.allows(NearMissKey) and any(NearMissKey.check(site.trial(site.value))):
            return
        # Beside an envelope, a string is the envelope's own name or type.
        if any(is_envelope_key(site, key) and inner_object(site, key) for key in site.unknown_keys()):
            return
        key, name = spell(donors[0]), gaps[0]
        hint = f"It was a guess that {key} holds {name}. Use {name}, not {key}."
        change = Change(cls, site.at(name), f"Took {key} for the missing {name}.", hint, donors[0])
        yield Rewrite(site.renamed({donors[0]: name}), [change])


class AmbiguousDonor(Code, name="ambiguous-donor"):
    """A required string is missing and several unknown keys hold strings, or one does and several are missing.

    Before: {"source": "a.md", "target": "b.md"}
    """

    summary = "{place} is missing, and unknown keys may hold it."
    when = UNKNOWN_KEY
    is_doubt = False
    handling = "pass"

    @classmethod
    def check(cls, site: Site) -> Effects:
        donors, gaps = donors_and_gaps(site)
        if len(donors) + len(gaps) <= 2:
            return
        others = ", ".join(map(spell, donors[:5]))
        for name in gaps:
            place = site.at(name)
            message = f"{place.label} is required but missing, and no other key ({others}) is taken for it."
            yield site.problem(cls, place, f"{message} Send it as {name}.", near=donors, covers=(name,))


def donors_and_gaps(site: Site) -> tuple[list[str], list[str]]:
    """The unknown keys that hold a string and the missing required strings, if there are both."""
    if site.valid or type(site.value) is not dict or not site.run.policy.posture:
        return [], []
    donors = [key for key in site.movable_keys() if type(site.value[key]) is str]
    gaps = [name for name in site.missing() if site.node.child(name).types - {"null"} == {"string"}]
    return (donors, gaps) if donors and gaps else ([], [])
