"""Step 7: unknown keys that may hold a missing required string."""

from ..policy.posture import Posture
from . import near_miss
from .envelopes import inner_object, is_envelope_key
from .leaks import INTENT
from .place import spell
from .rules import Code, Rule
from .site import Site


class AdoptDonor(Rule, name="adopt-donor", posture=Posture.LENIENT):
    """On an open object, the one unknown key that holds a string is taken for the one missing required string.

    In the other postures the call is refused and the hint names the key: `description` is not `command`.

    Before: {"where": "a.md"}
    After: {"path": "a.md"}
    """


class AmbiguousDonor(Code, name="ambiguous-donor", summary="{place} is missing, and unknown keys may hold it."):
    """A required string is missing and several unknown keys hold strings, or one does and several are missing.

    Before: {"source": "a.md", "target": "b.md"}
    """


def donors_and_gaps(site: Site) -> tuple[list[str], list[str]]:
    if site.valid or type(site.value) is not dict or not site.run.policy.posture:
        return [], []
    donors = [key for key in site.unknown_keys() if type(site.value[key]) is str and not key.startswith("__")]
    gaps = [name for name in site.missing() if site.node.child(name).types - {"null"} == {"string"}]
    return (donors, gaps) if donors and gaps else ([], [])


def adopt(site: Site) -> bool:
    """Runs among the rewrites, last, since the adopted value may need them too."""
    if not site.run.allows(AdoptDonor) or site.node.closed or site.run.policy.refuse_unknown_keys:
        return False
    donors, gaps = donors_and_gaps(site)
    if len(donors) != 1 or len(gaps) != 1 or donors == [INTENT] or near_miss.would_refuse(site):
        return False
    # Beside an envelope, a string is the envelope's own name or type.
    if any(is_envelope_key(site, key) and inner_object(site, key) for key in site.unknown_keys()):
        return False
    key, name = spell(donors[0]), gaps[0]
    hint = f"It was a guess that {key} holds {name}. Use {name}, not {key}."
    site.change(AdoptDonor, site.at(name), f"Took {key} for the missing {name}.", hint)
    site.rename({donors[0]: name})
    return True


def check(site: Site) -> None:
    donors, gaps = donors_and_gaps(site)
    if len(donors) + len(gaps) <= 2:
        return
    for name in gaps:
        place = site.at(name)
        message = (
            f"{place.label} is required but missing, and it is not clear whether {' or '.join(map(spell, donors[:5]))} "
            f"holds it. Send it as {name}."
        )
        site.refuse(AmbiguousDonor, place, message, near=donors)
        site.handled.add(name)
