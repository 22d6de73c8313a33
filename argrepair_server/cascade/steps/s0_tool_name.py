"""Step 0: which tool the call names."""

import difflib
import re

from ...policy.policy import Configured
from ...syntax import markup
from ...syntax.errors import ReadError
from ...syntax.names import MAX_NAME, fold, one_edit_apart, stems
from ...syntax.patterns import regex
from ...syntax.values import Json
from ..core.effects import Change, Effects, Problem, Rewrite
from ..core.place import ROOT, spell
from ..core.rule import Code, Rule
from ..core.run import Run
from ..core.toolbox import Toolbox
from .s1_parse.codes import problem_for

_PREFIX = regex(r"""\A[\s"'`“‘]*+(?:(?:functions?|tools?)[.:]|default_api[.:_]|mcp_)""", re.IGNORECASE)
_MARKUP_START = regex(rf"""[<>(]|(?<=\w)["']?\s*+/>|(?<=\w)["']?\s++(?:parameter|string)\b|{markup.BRACKET_TOKEN}""")
_NAMED_KEY = regex(r"""\bparameter(?:\s++name)?=["']([^"'<>]{1,128}+)""")
_EMPTY_MARKUP = regex(
    rf"""(?:[\s>"']|/>|\(\s*+\)|{_NAMED_KEY.pattern}|string=["'](?:true|false)|"""
    rf"{markup.SPECIAL_TOKEN.pattern}|assistant|commentary|analysis|final|json|code|to=[\w.\-]++"
    r"|</[\w:|｜▁\-]{1,64}+>?|<(?:arg_key|arg_value|tool_call|br/?)>)*+\Z"
)
_CALL_NUMBER = regex(r":\d{1,4}\s*\Z")
_PLAUSIBLE = regex(r"[\w.:/\-]{1,128}")
_MIN_LETTERS = 5
_MAX_LISTED = 30


class ToolName(Rule, name="tool-name"):
    """An unknown name resolves when exactly one tool matches it.

    Ignored are case, separators, surrounding space or quotes, an exact repeat of the name, and trailing `()`,
    special tokens or markup that holds no value. So are the prefixes `functions.`, `tools.`, `default_api.`
    and `mcp_`. A name may lack its MCP prefix: `read` and `files__read` are `mcp__files__read`, but another
    server's `mcp__mail__read` is not. A name is never matched by spelling distance: `board_list` is not
    `board_link`.

    Name: functions.EditFile
    Before: {"path": "a.md"}
    After: {"path": "a.md"}
    """

    claims_keys = False

    @staticmethod
    def matches(name: str, toolbox: Toolbox) -> list[str]:
        """The tools that a name, less any trailing markup, may stand for."""
        matches = toolbox.spelt_like(name)
        if prefix := _PREFIX.match(name):
            # Kimi numbers its calls: functions.read:0.
            matches = matches + toolbox.spelt_like(_CALL_NUMBER.sub("", name[prefix.end() :]))
        if not matches:
            bare = name[prefix.end() :] if prefix else name
            once = bare[: (bare + bare).find(bare, 1)]
            matches = [once] if once in toolbox.by_name else toolbox.ending_in(bare)
        return list(dict.fromkeys(matches))


class CallInText(Rule, name="call-in-text"):
    """A call that a model wrote as text in its reply is taken for a call. Only `repair/reply` sees the reply.

    Reply: <tool_call>{"name": "edit_file", "arguments": {"path": "a.md"}}</tool_call>
    After: {"path": "a.md"}
    """

    claims_keys = False


class UnknownTool(Code, name="unknown-tool"):
    """The name matches no tool or several, or it holds arguments that cannot be read. Near names are suggested.

    Name: edit_files
    Before: {"path": "a.md"}
    """

    summary = "No tool has this name."
    is_doubt = False


class ToolNotAllowed(Code, name="tool-not-allowed"):
    """The tool exists, but the settings leave it out of this model's `tools`."""

    summary = "The tool is outside the model's allowlist."
    is_doubt = False


def names_tool(name: str, tool: str) -> bool:
    """Whether a name found inside the arguments is that of the tool being called."""
    return fold(tool) in (fold(name), fold(_PREFIX.sub("", name)))


def is_near_a_tool(name: str, toolbox: Toolbox) -> bool:
    """Whether an unknown name is a slip for a known one, or no name at all, rather than that of some other tool."""
    if not _PLAUSIBLE.fullmatch(name) or ToolName.matches(name, toolbox):
        return True
    return any(_is_a_slip(name, other) for other in toolbox.by_name)


def _is_a_slip(name: str, other: str) -> bool:
    folded = fold(name)
    # One digit tells `search_v2` from `search_v1`, and one letter `get` from `set`.
    has_same_digits = list(filter(str.isdigit, name)) == list(filter(str.isdigit, other))
    is_typo = len(folded) >= _MIN_LETTERS and folded[0] == fold(other)[:1] and one_edit_apart(folded, fold(other))
    return has_same_digits and (is_typo or stems(name) == stems(other))


def resolve(run: Run) -> Effects:
    name, profile = run.call.name, run.call.profile
    if run.call.unreadable and not name:
        yield problem_for(run.call.unreadable, "")
        return
    tool = run.toolbox.by_name.get(name) or _by_spelling(run)
    if isinstance(tool, Problem):
        yield tool
        return
    run.tool, run.policy = tool, tool.policy(profile)
    if profile.tools is not None and tool.name not in profile.tools:
        yield Problem(ToolNotAllowed, ROOT, f"{tool.name} is not one of your tools.", _available(run))
    if dialect := run.call.dialect:
        # No hint: the model may have done just as it was trained to.
        yield Rewrite(run.value, [Change(CallInText, ROOT, f"Read a call that was written as text ({dialect}).", "")])
    if tool.name != name:
        message = f"Read the tool name {spell(name)} as {tool.name}."
        yield Rewrite(run.value, [Change(ToolName, ROOT, message, f"The tool's exact name is {tool.name}.")])


def _by_spelling(run: Run) -> Configured | Problem:
    name = run.call.name
    cut = None if name.isidentifier() else _MARKUP_START.search(name, 0, MAX_NAME)
    head, tail = (name[: cut.start()], name[cut.start() :]) if cut else (name, "")
    matches = ToolName.matches(head, run.toolbox)
    if len(matches) == 1:
        tool = run.toolbox.by_name[matches[0]]
        policy = tool.policy(run.call.profile)
        if ToolName.is_allowed(policy.posture, policy.disabled):
            leaked = _arguments_in(tail, tool) if tail else []
            if leaked is None:
                return mixed_into_name(tool)
            run.leaked, run.named_keys = leaked, [] if leaked else _NAMED_KEY.findall(tail)
            return tool
    offered = _offered(run)
    spellings = {fold(other): other for other in offered}
    near = [match for match in matches if match in offered] or [
        spellings[close] for close in difflib.get_close_matches(fold(head[:128]), spellings, 3, 0.7)
    ]
    guess = f" Did you mean {' or '.join(near[:5])}?" if near else ""
    return Problem(UnknownTool, ROOT, f"There is no tool named {spell(name)}.{guess}", _available(run))


def _arguments_in(tail: str, tool: Configured) -> list[tuple[str, Json]] | None:
    """Those in the markup after a tool's name, or None if it cannot be read."""
    if _EMPTY_MARKUP.match(tail) and all(names_tool(name, tool.name) for name in markup.called_tools(tail)):
        return []
    try:
        block = markup.read_block(tail.lstrip("> \n"))
    except ReadError:
        return None
    return block.pairs if block and block.tool is None else None


def mixed_into_name(tool: Configured) -> Problem:
    message = f"The tool name has more after it. Send just {tool.name}, and the arguments apart."
    return Problem(UnknownTool, ROOT, message)


def _offered(run: Run) -> list[str]:
    allowed = run.call.profile.tools
    return [name for name in run.toolbox.by_name if allowed is None or name in allowed]


def _available(run: Run) -> str:
    names = _offered(run)
    more = f" and {len(names) - _MAX_LISTED} more" if len(names) > _MAX_LISTED else ""
    return f"Tools: {', '.join(names[:_MAX_LISTED])}{more}." if names else "No tools are available."
