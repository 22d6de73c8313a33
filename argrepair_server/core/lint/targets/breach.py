"""A broken rule, and the rules that several providers share."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...schema.node import ALL_TYPES
from ...schema.parts import Part
from ...syntax.values import Where
from ..base import safe, setting_to, show
from ..finding import Fix
from ..subject import Subject


class Breach(NamedTuple):
    where: Where
    clause: str
    """What follows the provider's name in the message: the rule, and how to meet it."""
    on_key: bool = True
    fix: Fix | None = None


def written(part: Part, keywords: Iterable[str]) -> list[str]:
    """An SDK that dumps every field of its schema class writes null for those that are not set."""
    return [keyword for keyword in keywords if part.keywords.get(keyword) is not None]


def not_at_root(root: Part, keywords: Iterable[str]) -> Iterator[Breach]:
    for keyword in written(root, keywords):
        advice = "Merge the branches into one object, or move them under a property."
        if not keyword.endswith("Of"):
            advice = "Remove it, and say in the description what it asks."
        yield Breach((*root.where, keyword), f"rejects {show(keyword)} at the root. {advice}")


def json_schema(subject: Subject) -> Iterator[Breach]:
    """An object at the root, and none of the sloppy spellings that argrepair itself reads."""
    root = subject.parts[0]
    # Gemini's own format has its own spelling of types, and cannot go to another provider as it is.
    if subject.is_gemini_parameters and root.keywords.get("type") == "OBJECT":
        return
    if isinstance(root.written, dict) and root.written.get("type") != "object":
        where, clause = (*root.where, "type"), 'wants "type": "object" at the root of the schema. Set it.'
        # Arguments are an object anyway, but a value that refers back to the root need not be.
        fix = safe(setting_to('Set "type" to "object"', where, "object"), root.where not in subject.referred_to)
        yield Breach(where, clause, False, fix) if "type" in root.written else Breach(root.where, clause, True, fix)
    for part in subject.objects:
        if isinstance(part.keywords.get("required"), bool):
            clause = 'takes only a list of names for "required". Remove this, and list what is required in the parent.'
            yield Breach((*part.where, "required"), clause)
        if not subject.is_root(part):
            yield from _type_names(part)


def _type_names(part: Part) -> Iterator[Breach]:
    names, where = part.keywords.get("type"), (*part.where, "type")
    if names is None or all(name in tuple(ALL_TYPES) for name in (names if isinstance(names, list) else [names])):
        return
    clause, right = "takes only JSON Schema's names for types.", part.core.get("type")
    if right is None:
        yield Breach(where, f"{clause} Name the types that are meant.", False)
        return
    right = right[0] if len(right) == 1 else right
    # Beside a type in capitals, an enum's members are written as text, and would have to change too.
    fix = None if "enum" in part.keywords else safe(setting_to(f"Change to {show(right)}", where, right))
    yield Breach(where, f"{clause} Write {show(right)}.", False, fix)
