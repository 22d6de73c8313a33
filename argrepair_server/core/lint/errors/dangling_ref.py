from collections.abc import Iterator
from urllib.parse import quote

from ...schema.parts import DEFINITIONS, Part
from ...schema.references import ROOT_URI, escape
from ...syntax.names import fold, one_edit_apart
from ..base import Lint, setting_to, show
from ..finding import Finding
from ..subject import Subject


class DanglingRef(Lint, name="dangling-ref", severity="error"):
    """A `$ref` points at nothing in its schema, so the tool is rejected.

    There is a fix when exactly one definition has that name, or nearly.

    Before: {"name": "tag", "inputSchema": {"properties": {"id": {"$ref": "#/definitions/id"}}, "$defs": {"id": {}}}}
    After: {"name": "tag", "inputSchema": {"properties": {"id": {"$ref": "#/$defs/id"}}, "$defs": {"id": {}}}}
    """


def is_dangling(error: Exception) -> bool:
    return str(error).endswith("points at nothing")


def check(subject: Subject) -> Iterator[Finding]:
    for part in subject.parts:
        for keyword in (keyword for keyword, error in part.broken if is_dangling(error)):
            where, reference = (*part.where, keyword), part.written[keyword]
            message = f"{show(reference)} points at nothing in this schema."
            root = subject.parts[0]
            near = _near(reference, root) if part.base in (ROOT_URI, root.base) else []
            if len(near) == 1:
                fix = setting_to(f"Change to {show(near[0])}", where, near[0])
                yield DanglingRef.at_value(where, f"{message} Did you mean {show(near[0])}?", fix)
            else:
                yield DanglingRef.at_value(where, f"{message} Add the definition, or correct the path.")


def _near(reference: str, root: Part) -> list[str]:
    wanted = fold(reference.rpartition("/")[2])
    names = {
        f"#/{keyword}/{quote(escape(name), errors='replace')}": fold(name)
        for keyword in DEFINITIONS
        if isinstance(table := root.keywords.get(keyword), dict)
        for name in table
    }
    same = [pointer for pointer, name in names.items() if name == wanted]
    return same or [pointer for pointer, name in names.items() if len(wanted) > 4 and one_edit_apart(wanted, name)]
