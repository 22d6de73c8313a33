import difflib
from collections.abc import Iterator

from ...schema.errors import ToolError
from ...schema.formats import name_of
from ...schema.node import ALL_TYPES
from ...schema.normalise import normalise
from ...schema.parts import DEFINITIONS, Part, held_by
from ...syntax.errors import MAX_DEPTH, ReadError
from ...syntax.names import fold
from ...syntax.values import Json, Where, from_python, type_name
from ..base import Lint, sentence, setting_to, show
from ..finding import Finding
from ..subject import Subject


class InvalidSchema(Lint, name="invalid-schema", severity="error"):
    """The definition cannot be read, so the tool is rejected and no call to it runs.

    A keyword has the wrong kind of value, a type is unknown, the name or the schema is not where any provider
    puts it, or a limit is passed. Older and sloppy spellings that have one meaning, such as `"dict"`, are accepted.

    Before: {"name": "wait", "inputSchema": {"properties": {"seconds": {"type": "interger"}}}}
    After: {"name": "wait", "inputSchema": {"properties": {"seconds": {"type": "integer"}}}}
    """


def check(subject: Subject) -> Iterator[Finding]:
    for part in subject.parts:
        if isinstance(part.written, dict):
            yield from _keywords(part)
        elif not isinstance(part.written, bool):
            example = show({"type": part.written if part.written in tuple(ALL_TYPES) else "string"})
            message = f"A schema must be an object, such as {example}, and this is of type {type_name(part.written)}."
            yield InvalidSchema.at_value(part.where, message)


def unreadable(definition: Json) -> Finding | None:
    """For a value that no other lint can look into."""
    if not isinstance(definition, dict):
        message = f"A tool definition must be an object with a name, and this is of type {type_name(definition)}."
        return InvalidSchema.at_value((), message)
    if not (reason := _fault(definition, 0)):
        return None
    where: Where = ()
    value: Json = definition
    while isinstance(value, (dict, list)) and len(where) < MAX_DEPTH:
        members = value.items() if isinstance(value, dict) else enumerate(value)
        step, value = next(((key, item) for key, item in members if _fault(item, len(where) + 1)), (None, None))
        where = where if step is None else (*where, step)
    return InvalidSchema.at_value(where, f"The definition cannot be used: {reason}.")


def _fault(value: Json, depth: int) -> str | None:
    try:
        from_python(value, depth)
    except ReadError as error:
        return error.reason
    return None


def rejection(subject: Subject, reason: str) -> Finding:
    """For a rejection that no lint has placed more exactly."""
    message = reason if reason.startswith("#") else sentence(reason)
    if subject.parts:
        root = subject.parts[0]
        is_type = "type" in root.keywords and "root must accept" in reason
        return InvalidSchema.at_value((*root.where, "type"), message) if is_type else _at_schema(subject, message)
    for where, holder in ((subject.where_body, subject.body), ((), subject.definition)):
        for key in holder:
            if reason.startswith(f'"{key}" is not read'):
                return InvalidSchema.at_key((*where, key), message)
    if reason.startswith("a tool of type"):
        return InvalidSchema.at_value(("type",), message)
    if name_of(subject.definition) is None:
        return InvalidSchema.at_value(subject.where_name if "name" in subject.body else subject.where_body, message)
    return _at_schema(subject, message)


def _at_schema(subject: Subject, message: str) -> Finding:
    return InvalidSchema.at_key(subject.where_schema, message)


def _reason(schema: Json) -> str | None:
    try:
        normalise(schema)
    except ToolError as error:
        return str(error).partition(": ")[2]
    return None


def _keywords(part: Part) -> Iterator[Finding]:
    """Each keyword goes to the normaliser alone, since it stops at the first error."""
    holders = {steps[0] for steps, _, _ in held_by(part.keywords)}
    for keyword, value in part.keywords.items():
        is_judged_elsewhere = keyword in ("$ref", "$dynamicRef", "ref", "pattern") and isinstance(value, str)
        if (
            keyword in holders
            or keyword in DEFINITIONS
            or is_judged_elsewhere
            or not (why := _reason({keyword: value}))
        ):
            continue
        where = (*part.where, keyword)
        if keyword != "type":
            yield InvalidSchema.at_value(where, f"{show(keyword)} {why}.")
        elif isinstance(value, list) and value:
            wrong = (index for index, name in enumerate(value) if _reason({"type": [name]}))
            yield from (_unknown_type((*where, index), value[index]) for index in wrong)
        else:
            yield _unknown_type(where, value)


def _unknown_type(where: Where, name: Json) -> Finding:
    message = f"{show(name)} is not a JSON Schema type."
    near = difflib.get_close_matches(fold(name[:64]), sorted(ALL_TYPES), 1, 0.8) if isinstance(name, str) else []
    if near:
        fix = setting_to(f"Change to {show(near[0])}", where, near[0])
        return InvalidSchema.at_value(where, f"{message} Did you mean {show(near[0])}?", fix)
    return InvalidSchema.at_value(where, f"{message} Use {', '.join(sorted(ALL_TYPES))}, or a list of them.")
