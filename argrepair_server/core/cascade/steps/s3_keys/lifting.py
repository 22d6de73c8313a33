"""A property that the model wrote inside an array: in each of its items, or at the end of its text."""

from ....schema.node import Node
from ....syntax.errors import ReadError
from ....syntax.patterns import regex
from ....syntax.stop_reasons import classify
from ....syntax.strict import NotStrict, read_strict
from ....syntax.values import Json, same
from ...base.effects import Change, Effects, Rewrite, Trace
from ...base.rule import AT_ROOT, INVALID, Rule
from ...base.site import Site
from ..s1_parse.codes import AmbiguousParse
from ..s1_parse.read import read_inner
from ..s5_values.containers import JsonFromText
from .renames import properties_for

_NEXT_PARAMETER = regex(
    r"""(?:,\s*+"|<parameter=)(?P<name>[\w\-]{1,64}+)"""
    r"""(?:"?>\s*+(?P<raw>[^"<>\r\n]++)\s*+|":\s*+(?P<quoted>"(?:[^"\\]++|\\.)*+")\s*+\}?\s*+)\Z"""
)
_LONGEST_TAIL = 4096


class LiftedKey(Rule, name="lifted-key"):
    """A required top-level property that is written inside the items of an array is moved up.

    Every item must have it, with one value. If the top level has the property, the items' copies are dropped when they
    have the same value. An optional one is never moved up, since it may be meant for the item alone.

    Name: apply_edits
    Before: {"edits": [{"oldText": "a", "newText": "b", "encoding": "ascii"}]}
    After: {"edits": [{"oldText": "a", "newText": "b"}], "encoding": "ascii"}
    """

    when = AT_ROOT
    claims_keys = False

    @classmethod
    def rewrite(cls, site: Site) -> Effects:
        for array in site.node.arrays:
            if type(site.value.get(array)) in (list, str) and (found := _lift(site, array)):
                yield found


class RunOnArray(Rule, name="run-on-array"):
    r"""An array sent as text, which runs into a parameter that the call lacks, is cut there and closed.

    The array must be strict JSON but for its last closers, the parameter's value must be one line, and `finishReason`
    must say that the reply is complete.

    Name: apply_edits
    Finish reason: tool_calls
    Before: {"edits": "[{\"oldText\": \"a\", \"newText\": \"b\", \"encoding>\nascii"}
    After: {"edits": [{"oldText": "a", "newText": "b"}], "encoding": "ascii"}
    """

    when = INVALID
    claims_keys = False

    @classmethod
    def rewrite(cls, site: Site) -> Effects:
        for array in site.node.arrays if type(site.value) is dict else ():
            if type(sent := site.value.get(array)) is not str or array in site.covered or not _starts_an_array(sent):
                continue
            tail = _NEXT_PARAMETER.search(sent, max(len(sent) - _LONGEST_TAIL, 0))
            if tail is None or (name := tail["name"]) not in site.node.properties:
                continue
            if tail["quoted"] and not sent[: tail.start()].rstrip().endswith("]"):
                continue  # a member of the last item, in an array that is cut off
            items, reason = _closed(sent[: tail.start()]), site.run.call.finish_reason
            value = tail["raw"].rstrip() if tail["raw"] else _closed(tail["quoted"])
            place, hint = site.at(array), f"Send {array} as a JSON array, and {name} as a parameter of its own."
            is_sure = type(items) is list and value and name not in site.value and name not in site.covered
            if is_sure and reason and classify(reason) == "complete":
                change = Change(cls, site.at(name), f"Took {name} from the end of the text of {place.label}.", hint)
                yield Rewrite({**site.value, array: items, name: value}, [change])
            else:
                message = f"The text of {place.label} runs into the next parameter, {name}."
                yield site.problem(AmbiguousParse, place, message, hint, covers=(array, name))


def _starts_an_array(text: str) -> bool:
    return text.lstrip().startswith("[")


def _closed(text: str) -> Json:
    """The strict value that lacks at most the ends of its last item and of its array. None if there is none."""
    for closers in ("", "]", "}]"):
        try:
            return read_strict(text + closers)
        except (NotStrict, ReadError):
            continue
    return None


def _lift(site: Site, array: str) -> Rewrite | None:
    read = _items(site, array)
    if read is None or not all(type(item) is dict for item in read.value):
        return None
    items, policy = read.value, site.run.policy
    nodes = [item for option in site.node.child(array).alternatives for item in option.items.alternatives]
    for key in {key: None for item in items for key in item}:
        names = properties_for(key, site.node, policy)
        if len(names) != 1 or names[0] in (array, *site.covered) or not _is_foreign(site, key, nodes):
            continue
        name, values = names[0], [item[key] for item in items if key in item]
        is_lacking = name not in site.value and name in site.node.required and len(values) == len(items)
        if (is_lacking or name in site.value) and all(same(site.value.get(name, values[0]), each) for each in values):
            rest = [{other: held for other, held in item.items() if other != key} for item in items]
            hint = f"Send {name} once, at the top level, and not inside {array}."
            change = Change(LiftedKey, site.at(name), f"Took {name} out of the items of {array}.", hint)
            return Rewrite({**site.value, array: rest, name: values[0]}, [*read.changes, change])
    return None


def _items(site: Site, array: str) -> Rewrite | None:
    """The array, sent as one or as text."""
    sent, place = site.value[array], site.at(array)
    if type(sent) is list:
        return Rewrite(sent, ())
    if not (site.allows(JsonFromText) and _starts_an_array(sent)):
        return None
    try:
        read = read_inner(sent, Site(site.walk, sent, site.node.child(array), place, site, Trace(), valid=False))
    except ReadError:
        return None
    change = Change(JsonFromText, place, f"Read the text of {array} as an array.", f"Send {array} as a JSON array.")
    return Rewrite(read.value, [change, *read.changes]) if read and type(read.value) is list else None


def _is_foreign(site: Site, key: str, nodes: list[Node]) -> bool:
    """Whether no form of the item has a use for the key."""
    objects = [node for node in nodes if "object" in node.types]
    return bool(objects) and all(
        node.unknown_keys({key: None}) and not properties_for(key, node, site.run.policy) for node in objects
    )
