from ...schema.formats import name_of, where_is_name
from ...syntax.values import Json
from ..base import Lint, show
from ..finding import Finding


class DuplicateTool(Lint, name="duplicate-tool", severity="error"):
    """Two definitions have one name, so a call can reach only one of them.

    Before: [{"name": "read"}, {"name": "read"}]
    After: [{"name": "read"}, {"name": "read_many"}]
    """


def duplicate_tool(definition: Json, first: str) -> Finding:
    """For the second definition of a name. `first` says where the first is, such as "tools.json:3"."""
    message = f"{show(name_of(definition))} is already defined at {first}. Rename or remove one of the two."
    return DuplicateTool.at_value(where_is_name(definition), message)
