"""Step 0: which tool the call names."""

import re

from ...policy.policy import Configured
from ...syntax import markup
from ...syntax.errors import ReadError
from ...syntax.names import MAX_NAME, fold, is_typo, stems
from ...syntax.patterns import regex
from ...syntax.values import Json
from ..base.effects import Change, Effects, Problem, Rewrite
from ..base.place import ROOT, spell
from ..base.rule import Code, Rule
from ..base.run import Run
from ..base.toolbox import Toolbox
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
_MAX_LISTED = 30

_PATH = ("path", "file", "file_path", "filename", "target_file", "absolute_path", "paths", "files")
FAMILIES = (
    (
        (
            *("bash", "shell", "terminal", "execute_bash", "run_bash", "run_shell", "shell_command", "exec_command"),
            *("execute_command", "run_command", "run_commands", "run_shell_command", "run_terminal_cmd"),
            *("run_terminal_command", "run_in_terminal"),
        ),
        ("command", "cmd", "commands"),
    ),
    (("read", "read_file", "read_files", "read_text_file", "view_file"), _PATH),
    (("write", "write_file", "write_to_file"), _PATH),
    (("edit", "edit_file", "multi_edit", "replace", "replace_in_file", "search_replace", "str_replace"), _PATH),
    (("ls", "list", "list_dir", "list_directory", "list_files"), ("path", "dir", "dir_path", "directory")),
    (("grep", "grep_search", "ripgrep", "rg", "search_file_content"), ("pattern", "regex", "query")),
    (("glob", "glob_search", "find", "find_files"), ("pattern", "glob")),
)
"""The names that coding agents have for one tool, and the names of its main parameter."""


class ToolName(Rule, name="tool-name"):
    """An unknown name resolves when exactly one tool matches it.

    Ignored are case, separators, surrounding space or quotes, an exact repeat of the name, and trailing `()`,
    special tokens or markup that holds no value. So are the prefixes `functions.`, `tools.`, `default_api.`
    and `mcp_`. A name is never matched by spelling distance: `board_list` is not `board_link`.

    A name may lack a server's prefix. That is the entry's `server`, or ends in `__`, or ends in `-` or `.` while the
    rest holds a `_`. So `read` is `mcp__files__read` and `kubectl_get` is `k8s-kubectl_get`, but `push` is not
    `force_push`, and another server's `mcp__mail__read` is not `mcp__files__read`.

    Name: functions.EditFile
    Before: {"path": "a.md"}
    After: {"path": "a.md"}
    """

    claims_keys = False


class ToolAlias(Rule, name="tool-alias"):
    """Another agent's name for a tool resolves when exactly one tool is of that family, and the arguments fit it.

    That tool must also have the family's main parameter, such as a command for a shell. The `names` in a tool's own
    entry outrank every other match.

    Name: str_replace
    Before: {"path": "a.md"}
    After: {"path": "a.md"}
    """

    claims_keys = False


class CallInText(Rule, name="call-in-text"):
    """A call that a model wrote as text in its reply is taken for a call. Only `repair/reply` sees the reply.

    Reply: <tool_call>{"name": "edit_file", "arguments": {"path": "a.md"}}</tool_call>
    After: {"path": "a.md"}
    """

    claims_keys = False
    moves = False


class Unconfirmed(Code, name="unconfirmed"):
    """A call was written as text, in a way that may as well be a quotation or a proposal. Only the model knows.

    See [calls written as text](replies.md#calls-written-as-text).

    Reply: The file holds: <tool_call>{"name": "edit_file", "arguments": {"path": "a.md"}}</tool_call>
    """

    summary = "A call was written as text, and may have been a quotation or a proposal."
    is_doubt = True
    handling = "ask"


class UnknownTool(Code, name="unknown-tool"):
    """The name matches no tool or several, or it holds arguments that cannot be read. Near names are suggested.

    Name: edit_files
    Before: {"path": "a.md"}
    """

    summary = "No tool has this name."
    is_doubt = False
    handling = "pass"


class ToolNotAllowed(Code, name="tool-not-allowed"):
    """The tool exists, but the settings leave it out of this model's `tools`."""

    summary = "The tool is outside the model's allowlist."
    is_doubt = False
    handling = "block"


def tools_named(name: str, toolbox: Toolbox) -> dict[str, type[Rule]]:
    """The tools that an unknown name, less any trailing markup, may stand for, each with the rule that says so."""
    name = name if len(name) <= MAX_NAME else ""
    prefix = _PREFIX.match(name)
    # Kimi numbers its calls: functions.read:0.
    bare = _CALL_NUMBER.sub("", name[prefix.end() :]) if prefix else name
    if own := toolbox.also_named(name) or toolbox.also_named(bare):
        return dict.fromkeys(own, ToolAlias)
    once = bare[: (bare + bare).find(bare, 1)]
    spelt = toolbox.spelt_like(name) + toolbox.spelt_like(bare)
    if found := spelt or ([once] if once in toolbox.by_name else toolbox.ending_in(bare)):
        return dict.fromkeys(found, ToolName)
    return dict.fromkeys(_of_its_family(bare, toolbox), ToolAlias)


def tool_for(name: str, toolbox: Toolbox) -> Configured | None:
    """The one tool that a name stands for, exactly or otherwise."""
    names = [name] if name in toolbox.by_name else list(tools_named(name, toolbox))
    return toolbox.by_name[names[0]] if len(names) == 1 else None


def _of_its_family(name: str, toolbox: Toolbox) -> list[str]:
    for names, parameters in FAMILIES:
        if fold(name) in map(fold, names):
            # One behind a server's prefix is a rival, though never the answer: it may be another machine's shell.
            plain = {tool for other in names for tool in toolbox.spelt_like(other)}
            members = sorted(plain.union(*map(toolbox.ending_in, names)))
            if len(members) != 1:
                return members
            declared = toolbox.by_name[members[0]].tool.as_written.spellings
            return members if plain and any(fold(parameter) in declared for parameter in parameters) else []
    return []


def names_tool(name: str, tool: str) -> bool:
    """Whether a name found inside the arguments is that of the tool being called."""
    return fold(tool) in (fold(name), fold(_PREFIX.sub("", name)))


def is_near_a_tool(name: str, toolbox: Toolbox) -> bool:
    """Whether an unknown name is a slip for a known one, or no name at all, rather than that of some other tool."""
    if not _PLAUSIBLE.fullmatch(name) or tools_named(name, toolbox):
        return True
    return any(_is_a_slip(name, other) for other in toolbox.by_name)


def _is_a_slip(name: str, other: str) -> bool:
    return len(name) <= 128 and (is_typo(name, other) or stems(name) == stems(other) != frozenset())


def resolve(run: Run) -> Effects:
    name, profile = run.call.name, run.call.profile
    if run.call.unreadable and not name:
        yield problem_for(run.call.unreadable, "")
        return
    found = (run.toolbox.by_name[name], ToolName) if name in run.toolbox.by_name else _by_another_name(run)
    if isinstance(found, Problem):
        yield found
        return
    tool, rule = found
    run.tool, run.policy = tool, tool.policy(profile)
    if profile.tools is not None and tool.name not in profile.tools:
        yield Problem(ToolNotAllowed, ROOT, f"{tool.name} is not one of your tools.", _available(run))
    if dialect := run.call.dialect:
        # No hint: the model may have done just as it was trained to.
        yield Rewrite(run.value, [Change(CallInText, ROOT, f"Read a call that was written as text ({dialect}).", "")])
    if tool.name != name:
        message = f"Read the tool name {spell(name)} as {tool.name}."
        hint = f"The tool's exact name is {tool.name}."
        yield Rewrite(run.value, [Change(rule, ROOT, message, hint, moves=not run.toolbox.also_named(name))])


def _by_another_name(run: Run) -> tuple[Configured, type[Rule]] | Problem:
    name = run.call.name
    cut = None if name.isidentifier() else _MARKUP_START.search(name, 0, MAX_NAME)
    head, tail = (name[: cut.start()], name[cut.start() :]) if cut else (name, "")
    matches = tools_named(head, run.toolbox)
    if len(matches) == 1:
        ((match, rule),) = matches.items()
        tool = run.toolbox.by_name[match]
        policy = tool.policy(run.call.profile)
        if rule.is_allowed(policy.posture, policy.disabled):
            leaked = _arguments_in(tail, tool) if tail else []
            if leaked is None:
                return mixed_into_name(tool)
            run.leaked, run.named_keys = leaked, [] if leaked else _NAMED_KEY.findall(tail)
            return tool, rule
    offered = _offered(run)
    near = [match for match in matches if match in offered] or [other for other in offered if _is_a_slip(head, other)]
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
