"""The calls in a text, and the words round them. It finds none in a quotation, a question or a rehearsal."""

from typing import NamedTuple

from msgspec.structs import replace

from ..cascade.base.toolbox import Toolbox
from ..schema.cached import cached
from ..syntax import long_text
from ..syntax.errors import ReadError
from ..syntax.markers import END_TOKENS, THOUGHT_ENDS, one_of
from ..syntax.markup import END_TOKEN
from ..syntax.patterns import regex
from ..syntax.stop_reasons import Stop
from .cursor import Raw, Written
from .dialects import CLOSERS, DIALECTS, OPENERS, WHOLE_ANSWER
from .endings import runs_in_sentences, unread_markup
from .events import MAX_CALLS
from .offer import Offer
from .prose import THOUGHT_MARKER, ends_a_first_thought, is_question, without_thoughts
from .runs import Run, read_run
from .scanner import BEFORE_CONTENT, LOOP, Scanner

_THOUGHT_END = regex(one_of(THOUGHT_ENDS))
_END_TOKENS = rf"(?:\s*+(?:{one_of(END_TOKENS)}|{END_TOKEN}))*+"
_RESULT = (
    r"Observation\b:?|<\|?(?:tool_response|tool_results?|function_results?|result|output|response|observation|START_TOOL_RESULT)\|?>"
    r"|<start_function_response>|\[TOOL_RESULTS\]|<｜tool▁outputs?▁begin｜>|<\|start\|>functions\.|Final Answer:"
)
# A server that stops the model at the start of a result may leave that marker in.
_NOTHING_MORE = regex(rf"{_END_TOKENS}(?:\s*+(?:{_RESULT}))?\s*+\Z")
_LAST_END_TOKENS = regex(rf"{_END_TOKENS}\Z")
_INVENTED = regex(rf"{_END_TOKENS}[^\n]{{0,32}}?\s*+(?:{_RESULT})")
_END_OF_THOUGHT = regex(rf"\s*+(?:{_THOUGHT_END.pattern}){_END_TOKENS}\s*+\Z")
_END_OF_LINE = regex(rf"{_END_TOKENS}[ \t\r]*+(?:\n|\Z|{_THOUGHT_END.pattern})")
_FURTHER_MEMBER = regex(r"""\s*+(?:[,{][\s{]*+["']?|["'])[\w\-]{1,128}+["']?\s*+[:=]""")
_ELEMENT = regex(r"\s*+<([\w\-]{1,128}+)>")
_LATE_CLOSER = regex(rf"{CLOSERS}|(?:param|parameter|invoke|arg_value)>|<\|close\|>")
_ENDS_LIKE_A_CALL = regex(rf"(?:{_LATE_CLOSER.pattern}|[}}\])>]|```|~~~)\s*+\Z")
_MARKERS = tuple(start for dialect in DIALECTS for start in dialect.starts if start[0] in "<[]")
_ANY_START = regex(one_of(_MARKERS))
_CUT_MARKER = regex(r"""\s*+((?:[<\[\]][^\s]{0,200}+(?: [\w="'.\-]{0,160}+>?){0,2}+\s*+){1,3}+)\Z""")
_ELLIPSIS = regex(r"[{(]\s*+(?:\.\.\.|…)\s*+[})]|>\s*+(?:\.\.\.|…)\s*+<|\) for \w+ in ")
_CUT_HEAD = regex(
    rf"(?=[<\[\]])(?!{LOOP})"
    rf"(?:{OPENERS}|\[TOOL_CALLS\]|<\|tool_call_begin\|>|<\|tool_call>|<function=|<\|START_ACTION\|>)"
    r"""\s*+[^\s]{0,200}+(?: [\w="'.\-]{0,160}+>?){0,2}+\s*+\Z"""
)
_PLACEHOLDER = regex(
    r"(?i)(?:(?:example|your|my|the|some|no)_?)?(?:tool|func|function)(?:[_\-]?name)?[_\-]?\d?|name|\.++"
)


class Found(NamedTuple):
    calls: list[Written]
    texts: list[str]
    """Each call as it was written."""
    prose_end: int
    """The content is cut here."""
    lead_in: str
    """The words before the first call, less any reasoning."""
    is_last: bool
    """Whether the calls end the reply, with no words between them and no fence round them."""
    is_in_reasoning: bool


def compile_patterns() -> None:
    """Compile the patterns now, so that the first reply need not wait for them."""
    Scanner(Offer(Toolbox())).next("", 0)


def find_calls(content: str, offer: Offer, stop: Stop, *, is_reasoning: bool = False) -> Found | None:
    return _Finder(content, offer, stop, is_reasoning).find()


class _Finder:
    def __init__(self, content: str, offer: Offer, stop: Stop, is_reasoning: bool) -> None:
        before = "\n" if is_reasoning else BEFORE_CONTENT
        self._text, self._hidden, self._offer, self._stop = before + content, len(before), offer, stop
        self._scanner = Scanner(offer, is_reasoning=is_reasoning)
        self._prose, self._is_all_reasoning = self._scanner.prose, is_reasoning
        self._runs: list[Run] = []
        """Those that count so far."""
        self._is_in_reasoning = False
        self._unread_from = self._hidden
        """No dialect has made sense of the text after this."""

    def find(self) -> Found | None:
        self._scan()
        if self._runs:
            return self._found(self._runs[0].start)
        ending = None if self._is_all_reasoning else self._ending()
        if ending is None:
            return None
        self._runs.append(ending)
        found = self._found(len(self._text))
        return found and found._replace(is_last=False)

    def _scan(self) -> None:
        at = 0
        for _ in range(MAX_CALLS + 1):
            start = self._scanner.next(self._text, at)
            if start is None:
                self._add_cut_head(at)
                return
            run = read_run(self._text, start, self._offer)
            starts_the_answer = start.dialects is WHOLE_ANSWER
            if not run.calls or self._is_code_or_data(run, starts_the_answer):
                if run.is_marked and not run.calls:
                    self._unread_from = self._end  # such as a tool's definition
                at = run.start + 1
            elif run.error:
                # What follows may be the inside of a value, so no later call counts, unless this was only a thought.
                if (thought_end := self._end_of_thought(run)) is None:
                    self._add_unreadable(run)
                    return
                self._scanner.skip_to(at := thought_end)
            elif self._add_whole(run):
                return
            elif run.is_fenced:
                at = run.start + 1  # the scanner must see the fence, which may hold more
            else:
                self._scanner.skip_to(at := run.end)
        # Past the limit, those so far may be only some of the calls.
        self._refuse_all(_too_many())

    def _found(self, prose_end: int) -> Found | None:
        text, runs = self._text, self._runs
        starts, ends = [*(run.start for run in runs), self._end], [self._hidden, *(run.end for run in runs)]
        before, *others = (text[end:start] for end, start in zip(ends, starts, strict=True))
        if _NOTHING_MORE.match(others[-1]):
            others.pop()
        if not self._is_all_reasoning and is_question(without_thoughts(" ".join([before, *others]))):
            return None
        calls = [call for run in runs for call in run.calls]
        if len(calls) > MAX_CALLS:
            calls = calls[-1:]
            calls[0].error = _too_many()
        is_last = not (runs[0].is_fenced or "".join(others).strip() or self._may_end_in_words(calls))
        texts = [text[call.start : call.end] for call in calls]
        prose_end = max(prose_end - self._hidden, 0)
        return Found(calls, texts, prose_end, without_thoughts(before), is_last, self._is_in_reasoning)

    def _may_end_in_words(self, calls: list[Written]) -> bool:
        """Whether words may have been taken for a further call: one without the others' markers, or a broken one."""
        last = calls[-1]
        if len({call.is_bare for call in calls}) > 1:
            return True
        if len(calls) == 1 or last.error is None:
            return False
        if last.error.code != "truncated":
            return not self._ends_like_a_call
        return self._stop == "complete" and not last.name and " " in self._text[calls[-2].end :].strip()

    @cached
    def _end(self) -> int:
        """Where the text ends, less its end tokens."""
        end = len(self._text.rstrip())
        tokens = self._text.endswith(">", 0, end) and _LAST_END_TOKENS.search(self._text, max(end - 100, 0), end)
        return tokens.start() if tokens else end

    @cached
    def _last_thought_end(self) -> int:
        return max(map(self._text.rfind, THOUGHT_ENDS))

    @cached
    def _ends_like_a_call(self) -> bool:
        return _ENDS_LIKE_A_CALL.search(self._text[-200:]) is not None

    def _is_code_or_data(self, run: Run, starts_the_answer: bool) -> bool:
        call = run.calls[0]
        if run.error:
            # Only an envelope shows that a line of prose which cannot be read was meant as a call.
            is_code = call.is_bare and call.dialect != "json" and not starts_the_answer
            return is_code and call.error is not None and call.error.code == "unparseable"
        if run.is_lookalike or not call.is_bare:
            return run.is_lookalike
        is_in_brackets = self._text[run.end - 1] in "}]"
        return not (_END_OF_LINE.match(self._text, run.end) or (starts_the_answer and is_in_brackets))

    def _is_placeholder(self, run: Run) -> bool:
        stand_ins = (_PLACEHOLDER.fullmatch(call.name) and not self._offer.tool(call.name) for call in run.calls)
        return all(stand_ins) or _is_elided(self._text, run)

    def _end_of_thought(self, run: Run) -> int | None:
        """Find where a thought ends. Without its opener that could be inside a value, so no call may follow it."""
        end = long_text.search(_THOUGHT_END, self._text, run.start) if self._last_thought_end >= run.start else None
        is_sure = end and (self._prose.is_reasoning or not Scanner(self._offer).next(self._text, end.start()))
        return end.start() if end and is_sure else None

    def _add(self, run: Run, *, ends_a_thought: bool = False) -> None:
        is_in_reasoning = ends_a_thought or self._prose.is_reasoning
        # Reasoning counts only in a reply that has no other call.
        if not (is_in_reasoning and self._runs):
            self._runs.append(run)
            self._is_in_reasoning = is_in_reasoning

    def _refuse_all(self, error: ReadError) -> None:
        for run in self._runs:
            for call in run.calls:
                call.error = call.error or error

    def _add_unreadable(self, run: Run) -> None:
        code = run.error.code if run.error else None
        if self._is_placeholder(run):
            self._unread_from = self._end
        elif not run.is_lookalike and (code in ("truncated", "too-large") or self._ends_like_a_call or self._runs):
            # Without a marker, text that goes wrong may never have been calls. Text that is only cut off was.
            keeps_earlier = code == "truncated" or (run.is_marked and code != "too-large")
            calls = run.calls if keeps_earlier else run.calls[-1:]
            # What has no name, inside the wrapper of the call before it, may be more of that call.
            if code != "truncated" and len(calls) > 1 and not (calls[-1].name or calls[-2].is_closed):
                calls = [*calls[:-2], replace(calls[-2], error=_goes_on())]
            self._add(run._replace(end=len(self._text), calls=calls))

    def _add_whole(self, run: Run) -> bool:
        """Note the run if it counts. Returns whether the search is over."""
        text, self._unread_from = self._text, max(self._unread_from, run.end)
        if self._is_placeholder(run):
            return False
        is_followed_by_a_cut = run.ends_in_an_opener and self._stop == "limit"
        if _NOTHING_MORE.match(text, run.end):
            self._add(self._with_a_cut_call(run) if is_followed_by_a_cut else run)
        elif _END_OF_THOUGHT.match(text, run.end):
            self._add(run, ends_a_thought=True)
        elif self._is_in_a_thought(run):
            return False
        elif _INVENTED.match(text, run.end) and (run.is_marked or self._names_a_tool(run)):
            self._add(run)
            self._refuse_all(ReadError("ambiguous-parse", "a result follows the call, though no tool has run"))
        elif run.is_fenced:
            return False  # a fence in an explanation
        elif self._may_go_on(run):
            if self._ends_like_a_call or self._runs or not self._has_a_lead_in(run):
                self._add(run)
                self._refuse_all(_goes_on())
            self._unread_from = self._end
        elif self._is_cut_after(run):
            self._add(self._with_a_cut_call(run))
        else:
            # In an explanation, a call to a tool that is not offered is an example.
            if self._names_a_tool(run) or (run.is_marked and (self._runs or not self._has_a_lead_in(run))):
                self._add(run)
            return False
        return True

    def _names_a_tool(self, run: Run) -> bool:
        return any(self._offer.tool(call.name) for call in run.calls)

    def _has_a_lead_in(self, run: Run) -> bool:
        line = self._text[max(run.start - 300, self._hidden) : run.start].strip()
        return bool(line) and not line.endswith(THOUGHT_ENDS)

    def _is_in_a_thought(self, run: Run) -> bool:
        if self._prose.is_reasoning or self._last_thought_end < run.end or self._prose.has_had_a_thought:
            return self._prose.is_reasoning
        marker = long_text.search(THOUGHT_MARKER, self._text, run.end)
        return marker is not None and ends_a_first_thought(marker)

    def _may_go_on(self, run: Run) -> bool:
        """Whether the text after the run may be more of its last call, which would then run without it."""
        text, call = self._text, run.calls[-1]
        element, tool = _ELEMENT.match(text, run.end), self._offer.tool(call.name)
        if _FURTHER_MEMBER.match(text, run.end) or (element and tool and element[1] in tool.tool.as_written.properties):
            return True
        if text[run.end - 1] not in "}])>`~" and not _END_OF_LINE.match(text, run.end):
            return True
        following = long_text.search(_ANY_START, text, run.end)
        rest = text[run.end : following and following.start()]
        if rest.count("}") > rest.count("{") or rest.count(f"</{call.name}>") > rest.count(f"<{call.name}>"):
            return True
        return run.is_marked and long_text.search(_LATE_CLOSER, rest) is not None

    def _is_cut_after(self, run: Run) -> bool:
        """Whether only the first characters of a further call follow."""
        tail = _CUT_MARKER.match(self._text, run.end) if run.is_marked else None
        return tail is not None and any(tail[1].startswith(start) or start.startswith(tail[1]) for start in _MARKERS)

    def _with_a_cut_call(self, run: Run) -> Run:
        return run._replace(end=len(self._text), calls=[*run.calls, _cut(run.calls[-1].dialect, run.end)])

    def _add_cut_head(self, at: int) -> None:
        """Add the call of a reply that was cut off before the call showed which dialect it was in."""
        cut = None if self._stop == "complete" else _CUT_HEAD.search(self._text, max(at, len(self._text) - 512))
        if cut and not self._scanner.is_quoted(self._text, cut.start()) and not self._prose.is_reasoning:
            self._add(Run(cut.start(), len(self._text), [_cut("unknown", cut.start())]))

    def _ending(self) -> Run | None:
        """An attempt at a call that ends the answer, where the scanner finds none."""
        text, at = self._text, self._unread_from
        if not text.endswith(("}", "]", ")", ">"), 0, self._end):
            return None
        for run in runs_in_sentences(text, at, self._offer):
            if run.is_lookalike or self._is_placeholder(run):
                continue
            if run.error and run.calls[-1].dialect == "json" and text.endswith(("}", "]"), 0, self._end):
                return run._replace(end=len(text), calls=run.calls[-1:])
            # A sentence may end in a function's name and its brackets.
            if not run.error and _NOTHING_MORE.match(text, run.end) and not text.endswith("()", 0, run.end):
                return run
        return unread_markup(text, at, self._end, self._offer)


def _is_elided(text: str, run: Run) -> bool:
    """Whether an ellipsis stands for its arguments. Inside a string of a call that can be read, one is data."""
    if run.error:
        return run.error.code == "unparseable" and _ELLIPSIS.search(text, run.start, run.start + 400) is not None
    values = [raw for call in run.calls if isinstance(call.arguments, list) for _, raw in call.arguments]
    return bool(values) and all(isinstance(raw, Raw) and raw.text.strip() in ("...", "…") for raw in values)


def _goes_on() -> ReadError:
    return ReadError("ambiguous-parse", "what follows the call may be more of it")


def _too_many() -> ReadError:
    return ReadError("too-large", f"the reply has more than the limit of {MAX_CALLS} calls")


def _cut(dialect: str, at: int) -> Written:
    return Written("", None, dialect, at, at, error=ReadError("truncated", "it ends at the start of a call"))
