"""The calls that end a text, or none if what it holds is an example, a rehearsal or a lookalike."""

from typing import NamedTuple

from ..cascade.core.toolbox import Toolbox
from ..schema.cached import cached
from ..syntax import languages, long_text
from ..syntax.errors import ReadError
from ..syntax.markup import END_TOKEN
from ..syntax.patterns import regex
from .cursor import Raw, Written
from .dialects import CLOSERS, DIALECTS, OPENERS
from .events import MAX_CALLS
from .offer import Offer
from .prose import THOUGHT_ENDS, THOUGHT_STARTS, one_of
from .runs import Run, read_run
from .scanner import BEFORE_CONTENT, Scanner

_THOUGHT_END = regex(one_of(THOUGHT_ENDS))
_END_OF_TURN = (
    r"<\|(?:im_end|eot_id|eom_id|eot|eom|end|endoftext|end_of_text|return|user|END_OF_TURN_TOKEN)\|>|</s>"
    f"|{END_TOKEN}"
)
_RESULT = (
    r"Observation\b:?|<\|?(?:tool_response|tool_results?|function_results?|result|output|response|observation|START_TOOL_RESULT)\|?>"
    r"|<start_function_response>|\[TOOL_RESULTS\]|<｜tool▁outputs?▁begin｜>|<\|start\|>functions\.|Final Answer:"
)
# A server that stops the model at the start of a result may leave that marker in.
_NOTHING_MORE = regex(rf"(?:\s*+(?:{_END_OF_TURN}))*+(?:\s*+(?:{_RESULT}))?\s*+\Z")
_INVENTED = regex(rf"(?:\s*+(?:{_END_OF_TURN}))*+[^\n]{{0,32}}?\s*+(?:{_RESULT})")
_END_OF_THOUGHT = regex(rf"\s*+(?:{_THOUGHT_END.pattern})(?:\s*+(?:{_END_OF_TURN}))*+\s*+\Z")
_LATE_CLOSER = regex(rf"{CLOSERS}|(?:parameter|invoke|arg_value)>|<\|close\|>")
_ENDS_LIKE_A_CALL = regex(rf"(?:{_LATE_CLOSER.pattern}|[}}\])>]|```|~~~)\s*+\Z")
_MARKERS = tuple(start for dialect in DIALECTS for start in dialect.starts if start[0] in "<[]")
_ANY_START = regex(one_of(_MARKERS))
_CUT_MARKER = regex(r"""\s*+((?:[<\[\]][^\s]{0,200}+(?: [\w="'.\-]{0,160}+>?){0,2}+\s*+){1,3}+)\Z""")
_THOUGHT = regex(f"({one_of(THOUGHT_STARTS)}|<\\|end\\|>)|{_THOUGHT_END.pattern}")
_ELLIPSIS = regex(r"[{(]\s*+(?:\.\.\.|…)\s*+[})]|>\s*+(?:\.\.\.|…)\s*+<|\) for \w+ in ")
_CUT_HEAD = regex(
    rf"(?=[<\[\]])(?:{OPENERS}|\[TOOL_CALLS\]|<\|tool_call_begin\|>|<\|tool_call>|<function=|<\|START_ACTION\|>)"
    r"""\s*+[^\s]{0,200}+(?: [\w="'.\-]{0,160}+>?){0,2}+\s*+\Z"""
)
_PLACEHOLDER = regex(
    r"(?i)(?:(?:example|your|my|the|some|no)_?)?(?:tool|func|function)(?:[_\-]?name)?[_\-]?\d?|name|\.++"
)
_EXAMPLE = regex(
    r"(?i)(?:\bfor (?:example|instance)|\be\.g\.|\ban example\b[^.]*|^example\b[^.]*"
    r"|\b(?:format|syntax|pattern) is\b[^.]*"
    r"|\b(?:looks?|written|goes) (?:something )?(?:like|as follows)(?: this| so| the following)?"
    r"|\b(?:would|could|might) (?:be|look|send|call|use|write|run|emit)\b[^.]*"
    r"|\b(?:never|do not|don't) (?:run|call|send))[:,]\Z"
    # These need an object, since "Let me see why it won't run:" leads to a call that is meant.
    r"|\b(?:never|not|\w+n['’]t|cannot|not going to|refuse to) (?:run|call|send|execute)"
    r" (?:this|these|the following|(?:some|any)thing like(?: this)?)(?: calls?| commands?)?[:,]?\Z"
    f"|{languages.NOT_A_CALL}"
)


class Found(NamedTuple):
    start: int
    """Where the prose ends."""
    calls: list[Written]
    is_in_reasoning: bool
    texts: list[str]
    """Each call as it was written."""


def compile_patterns() -> None:
    """Otherwise the first reply waits for it."""
    Scanner(Offer(Toolbox())).next("", 0)


def find_calls(content: str, offer: Offer, *, is_complete: bool, is_reasoning: bool = False) -> Found | None:
    return _Finder(content, offer, is_reasoning).find(is_complete)


class _Finder:
    def __init__(self, content: str, offer: Offer, is_reasoning: bool) -> None:
        before = "\n" if is_reasoning else BEFORE_CONTENT
        self._text, self._hidden, self._offer = before + content, len(before), offer
        self._scanner = Scanner(offer, is_reasoning=is_reasoning)
        self._prose = self._scanner.prose
        self._passed_over: Run | None = None
        """The first call outside the reasoning that prose followed."""

    def find(self, is_complete: bool) -> Found | None:
        at = 0
        for _ in range(MAX_CALLS):
            start = self._scanner.next(self._text, at)
            if start is None:
                return None if is_complete else self._cut_head(at)
            run = read_run(self._text, start, self._offer)
            if run.error:
                # What follows may be the inside of a value, so no later call counts, unless this was only a thought.
                if (thought_end := self._end_of_thought(run)) is None:
                    return self._unreadable(run)
                self._scanner.skip_to(at := thought_end)
            elif run.is_lookalike:
                at = run.start + 1
            elif self._is_meant(run) and (found := self._whole(run)):
                return found
            else:
                self._scanner.skip_to(at := run.end)
        return None

    def _found(self, start: int, calls: list[Written], *, ends_a_thought: bool = False) -> Found:
        texts = [self._text[call.start : call.end] for call in calls]
        return Found(max(start - self._hidden, 0), calls, ends_a_thought or self._prose.is_reasoning, texts)

    def _lead_in(self, run: Run) -> str:
        line = self._text[max(run.start - 300, self._hidden) : run.start].strip().rpartition("\n")[2]
        return "" if line.endswith(THOUGHT_ENDS) else line

    def _is_meant(self, run: Run) -> bool:
        is_placeholder = all(
            _PLACEHOLDER.fullmatch(call.name) and not self._offer.tool(call.name) for call in run.calls
        )
        is_placeholder = is_placeholder or _is_elided(self._text, run)
        return not (run.is_lookalike or is_placeholder or _EXAMPLE.search(self._lead_in(run)))

    @cached
    def _last_thought_end(self) -> int:
        return max(map(self._text.rfind, THOUGHT_ENDS))

    @cached
    def _ends_like_a_call(self) -> bool:
        return _ENDS_LIKE_A_CALL.search(self._text[-200:]) is not None

    def _end_of_thought(self, run: Run) -> int | None:
        """Without its opener, a thought's end could be inside a value, so it counts only if no call follows it."""
        end = long_text.search(_THOUGHT_END, self._text, run.start) if self._last_thought_end >= run.start else None
        is_sure = end and (self._prose.is_reasoning or not Scanner(self._offer).next(self._text, end.start()))
        return end.start() if end and is_sure else None

    def _unreadable(self, run: Run) -> Found | None:
        code = run.error.code if run.error else None
        if not self._is_meant(run) or not (code in ("truncated", "too-large") or self._ends_like_a_call):
            return None
        # Without a marker, text that goes wrong may never have been calls. Text that is only cut off was.
        keeps_earlier = code == "truncated" or (run.is_marked and code != "too-large")
        return self._last(run) if keeps_earlier else self._found(run.start, run.calls[-1:])

    def _whole(self, run: Run) -> Found | None:
        """None if what follows makes it an example or a rehearsal."""
        if _NOTHING_MORE.match(self._text, run.end):
            return self._last(run)
        if _END_OF_THOUGHT.match(self._text, run.end):
            return self._last(run, ends_a_thought=True)
        if self._is_in_a_thought(run):
            return None
        if doubt := self._doubt(run):
            return self._found(run.start, _refused(run.calls, doubt))
        if self._is_cut_after(run):
            return self._last(run._replace(calls=[*run.calls, _cut(run.calls[-1].dialect, run.end)]))
        self._passed_over = self._passed_over or run
        return None

    def _is_in_a_thought(self, run: Run) -> bool:
        if self._prose.is_reasoning or self._last_thought_end < run.end or self._prose.has_had_a_thought:
            return self._prose.is_reasoning
        # The prompt may hold the first thought's opener.
        token = long_text.search(_THOUGHT, self._text, run.end)
        return token is not None and not token[1]

    def _is_cut_after(self, run: Run) -> bool:
        """Whether only the first characters of a further call follow."""
        tail = _CUT_MARKER.match(self._text, run.end) if run.is_marked else None
        return tail is not None and any(tail[1].startswith(start) or start.startswith(tail[1]) for start in _MARKERS)

    def _last(self, run: Run, *, ends_a_thought: bool = False) -> Found:
        earlier = self._passed_over
        if earlier is None:
            return self._found(run.start, run.calls, ends_a_thought=ends_a_thought)
        reason = "text stands between the calls, so the earlier ones may be examples: send them all at the end"
        return self._found(earlier.start, _refused([*earlier.calls, *run.calls][:MAX_CALLS], reason))

    def _doubt(self, run: Run) -> str | None:
        """Why a call that more text follows is refused."""
        text = self._text
        if _INVENTED.match(text, run.end):
            return "a result follows the call, though no tool has run: send the call alone, and wait for its result"
        if not run.is_marked:
            return None
        opener = long_text.search(_ANY_START, text, run.end)
        if self._ends_like_a_call and long_text.search(_LATE_CLOSER, text[run.end : opener and opener.start()]):
            return "a closing tag follows the end of the call, so it is not clear where the call ends"
        if self._lead_in(run) or self._is_cut_after(run):
            return None
        return "text follows the call: end the reply with the call, and wait for its result"

    def _cut_head(self, at: int) -> Found | None:
        """For a reply that was cut off before its call showed which dialect it was in."""
        cut = _CUT_HEAD.search(self._text, max(at, len(self._text) - 512))
        if cut is None or self._scanner.is_quoted(self._text, cut.start()) or self._prose.is_reasoning:
            return None
        return self._found(cut.start(), [_cut("unknown", cut.start())])


def _is_elided(text: str, run: Run) -> bool:
    """Whether an ellipsis stands for its arguments. Inside a string of a call that can be read, one is data."""
    if run.error:
        return run.error.code == "unparseable" and _ELLIPSIS.search(text, run.start, run.start + 400) is not None
    values = [raw for call in run.calls if isinstance(call.arguments, list) for _, raw in call.arguments]
    return bool(values) and all(isinstance(raw, Raw) and raw.text.strip() in ("...", "…") for raw in values)


def _refused(calls: list[Written], reason: str) -> list[Written]:
    for call in calls:
        call.error = call.error or ReadError("ambiguous-parse", reason)
    return calls


def _cut(dialect: str, at: int) -> Written:
    return Written("", None, dialect, at, at, error=ReadError("truncated", "it ends at the start of a call"))
