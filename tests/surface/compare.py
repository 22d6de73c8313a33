"""Finds what would break a program written against the released surface. An addition breaks nothing."""

import inspect
import re


def missing(released, present):
    return [name for name in released if name not in present]


def field_paths(value):
    """The path of every field in a JSON value, such as `problems.code`."""
    if isinstance(value, list):
        return {path for item in value for path in field_paths(item)}
    if isinstance(value, dict):
        return {*value, *(f"{key}.{path}" for key, item in value.items() for path in field_paths(item))}
    return set()


def python_breaks(released, thing, instances):
    """`thing` is a module or a class. `instances` has an object of each class whose attributes only show on one."""
    for key, entry in released.items():
        if key == "new":
            yield from signature_breaks(entry, thing)
        elif key == "bases":
            yield from (f"is no {name}" for name in missing(entry, [base.__name__ for base in thing.__mro__]))
        elif key == "attributes":
            declared = inspect.get_annotations(thing)
            lost = [name for name in missing(entry, declared) if not hasattr(instances.get(thing, thing), name)]
            yield from (f"{name} is gone" for name in lost)
        elif not hasattr(thing, key) or key not in getattr(thing, "__all__", [key]):
            yield f"{key} is gone"
        elif isinstance(entry, str):
            yield from (f"{key}: {found}" for found in signature_breaks(entry, getattr(thing, key)))
        else:
            yield from (f"{key}: {found}" for found in python_breaks(entry, getattr(thing, key), instances))


def signature_breaks(released, function):
    if released.startswith("async ") != inspect.iscoroutinefunction(function):
        yield "changed between async and plain"
    before = inspect.signature(eval(f"lambda {released.removeprefix('async ')[1:-1]}: None")).parameters
    now = inspect.signature(function).parameters
    for place, (name, old) in enumerate(before.items()):
        new = now.get(name)
        if new is None:
            yield f"{name} is gone"
        elif new.kind not in (old.kind, new.POSITIONAL_OR_KEYWORD):
            yield f"{name} is now {new.kind.description}"
        elif old.kind is not old.KEYWORD_ONLY and list(now).index(name) != place:
            yield f"{name} has moved"
        elif old.default is not old.empty and new.default != old.default:
            yield f"{name} no longer defaults to {old.default!r}"
    for new in (now[name] for name in missing(now, before)):
        if new.default is new.empty and new.kind not in (new.VAR_POSITIONAL, new.VAR_KEYWORD):
            yield f"{new.name} is new and required"


def usage_breaks(released, usage):
    """Both are argparse's usage lines, without the command's name."""
    (old_flags, old_operands), (flags, operands) = _read_usage(released), _read_usage(usage)
    for flag, old in old_flags.items():
        new = flags.get(flag)
        if new is None:
            yield f"{flag} is gone"
        elif bool(new) != bool(old):
            yield f"{flag} changed whether it takes a value"
        elif _choices(new):
            yield from (f"{flag} no longer takes {value}" for value in missing(_choices(old) or [old], _choices(new)))
    # An operand's name is only a label. A required flag has no brackets, so it shows here as well.
    old_shapes, shapes = ([re.sub(r"\w+", "X", item) for item in items] for items in (old_operands, operands))
    kept = len(shapes) >= len(old_shapes) and all(
        new in (old, f"[{old}]") for old, new in zip(old_shapes, shapes, strict=False)
    )
    if not kept or not all(new.startswith("[") for new in shapes[len(old_shapes) :]):
        yield f"the operands are now {' '.join(operands)}"


def _read_usage(usage):
    """Each optional flag with the label of its value, and the operands."""
    flag = re.compile(r"\[(-[\w-]+) ?((?:[^][]|\[[^]]*\])*)\]")
    return dict(flag.findall(usage)), re.findall(r"\[[^]]*\]|\S+", flag.sub("", usage))


def _choices(label):
    return label[1:-1].split(",") if label.startswith("{") else []
