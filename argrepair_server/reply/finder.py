"""The calls that end a text, or none if what it holds is an example, a rehearsal or a lookalike."""

from typing import NamedTuple

from ..cascade.core.toolbox import Toolbox
from ..syntax.errors import ReadError
from ..syntax.markup import END_TOKEN
from ..syntax.patterns import regex
from .cursor import Cursor, NotACall, Written, after_space
from .dialects import CLOSERS, DIALECTS, OPENERS
from .events import MAX_CALLS
from .offer import Offer
from .prose import THOUGHT_ENDS, one_of
from .scanner import BEFORE_CONTENT, OPENER, Scanner, Start, head_at

_CLOSER = regex(CLOSERS)
_THOUGHT_END = regex(one_of(THOUGHT_ENDS))
_END_OF_TURN = (
    r"<\|(?:im_end|eot_id|eom_id|eot|eom|end|endoftext|end_of_text|return|user|END_OF_TURN_TOKEN)\|>|</s>"
    f"|{END_TOKEN}"
)
_RESULT = (
    r"Observation\b:?|<\|?(?:tool_response|tool_results?|function_results?|result|observation|START_TOOL_RESULT)\|?>"
    r"|<start_function_response>|\[TOOL_RESULTS\]|<｜tool▁outputs?▁begin｜>|<\|start\|>functions\.|Final Answer:"
)
# A server that stops the model at the start of a result may leave that marker in.
_NOTHING_MORE = regex(rf"(?:\s*+(?:{_END_OF_TURN}))*+(?:\s*+(?:{_RESULT}))?\s*+\Z")
_INVENTED = regex(rf"(?:\s*+(?:{_END_OF_TURN}))*+[^\n]{{0,32}}?\s*+(?:{_RESULT})")
_END_OF_THOUGHT = regex(rf"\s*+(?:{_THOUGHT_END.pattern})(?:\s*+(?:{_END_OF_TURN}))*+\s*+\Z")
_LATE_CLOSER = regex(rf"{CLOSERS}|(?:parameter|invoke|arg_value)>|<\|close\|>")
_ENDS_LIKE_A_CALL = regex(rf"(?:{_LATE_CLOSER.pattern}|[}}\])>]|```|~~~)\s*+\Z")
_ANY_START = regex(one_of(tuple(start for dialect in DIALECTS for start in dialect.starts if start[0] in "<[]")))
_CUT_MARKER = regex(r"""\s*+(?:[<\[\]][^\s]{0,200}+(?: [\w="'.\-]{0,160}+>?){0,2}+\s*+){1,3}+\Z""")
_CUT_HEAD = regex(
    rf"(?=[<\[\]])(?:{OPENERS}|\[TOOL_CALLS\]|<\|tool_call_begin\|>|<\|tool_call>|<function=|<\|START_ACTION\|>)"
    r"""\s*+[^\s]{0,200}+(?: [\w="'.\-]{0,160}+>?){0,2}+\s*+\Z"""
)
_PLACEHOLDER = regex(r"(?i)(?:(?:example|your|my|the|some)_?)?(?:tool|func|function)(?:[_\-]?name)?[_\-]?\d?|name|\.++")
_EXAMPLE = regex(
    r"(?i)(?:\bfor (?:example|instance)|\be\.g\.|\ban example\b[^.]*|^example\b[^.]*"
    r"|\b(?:format|syntax|pattern) is\b[^.]*"
    r"|\b(?:looks?|written|goes) (?:something )?(?:like|as follows)(?: this| so| the following)?"
    r"|\b(?:would|could|might) (?:be|look|send|call|use|write|run|emit)\b[^.]*"
    r"|\b(?:never|do not|don't) (?:run|call|send)(?: this)?)[:,]\Z"
)


class Found(NamedTuple):
    start: int
    """Where the prose ends."""
    calls: list[Written]
    is_in_reasoning: bool
    texts: list[str]
    """Each call as it was written."""


class _Run(NamedTuple):
    """Calls with nothing but wrappers between them."""

    calls: list[Written]
    end: int
    is_marked: bool
    is_lookalike: bool = False


def compile_patterns() -> None:
    """Otherwise the first reply waits for it."""
    Scanner(Offer(Toolbox())).next("", 0)


def find_calls(content: str, offer: Offer, *, is_complete: bool, is_reasoning: bool = False) -> Found | None:
    before = "\n" if is_reasoning else BEFORE_CONTENT
    text, scanner = before + content, Scanner(offer, is_reasoning=is_reasoning)
    at, passed_over = 0, None

    def found(start: int, calls: list[Written], in_thought: bool = False) -> Found:
        texts = [text[call.start : call.end] for call in calls]
        return Found(max(start - len(before), 0), calls, in_thought or scanner.prose.is_reasoning, texts)

    for _ in range(MAX_CALLS):
        start = scanner.next(text, at)
        if start is None:
            break
        run = _read_run(text, start, offer)
        error = run.calls[-1].error if run.calls else None
        lead_in = text[max(start.at - 300, len(before)) : start.at].strip().rpartition("\n")[2]
        is_call = not run.is_lookalike and not _EXAMPLE.search(lead_in) and not _is_placeholder(run, offer)
        if error:
            # What follows may be the inside of a value, so no later call counts, unless this was only a thought.
            thought_end = _THOUGHT_END.search(text, start.at)
            if thought_end and (scanner.prose.is_reasoning or not Scanner(offer).next(text, thought_end.start())):
                scanner.skip_to(at := thought_end.start())
                continue
            is_attempt = error.code in ("truncated", "too-large") or _ENDS_LIKE_A_CALL.search(text[-200:])
            if not (is_call and is_attempt):
                return None
            # Without a marker, nothing but its wholeness showed that it was a call.
            if not run.is_marked or error.code == "too-large":
                return found(start.at, run.calls[-1:])
        if is_call and (error or _NOTHING_MORE.match(text, run.end) or _END_OF_THOUGHT.match(text, run.end)):
            if passed_over and passed_over[0] == scanner.prose.thoughts and not scanner.prose.is_reasoning:
                reason = "text stands between the calls, so the earlier ones may be examples: send them all at the end"
                return found(passed_over[1], _refused([*passed_over[2], *run.calls][:MAX_CALLS], reason))
            in_thought = not error and not _NOTHING_MORE.match(text, run.end)
            return found(start.at, run.calls, in_thought)
        if is_call and not scanner.prose.is_reasoning and not _THOUGHT_END.search(text, run.end):
            if doubt := _doubt_after(text, run, has_lead_in=bool(lead_in) and not _THOUGHT_END.fullmatch(lead_in)):
                return found(start.at, _refused(run.calls, doubt))
            if run.is_marked and _CUT_MARKER.match(text, run.end):
                return found(start.at, [*run.calls, _cut(run.calls[-1].dialect, run.end)])
        if is_call and run.is_marked and (passed_over is None or passed_over[0] != scanner.prose.thoughts):
            passed_over = (scanner.prose.thoughts, start.at, run.calls)
        if run.is_lookalike:
            at = start.at + 1
        else:
            scanner.skip_to(at := run.end)
    else:
        return None
    cut = None if is_complete else _CUT_HEAD.search(text, max(at, len(text) - 512))
    if cut and not scanner.is_quoted(text, cut.start()) and not scanner.prose.is_reasoning:
        return found(cut.start(), [_cut("unknown", cut.start())])
    return None


def _read_run(text: str, start: Start, offer: Offer) -> _Run:
    cursor, dialects, is_marked = Cursor(text, start.at, offer), start.dialects, None
    while True:
        at = after_space(text, cursor.at)
        if first := head_at(text, at, dialects, offer):
            dialect, head = first
            _close_last(cursor)
            is_marked = (dialect.is_marked or at > start.at) if is_marked is None else is_marked
            cursor.start, cursor.at, cursor.dialect = at, head.end(), dialect.name
            cursor.name = head.groupdict().get("name") or ""
            try:
                dialect.read(cursor, head)
            except NotACall:
                return _Run([], start.at, is_marked, is_lookalike=True)
            except ReadError as failure:
                unread = Written(cursor.name, None, dialect.name, cursor.start, len(text))
                unread.error = ReadError(failure.code, failure.reason)
                cursor.calls.append(unread)
                break
            dialects = DIALECTS if is_marked else start.dialects
        elif cursor.take(_CLOSER) or cursor.take(OPENER):
            _close_last(cursor)
        else:
            break
    names_a_tool = any(offer.tool(call.name) for call in cursor.calls)
    error = cursor.calls[-1].error
    # A marker round something unreadable that names no tool is a pattern, such as {"name": <tool>}.
    is_lookalike = not names_a_tool and (not is_marked or (error is not None and error.code == "unparseable"))
    return _Run(cursor.calls, cursor.at, bool(is_marked), is_lookalike)


def _close_last(cursor: Cursor) -> None:
    if cursor.calls:
        cursor.calls[-1].is_closed = not cursor.calls[-1].has_open_value


def _is_placeholder(run: _Run, offer: Offer) -> bool:
    return all(_PLACEHOLDER.fullmatch(call.name) and not offer.tool(call.name) for call in run.calls)


def _doubt_after(text: str, run: _Run, *, has_lead_in: bool) -> str | None:
    """Why a call that more text follows is refused. None if that text makes it an example."""
    if _INVENTED.match(text, run.end):
        return "a result follows the call, though no tool has run: send the call alone, and wait for its result"
    if not run.is_marked or (_CUT_MARKER.match(text, run.end) and not _LATE_CLOSER.search(text, run.end)):
        return None
    closer, opener = _LATE_CLOSER.search(text, run.end), _ANY_START.search(text, run.end)
    if closer and (opener is None or closer.start() < opener.start()) and _ENDS_LIKE_A_CALL.search(text[-200:]):
        return "a closing tag follows the end of the call, so it is not clear where the call ends"
    return None if has_lead_in else "text follows the call: end the reply with the call, and wait for its result"


def _refused(calls: list[Written], reason: str) -> list[Written]:
    for call in calls:
        call.error = call.error or ReadError("ambiguous-parse", reason)
    return calls


def _cut(dialect: str, at: int) -> Written:
    return Written("", None, dialect, at, at, error=ReadError("truncated", "it ends at the start of a call"))
