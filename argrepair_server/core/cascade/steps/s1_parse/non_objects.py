"""Arguments that are an array or a string, but can stand for only one object."""

from ....policy.policy import Policy
from ....syntax.blob import Blob
from ....syntax.errors import ReadError
from ....syntax.patterns import regex
from ....syntax.values import Json, type_name
from ..s3_keys.renames import properties_for
from .rules import ArgumentsInList, LoneString

_ASSIGNMENT = regex(r"""\s*+(?:--)?["']?([\w\-]{1,64}+)["']?\s*+[:=(]""")


def make_object(blob: Blob, policy: Policy) -> None:
    """Raises a ReadError."""
    value, root = blob.value, policy.root
    if value == [] and not any(option.properties for option in root.alternatives):
        blob.value, blob.notes[ArgumentsInList.name] = {}, 0
    elif type(value) is list and len(value) == 1 and type(value[0]) is dict and not _may_be_item(value[0], policy):
        blob.value, blob.notes[ArgumentsInList.name] = value[0], 0
    elif type(value) is str and (name := home_of_string(value, policy)):
        blob.value, blob.notes[LoneString.name] = {name: value}, 0
    else:
        kind = type_name(value)
        raise ReadError("not-an-object", f"it is {'an' if kind[0] in 'ai' else 'a'} {kind}")


def _may_be_item(value: dict[str, Json], policy: Policy) -> bool:
    """Whether the array could be one property's value, while its item could be the arguments."""
    root = policy.root
    arrays = [node for name in root.properties for node in root.child(name).alternatives if "array" in node.types]
    items = [item for array in arrays if array.keyword("type") for item in array.item(0).alternatives]
    if any(name not in root.properties or "array" not in root.child(name).types for name in root.required):
        return False  # that property alone would be no call
    return (not value or any(properties_for(key, root, policy) for key in value)) and any(
        item.properties and all(properties_for(key, item, policy) for key in value) for item in items
    )


def home_of_string(text: str, policy: Policy) -> str | None:
    """The tool's only parameter, if `text` can be nothing but its value."""
    root, names = policy.root, list(policy.root.properties)
    is_only = len(names) == 1 and not root.branches and "string" in root.child(names[0]).types
    return names[0] if is_only and not _names_something(text, policy) else None


def _names_something(text: str, policy: Policy) -> bool:
    """As in `query=tides` or `search(tides)`."""
    match = _ASSIGNMENT.match(text)
    return match is not None and (match[1] == policy.tool.name or bool(properties_for(match[1], policy.root, policy)))
