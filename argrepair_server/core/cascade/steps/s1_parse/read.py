"""Reading the arguments, and for later steps the JSON text inside a value."""

from collections.abc import Callable

from msgspec.structs import replace

from ....policy import aliases
from ....policy.policy import Policy
from ....policy.posture import Posture
from ....schema.node import Node
from ....syntax.blob import Blob, read_arguments, read_container
from ....syntax.errors import ReadError, apostrophe_in_command
from ....syntax.names import fold
from ....syntax.reader import Options
from ....syntax.stop_reasons import NO_REASON, classify
from ....syntax.strict import NotStrict, read_strict
from ....syntax.values import Json, from_python
from ....syntax.vocabulary import holds_a_command
from ...base.effects import Change, Effects, Rewrite
from ...base.place import ROOT, Place, spell
from ...base.result import Call, Encoded
from ...base.rule import Rule
from ...base.run import Run
from ...base.site import Site
from ..s0_tool_name import names_tool
from ..s3_keys.renames import properties_for
from .bare_words import settle_bare
from .codes import problem_for
from .non_objects import make_object
from .remarks import check_remarks
from .rules import SYNTAX_RULES, EmptyArguments, FinalBrace, MixedEscapes, ParameterMarkup, RepeatedKey


def parse(run: Run) -> Effects:
    arguments, reason = run.call.arguments, run.call.finish_reason
    stop = classify(reason) if reason else None
    try:
        # A server closes what it cuts at a limit, so there even a whole text proves nothing.
        if stop in ("void", "limit"):
            raise _stopped_early(reason)
        if run.call.unreadable:
            raise run.call.unreadable
        blob = _read(arguments, run)
        if stop == "unfinished" and not _shows_its_end(arguments, blob, run):
            raise _stopped_early(reason)
        if type(blob.value) is not dict:
            make_object(blob, run.policy)
        read = _settled(blob, run.allows, run.policy, run.policy.root, ROOT) if blob.notes else Rewrite(blob.value, ())
        run.long_string = blob.long_string
    except ReadError as error:
        if stop == "unfinished" and error.code in ("unparseable", "ambiguous-parse"):
            error = _stopped_early(reason)
        text = arguments.text if type(arguments) is Encoded else arguments if isinstance(arguments, str) else ""
        yield problem_for(error, text)
    else:
        yield read


def as_written(call: Call) -> Json:
    """The arguments that a tool would get without us. Raises NotStrict unless the call is structured, whole JSON."""
    stop = classify(call.finish_reason) if call.finish_reason else "complete"
    sent = call.arguments
    if call.dialect or call.unreadable or not (stop == "complete" or (stop == "unfinished" and isinstance(sent, str))):
        raise NotStrict
    try:
        if isinstance(sent, (str, Encoded)):
            return read_strict(sent.text if isinstance(sent, Encoded) else sent)
        return {} if sent is None else from_python(sent)
    except ReadError:
        raise NotStrict from None


def read_inner(text: str, site: Site) -> Rewrite | None:
    """The array or object that `text` spells out, as a new value for `site`. Raises a ReadError."""
    policy = site.run.policy
    options = policy.remember(_options)
    if "\\'" in text and site.parent and options.is_command(site.place.general_label):
        raise apostrophe_in_command(text.index("\\'"))
    blob = read_container(text, options)
    return None if blob is None else _settled(blob, site.allows, policy, site.node, site.place)


def _stopped_early(reason: str | None) -> ReadError:
    how = "without a reason" if reason == NO_REASON else f"with the reason {spell(reason or '')}"
    return ReadError("truncated", f"the reply stopped {how}, so part of it may be missing")


def _shows_its_end(arguments: object, blob: Blob, run: Run) -> bool:
    """Whether the text itself proves that the call is whole. An object does not, since SDKs close partial JSON."""
    harmless = {RepeatedKey.name, ParameterMarkup.name} if blob.is_closed_markup else {RepeatedKey.name}
    return isinstance(arguments, str) and not run.leaked and blob.notes.keys() <= harmless


def _read(arguments: object, run: Run) -> Blob:
    if type(arguments) is not str:
        if arguments is None:
            return Blob({}, {EmptyArguments.name: 0} if run.policy.posture and not run.leaked else {})
        if not isinstance(arguments, (str, Encoded)):
            return Blob(from_python(arguments))
        arguments = arguments.text if isinstance(arguments, Encoded) else str.__str__(arguments)
    options, reason = run.policy.remember(_options), run.call.finish_reason
    if run.allows(FinalBrace) and reason and classify(reason) == "complete":
        options = replace(options, add_final_brace=True)
    return read_arguments(arguments, options)


def _options(policy: Policy) -> Options:
    tool, root = policy.tool, policy.root

    def is_alias(name: str) -> bool:
        return fold(name) in policy.aliases or not tool.spellings.isdisjoint(aliases.group_of(fold(name)))

    def is_command(key: str) -> bool:
        names = properties_for(key, root, policy) or [key]
        about = (
            f"{root.child(name).keyword('description', '')} {root.child(name).keyword('format', '')}" for name in names
        )
        return holds_a_command(" ".join(names), tool.name, " ".join(about))

    return Options(
        lambda name: fold(name) in tool.spellings,
        is_alias,
        lambda name: names_tool(name, tool.name),
        is_command,
        only_property=next(iter(root.properties)) if len(root.properties) == 1 and not root.branches else None,
        keep_mixed_escapes=MixedEscapes.is_allowed(policy.posture, policy.disabled),
        trusts_json5=policy.posture <= Posture.MINIMAL,
    )


def _settled(blob: Blob, allows: Callable[[type[Rule]], bool], policy: Policy, node: Node, place: Place) -> Rewrite:
    """Raises a ReadError if the text needed a rule that may not run, or has words that the schema gives a meaning."""
    changes = []
    for name, offset in blob.notes.items():
        rule = SYNTAX_RULES[name]
        if allows(rule):
            changes.append(Change(rule, place, rule.did, rule.advice))
        elif rule is not RepeatedKey or policy.posture:  # strict JSON may repeat a key, so posture off takes it
            code, reason = rule.refusal
            raise ReadError(code, reason, None if code == "not-an-object" else offset)
    check_remarks(blob, node, policy)
    return Rewrite(settle_bare(blob, node, policy), changes)
