from collections.abc import Iterator

from ...schema.node import Node
from ...schema.parts import Part
from ..base import Lint, listed
from ..closing import closing_fixes
from ..finding import Finding, Fix
from ..subject import Subject


class OpenObject(Lint, name="open-object", severity="hint"):
    """An object has optional properties and takes any key, so an option under a wrong name may be ignored.

    A near miss, a key that asks for no effect and a key left over by a repair are caught anyway. Any other goes on: at
    once from `repair/toolCall`, and after one question from the gateway, the proxy or an adapter. The fix closes
    each object that holds all of its properties itself, except where `origin` sets that aside and under Gemini's
    `parameters`. `additionalProperties: true` or an entry's `unknownKeys` silences it. Source code never shows it.

    Before: {"name": "prune", "inputSchema": {"properties": {"dryRun": {}}}}
    After: {"name": "prune", "inputSchema": {"properties": {"dryRun": {}}, "additionalProperties": false}}
    """

    summed_up = (
        "take any key, so an option under a wrong name may be ignored. To have it refused, add "
        '`models: {"*": {unknownKeys: "refuse"}}` to the settings, or set `unknownKeys` by tool.'
    )


def check(subject: Subject) -> Iterator[Finding]:
    if not subject.policy or subject.entry.unknown_keys is not None:
        return
    found: dict[Part, list[str]] = {}
    for node in filter(_is_open, subject.places):
        for part in subject.parts_of(node):
            if optional := [name for name in part.properties if name not in node.required]:
                found.setdefault(part, optional)
    if not found:
        return
    first, optional = next(iter(found.items()))
    is_effective = not subject.policy.root.graph.opened and not subject.is_gemini_parameters
    fixes = closing_fixes(subject) if is_effective else {}
    fix, advice = None, f'Set "unknownKeys": "refuse" in {subject.its_entry}'
    if first in fixes:
        edits = tuple(dict.fromkeys(edit for part in found if part in fixes for edit in fixes[part].edits))
        fix = Fix("Close the object" if len(edits) == 1 else f"Close the {len(edits)} open objects", edits)
        advice = 'Add "additionalProperties": false'
    names = listed(optional, "or", 3)
    message = f"This object takes any key, so a wrong name for {names} may be ignored. {advice} to have it refused."
    yield OpenObject.at_key((*first.where, "properties"), message, fix)


def _is_open(node: Node) -> bool:
    is_said = any("additionalProperties" in part or "unevaluatedProperties" in part for part in node.parts)
    return len(node.properties) > len(node.required) and not is_said and "object" in node.types
