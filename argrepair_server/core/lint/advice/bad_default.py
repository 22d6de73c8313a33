from collections.abc import Iterator

from ...schema.node import Node
from ...schema.parts import Part
from ...syntax.errors import ReadError
from ...syntax.strict import NotStrict, read_strict
from ...syntax.values import Json, Where, dumps, type_name
from ..base import Lint, removing, safe, setting_to, show
from ..finding import Finding, Fix
from ..subject import Subject
from .misfit import misfit


class BadDefault(Lint, name="bad-default", severity="warning"):
    """A `default` fails its own schema. Models copy defaults into their calls.

    The fix corrects its quotes, or removes a `null`.

    Before: {"name": "list", "inputSchema": {"properties": {"limit": {"type": "integer", "default": "10"}}}}
    After: {"name": "list", "inputSchema": {"properties": {"limit": {"type": "integer", "default": 10}}}}
    """


def check(subject: Subject) -> Iterator[Finding]:
    required = {name for part in subject.objects for name in part.core.get("required", ())}
    for part in subject.parts:
        if "default" not in part.keywords or not (node := subject.node(part)):
            continue
        value, where = part.keywords["default"], (*part.where, "default")
        # An SDK that dumps every field of its schema class writes null for "no default".
        is_unset = value is None and any(item is None for key, item in part.keywords.items() if key != "default")
        if not is_unset and not node.accepts(value):
            inner, on_key, why = misfit(node, value, where)
            why = "it does not allow null" if value is None else why
            message = f"The default fails its own schema: {why}. Models copy defaults, so correct or remove it."
            fix = _fix(node, value, where)
            fix = fix and safe(fix, value is None or _is_never_filled(subject, part, required))
            yield BadDefault.at_value(inner, message, fix)._replace(on_key=on_key)


def _is_never_filled(subject: Subject, part: Part, required: set[str]) -> bool:
    """A required property gets its default once that is valid, so a call that was refused would then run."""
    is_optional = part.where[-2:-1] == ("properties",) and part.where[-1] not in required
    return is_optional and part.where not in subject.referred_to


def _fix(node: Node, value: Json, where: Where) -> Fix | None:
    if value is None:
        return removing("Remove the default", [where])
    if type_name(value) in node.types:
        return None
    try:
        meant = read_strict(value) if isinstance(value, str) else dumps(value) if type(value) is int else value
    except (NotStrict, ReadError):
        return None
    return setting_to(f"Change to {show(meant)}", where, meant) if node.accepts(meant) else None
