"""Parameter markup that leaked into a value, a key or the tool's name."""

from collections import Counter

from ....policy.posture import Posture
from ....schema.node import Node
from ....syntax import long_text, markup
from ....syntax.values import Json
from ...base.effects import Change, Effects, Rewrite
from ...base.place import ROOT, spell
from ...base.rule import SUSPECT_MEMBER, UNKNOWN_KEY, Rule
from ...base.run import Run
from ...base.site import Site
from ..s0_tool_name import mixed_into_name

INTENT = "i"
_HINT = "Send each parameter as its own JSON key, without markup."


class LeakedMarkup(Rule, name="leaked-markup"):
    r"""A string that holds parameter markup is cut there, and the text after each tag becomes that argument.

    Every leaked name must be a declared property or `i` (a harness's intent note), appear once and be
    absent from the call, and no part may hold further markup. Otherwise the value stays as sent. The same
    conditions serve a closer named after the property, `<arg_key>` and `<arg_value>`, DSML, and tags stuck to
    a key or to the tool's name.

    Before: {"path": "a.md</parameter>\n<parameter name=\"content\">hi"}
    After: {"path": "a.md", "content": "hi"}
    """

    posture = Posture.MINIMAL
    when = UNKNOWN_KEY | SUSPECT_MEMBER
    claims_keys = False

    @staticmethod
    def suspects(key: str, value: Json) -> bool:
        return type(value) is str and "<" in value and "</" in value and long_text.search(markup.TAG, value) is not None

    @classmethod
    def rewrite(cls, site: Site) -> Effects:
        if site.node.properties and (found := _unstick_keys(site) or _split_values(site)):
            yield found


def take_from_name(run: Run) -> Effects:
    """Add the arguments that came in the tool's name. Where that is not safe, the call is refused."""
    if run.named_keys and not run.value.keys() >= set(run.named_keys):
        yield mixed_into_name(run.tool)
    if not run.leaked:
        return
    root, names = run.policy.root, [name for name, _ in run.leaked]
    are_free = len(set(names)) == len(names) and all(_is_free(name, run.value, root) for name in names)
    if not are_free or not run.allows(LeakedMarkup):
        yield mixed_into_name(run.tool)
        return
    changes = [
        Change(LeakedMarkup, ROOT.inside(name, root), f"Took {name} from markup in the tool's name.", _HINT)
        for name in names
    ]
    yield Rewrite({**run.value, **dict(run.leaked)}, changes)


def _is_free(name: str, value: dict[str, Json], node: Node) -> bool:
    return (name in node.properties or name == INTENT) and value.get(name) is None


def _unstick_keys(site: Site) -> Rewrite | None:
    inside = {key: name for key in site.unknown_keys() if (name := markup.unstick(key))}
    if not inside:
        return None
    counts = Counter(inside.values())
    renames = {
        key: name
        for key, name in inside.items()
        if counts[name] == 1
        and _is_free(name, site.value, site.node)
        and not long_text.search(markup.TAG, str(site.value[key]))
    }
    changes = [
        Change(LeakedMarkup, site.at(name), f"Removed the markup stuck to the key {name}.", _HINT)
        for name in renames.values()
    ]
    return Rewrite(site.renamed(renames), changes) if renames else None


def _split_values(site: Site) -> Rewrite | None:
    splits = {
        key: split
        for key, item in site.value.items()
        if LeakedMarkup.suspects(key, item) and (split := markup.split_value(key, item)) and split.leaked
    }
    if not splits:
        return None
    counts = Counter(name for split in splits.values() for name, _ in split.leaked)
    found: dict[str, Json] = {}
    done = []
    for key, (head, leaked) in splits.items():
        if all(counts[name] == 1 and _is_free(name, site.value, site.node) for name, _ in leaked):
            found |= {key: head, **dict(leaked)}
            done += [(name, f"Took {name} from markup inside {spell(key)}.") for name, _ in leaked]
    changes = [Change(LeakedMarkup, site.at(name), message, _HINT) for name, message in done]
    return Rewrite({**site.value, **found}, changes) if found else None
