"""Step 1: from what was sent to one object."""

from collections.abc import Iterable

from msgspec.structs import replace

from ..policy.policy import Policy
from ..schema.node import ALL_TYPES, Node
from ..schema.tool import Tool
from ..syntax.blob import Blob, read_arguments, read_container
from ..syntax.faults import Fault
from ..syntax.names import fold
from ..syntax.patterns import regex
from ..syntax.reader import Bare, Options
from ..syntax.values import Json, from_python, type_name
from . import aliases
from .finish import is_complete, is_cut_off
from .parse_rules import FAULT_CODES, SYNTAX_RULES, FinalBrace, MixedEscapes, RepeatedKey
from .place import ROOT, Place
from .result import Encoded
from .site import Change, Refused, Run
from .tool_name import names_tool

_ARITHMETIC = regex(r"[\d.*/\-]+")
_ADVICE = {
    "truncated": "Send the whole call again. If it is long, split the work into smaller calls.",
    "ambiguous-parse": r"Send one strict JSON object and nothing else. In strings, write \" for each quote and \\ "
    "for each backslash.",
    "not-an-object": "Send one JSON object, with the parameters as its keys.",
    "too-large": "Send a smaller call.",
    "unparseable": "Send one strict JSON object, with every value written out in full and strings in double quotes.",
}


def parse(run: Run) -> None:
    arguments, reason = run.call.arguments, run.call.finish_reason
    cut_off = reason is not None and is_cut_off(reason)
    try:
        blob = _read(arguments, run)
        if cut_off and (not isinstance(arguments, str) or run.leaked or blob.notes.keys() - {RepeatedKey.name}):
            raise _stopped_early()
        run.value = blob.value
        if blob.notes:
            run.found.changes += changes_for(blob, run, ROOT)
            run.value, run.long_string = settle_bare(blob, run.policy.root, run), blob.long_string
    except Fault as fault:
        if cut_off and fault.code in ("unparseable", "ambiguous-parse"):
            fault = _stopped_early()
        text = arguments.text if type(arguments) is Encoded else arguments if isinstance(arguments, str) else ""
        raise Refused(FAULT_CODES[fault.code], explain(fault, "The arguments", text), _ADVICE[fault.code]) from None


def _stopped_early() -> Fault:
    return Fault("truncated", "the reply stopped early, so part of it may be missing")


def _read(arguments: object, run: Run) -> Blob:
    if type(arguments) is not str:
        if arguments is None:
            return Blob({}, {"empty-arguments": 0} if run.policy.posture and not run.leaked else {})
        if not isinstance(arguments, (str, Encoded)):
            value = from_python(arguments)
            if type(value) is not dict:
                raise Fault("not-an-object", f"it is of type {type_name(value)}")
            return Blob(value, {})
        arguments = arguments.text if isinstance(arguments, Encoded) else str.__str__(arguments)
    options = _options(run)
    if FinalBrace.is_allowed(run.policy) and is_complete(run.call.finish_reason):
        options = replace(options, add_final_brace=True)
    return read_arguments(arguments, options)


def _options(run: Run) -> Options:
    memory = run.policy.memory
    options: Options = memory.get(Options) or memory.setdefault(Options, _new_options(run.tool.tool, run.policy))
    return options


def _new_options(tool: Tool, policy: Policy) -> Options:
    def is_alias(name: str) -> bool:
        return fold(name) in policy.aliases or not tool.spellings.isdisjoint(aliases.group_of(fold(name)))

    return Options(
        lambda name: fold(name) in tool.spellings,
        is_alias,
        lambda name: names_tool(name, tool.name),
        keep_mixed_escapes=MixedEscapes.is_allowed(policy),
    )


def changes_for(blob: Blob, run: Run, place: Place) -> list[Change]:
    """Raises a Fault if the text needed a rule that may not run."""
    changes = []
    for name, offset in blob.notes.items():
        rule = SYNTAX_RULES[name]
        if run.allows(rule):
            changes.append(Change(rule, place, rule.did, rule.advice))
        elif rule is not RepeatedKey or run.policy.posture:  # strict JSON may repeat a key
            raise Fault("unparseable", "it is not strict JSON for an object", offset)
    return changes


def read_inner(text: str, node: Node, run: Run, place: Place) -> tuple[Json, list[Change]] | None:
    """The array or object that a string value spells out, for later steps. Raises a Fault."""
    blob = read_container(text, _options(run))
    return None if blob is None else (settle_bare(blob, node, run), changes_for(blob, run, place))


def explain(fault: Fault, subject: str, text: str) -> str:
    verb = "were" if subject == "The arguments" else "was"
    if fault.code == "truncated":
        return f"{subject} {verb} cut off: {_of_text(fault.reason)}."
    near = ""
    if fault.offset is not None and text:
        excerpt = text[max(fault.offset - 30, 0) : fault.offset + 30]
        near = f", near «{' '.join(excerpt.split())}»"
    return f"{subject} cannot be read: {_of_text(fault.reason)}{near}."


def _of_text(reason: str) -> str:
    subject, _, rest = reason.partition(" ")
    return f"the text {rest}" if subject == "it" else f"the text's {rest}" if subject == "its" else reason


def settle_bare(blob: Blob, node: Node, run: Run) -> Json:
    """The blob's value with each bare word made a string. Raises a Fault for one that may be something else."""
    return _settle(blob.value, node.alternatives, run) if "bare-value" in blob.notes else blob.value


def _settle(value: Json, nodes: Iterable[Node], run: Run) -> Json:
    nodes = list(dict.fromkeys(nodes))
    if isinstance(value, dict):
        return {key: _settle(item, _children(key, nodes, run), run) for key, item in value.items()}
    if isinstance(value, list):
        return [
            _settle(item, (option for node in nodes for option in node.item(index).alternatives), run)
            for index, item in enumerate(value)
        ]
    if not isinstance(value, Bare):
        return value
    word = str.__str__(value)
    is_member = any(word in (node.members or ()) for node in nodes)
    wants_string = any("string" in node.types and node.types != ALL_TYPES for node in nodes)
    may_be_sum = _ARITHMETIC.fullmatch(word) and any("integer" in node.types for node in nodes)
    if is_member or (wants_string and "/" in word and not may_be_sum):
        return word
    raise Fault("unparseable", f"{word[:60]} is not a JSON value, and may be a placeholder or an expression")


def _children(key: str, nodes: list[Node], run: Run) -> list[Node]:
    return [
        option
        for node in nodes
        if "object" in node.types
        for name in aliases.properties_for(key, node, run.policy) or [key]
        for option in node.child(name).alternatives
    ]
