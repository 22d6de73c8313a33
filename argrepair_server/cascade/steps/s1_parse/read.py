"""Reading the arguments, and for later steps the JSON text inside a value."""

from collections.abc import Callable

from msgspec.structs import replace

from ....policy.policy import Policy
from ....syntax.blob import Blob, read_arguments, read_container
from ....syntax.errors import ReadError
from ....syntax.names import fold
from ....syntax.reader import Options
from ....syntax.values import from_python, type_name
from ...core.effects import Change, Effects, Problem, Rewrite
from ...core.place import ROOT, Place
from ...core.result import Encoded
from ...core.rule import Rule
from ...core.run import Run
from ...core.site import Site
from ..s0_tool_name import names_tool
from ..s3_keys import aliases
from .bare_words import settle_bare
from .codes import READ_CODES, explain
from .rules import SYNTAX_RULES, EmptyArguments, FinalBrace, MixedEscapes, RepeatedKey
from .stop_reasons import is_complete, is_cut_off


def parse(run: Run) -> Effects:
    arguments, reason = run.call.arguments, run.call.finish_reason
    cut_off = reason is not None and is_cut_off(reason)
    try:
        blob = _read(arguments, run)
        if cut_off and (not isinstance(arguments, str) or run.leaked or blob.notes.keys() - {RepeatedKey.name}):
            raise _stopped_early()
        read = Rewrite(blob.value, ())
        if blob.notes:
            changes, run.long_string = _changes(blob, run.allows, run.policy, ROOT), blob.long_string
            read = Rewrite(settle_bare(blob, run.policy.root, run.policy), changes)
    except ReadError as error:
        if cut_off and error.code in ("unparseable", "ambiguous-parse"):
            error = _stopped_early()
        text = arguments.text if type(arguments) is Encoded else arguments if isinstance(arguments, str) else ""
        code = READ_CODES[error.code]
        yield Problem(code, ROOT, explain(error, "The arguments", text), code.advice)
    else:
        yield read


def read_inner(text: str, site: Site) -> Rewrite | None:
    """The array or object that `text` spells out, as a new value for `site`. Raises a ReadError."""
    policy = site.run.policy
    blob = read_container(text, policy.remember(_options))
    if blob is None:
        return None
    return Rewrite(settle_bare(blob, site.node, policy), _changes(blob, site.allows, policy, site.place))


def _stopped_early() -> ReadError:
    return ReadError("truncated", "the reply stopped early, so part of it may be missing")


def _read(arguments: object, run: Run) -> Blob:
    if type(arguments) is not str:
        if arguments is None:
            return Blob({}, {EmptyArguments.name: 0} if run.policy.posture and not run.leaked else {})
        if not isinstance(arguments, (str, Encoded)):
            value = from_python(arguments)
            if type(value) is not dict:
                raise ReadError("not-an-object", f"it is of type {type_name(value)}")
            return Blob(value, {})
        arguments = arguments.text if isinstance(arguments, Encoded) else str.__str__(arguments)
    options = run.policy.remember(_options)
    if run.allows(FinalBrace) and is_complete(run.call.finish_reason):
        options = replace(options, add_final_brace=True)
    return read_arguments(arguments, options)


def _options(policy: Policy) -> Options:
    tool = policy.tool

    def is_alias(name: str) -> bool:
        return fold(name) in policy.aliases or not tool.spellings.isdisjoint(aliases.group_of(fold(name)))

    return Options(
        lambda name: fold(name) in tool.spellings,
        is_alias,
        lambda name: names_tool(name, tool.name),
        keep_mixed_escapes=MixedEscapes.is_allowed(policy.posture, policy.disabled),
    )


def _changes(blob: Blob, allows: Callable[[type[Rule]], bool], policy: Policy, place: Place) -> list[Change]:
    """Raises a ReadError if the text needed a rule that may not run."""
    changes = []
    for name, offset in blob.notes.items():
        rule = SYNTAX_RULES[name]
        if allows(rule):
            changes.append(Change(rule, place, rule.did, rule.advice))
        elif rule is not RepeatedKey or policy.posture:  # strict JSON may repeat a key, so posture off takes it
            raise ReadError("unparseable", "it is not strict JSON for an object", offset)
    return changes
