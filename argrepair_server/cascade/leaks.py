"""Step 2: parameter markup that leaked into a value, a key or the tool's name."""

from collections import Counter

from ..policy.posture import Posture
from ..syntax import markup
from ..syntax.values import Json
from .place import spell
from .rules import Rule
from .site import Site
from .tool_name import mixed_into_name

INTENT = "i"
_HINT = "Send each parameter as its own JSON key, without markup."


class LeakedMarkup(Rule, name="leaked-markup", posture=Posture.MINIMAL):
    r"""A string that holds parameter markup is cut there, and the text after each tag becomes that argument.

    Every leaked name must be a declared property or `i` (a harness's intent note), appear once and be
    absent from the call, and no part may hold further markup. Otherwise the value stays as sent. The same
    conditions serve a closer named after the property, `<arg_key>` and `<arg_value>`, DSML, tags stuck to
    a key or to the tool's name, and a value that ends in its own closer plus `</invoke>`.

    Before: {"path": "a.md</parameter>\n<parameter name=\"content\">hi"}
    After: {"path": "a.md", "content": "hi"}
    """


def may_leak(value: Json) -> bool:
    return type(value) is str and "<" in value and "</" in value and markup.TAG.search(value) is not None


def rewrite(site: Site) -> bool:
    if type(site.value) is not dict or not site.node.properties or not site.run.allows(LeakedMarkup):
        return False
    return _unstick_keys(site) or _split_values(site)


def take_from_name(site: Site) -> None:
    """Add the arguments that came in the tool's name. They cannot stay as sent, so the call is refused instead."""
    pairs = site.run.leaked
    names = [name for name, _ in pairs]
    if not site.run.allows(LeakedMarkup) or len(set(names)) < len(names) or not all(_is_free(site, n) for n in names):
        raise mixed_into_name(site.run.tool)
    for name in names:
        site.change(LeakedMarkup, site.at(name), f"Took {name} from markup in the tool's name.", _HINT)
    site.replace({**site.value, **dict(pairs)})


def _is_free(site: Site, name: str) -> bool:
    return (name in site.node.properties or name == INTENT) and site.lacks(name)


def _unstick_keys(site: Site) -> bool:
    inside = {key: name for key in site.unknown_keys() if (name := markup.unstick(key))}
    if not inside:
        return False
    counts = Counter(inside.values())
    renames = {
        key: name
        for key, name in inside.items()
        if counts[name] == 1 and _is_free(site, name) and not markup.TAG.search(str(site.value[key]))
    }
    for name in renames.values():
        site.change(LeakedMarkup, site.at(name), f"Removed the markup stuck to the key {name}.", _HINT)
    if renames:
        site.rename(renames)
    return bool(renames)


def _split_values(site: Site) -> bool:
    splits = {
        key: split for key, item in site.value.items() if may_leak(item) and (split := markup.split_value(key, item))
    }
    if not splits:
        return False
    counts = Counter(name for split in splits.values() for name, _ in split.leaked)
    found: dict[str, Json] = {}
    for key, (head, leaked) in splits.items():
        if not all(counts[name] == 1 and _is_free(site, name) for name, _ in leaked):
            continue
        found |= {key: head, **dict(leaked)}
        for name, _ in leaked:
            site.change(LeakedMarkup, site.at(name), f"Took {name} from markup inside {spell(key)}.", _HINT)
        if not leaked:
            site.change(LeakedMarkup, site.at(key), f"Removed the closing tags at the end of {spell(key)}.", _HINT)
    if found:
        site.replace({**site.value, **found})
    return bool(found)
