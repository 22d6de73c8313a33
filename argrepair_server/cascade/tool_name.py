"""Step 0: which tool the call names."""

import difflib
import re

from ..policy.policy import Configured
from ..syntax import markup
from ..syntax.faults import Fault
from ..syntax.names import fold
from ..syntax.patterns import regex
from ..syntax.values import Json
from .place import ROOT, spell
from .rules import Code, Rule
from .site import Change, Refused, Run

_PREFIX = regex(r"""\A[\s"'`“‘]*+functions\.""", re.IGNORECASE)
_MARKUP_START = regex(rf"[<>]|{markup.BRACKET_TOKEN}")
_EMPTY_MARKUP = regex(
    rf"(?:[\s>]|{markup.SPECIAL_TOKEN.pattern}|assistant|commentary|analysis|final|json|code|to=[\w.\-]++"
    r"|</[\w:|｜▁\-]{1,64}+>?|<(?:arg_key|arg_value|tool_call|br/?)>)*+\Z"
)
_CALL_NUMBER = regex(r":\d{1,4}\s*\Z")
_MAX_LISTED = 30


class ToolName(Rule, name="tool-name"):
    """An unknown name resolves when exactly one tool matches it.

    Case, separators, surrounding space or quotes, a `functions.` prefix, and trailing markup or special
    tokens are ignored. A name is never matched by spelling distance: `board_list` is not `board_link`.

    Name: functions.EditFile
    Before: {"path": "a.md"}
    After: {"path": "a.md"}
    """


class UnknownTool(Code, name="unknown-tool", summary="No tool has this name."):
    """The name matches no tool or several, or it holds arguments that cannot be read. Near names are suggested.

    Name: edit_files
    Before: {"path": "a.md"}
    """


class ToolNotAllowed(Code, name="tool-not-allowed", summary="The tool is outside the model's allowlist."):
    """The tool exists, but the settings leave it out of this model's `tools`."""


def names_tool(name: str, tool: str) -> bool:
    """Whether a name found inside the arguments is that of the tool being called."""
    return fold(tool) in (fold(name), fold(_PREFIX.sub("", name)))


def resolve(run: Run) -> None:
    name, profile = run.call.name, run.call.profile
    tool = run.toolbox.by_name.get(name) or _by_spelling(run)
    run.tool, run.policy = tool, tool.policy(profile)
    if profile.tools is not None and tool.name not in profile.tools:
        raise Refused(ToolNotAllowed, f"{tool.name} is not one of your tools.", _available(run))
    if tool.name != name:
        message = f"Read the tool name {spell(name)} as {tool.name}."
        run.found.changes.append(Change(ToolName, ROOT, message, f"The tool's exact name is {tool.name}."))


def _by_spelling(run: Run) -> Configured:
    name, toolbox, profile = run.call.name, run.toolbox, run.call.profile
    cut = None if name.isidentifier() else _MARKUP_START.search(name)
    head, tail = (name[: cut.start()], name[cut.start() :]) if cut else (name, "")
    matches = toolbox.spelt_like(head)
    if prefix := _PREFIX.match(head):
        # Kimi numbers its calls: functions.read:0.
        matches = list(dict.fromkeys(matches + toolbox.spelt_like(_CALL_NUMBER.sub("", head[prefix.end() :]))))
    if len(matches) == 1:
        tool = toolbox.by_name[matches[0]]
        if ToolName.is_allowed(tool.policy(profile)):
            run.leaked = _arguments_in(tail, tool) if tail else ()
            return tool
    offered = _offered(run)
    spellings = {fold(other): other for other in offered}
    near = [match for match in matches if match in offered] or [
        spellings[close] for close in difflib.get_close_matches(fold(head[:128]), spellings, 3, 0.7)
    ]
    guess = f" Did you mean {' or '.join(near[:5])}?" if near else ""
    raise Refused(UnknownTool, f"There is no tool named {spell(name)}.{guess}", _available(run))


def _arguments_in(tail: str, tool: Configured) -> list[tuple[str, Json]]:
    if _EMPTY_MARKUP.match(tail) and all(names_tool(name, tool.name) for name in markup.called_tools(tail)):
        return []
    try:
        block = markup.read_block(tail.lstrip("> \n"))
    except Fault:
        block = None
    if block is None or block.tool is not None:
        raise mixed_into_name(tool)
    return block.pairs


def mixed_into_name(tool: Configured) -> Refused:
    return Refused(UnknownTool, f"The tool name has more after it. Send just {tool.name}, and the arguments apart.")


def _offered(run: Run) -> list[str]:
    allowed = run.call.profile.tools
    return [name for name in run.toolbox.by_name if allowed is None or name in allowed]


def _available(run: Run) -> str:
    names = _offered(run)
    more = f" and {len(names) - _MAX_LISTED} more" if len(names) > _MAX_LISTED else ""
    return f"Tools: {', '.join(names[:_MAX_LISTED])}{more}." if names else "No tools are available."
