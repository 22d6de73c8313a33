"""Which tool a name in a log stands for: one of the log's own, or else one from a tool file."""

import re
from collections import Counter
from typing import NamedTuple

from ...core.cascade.base.toolbox import Toolbox
from ...core.cascade.queries import tool_for, tools_named
from ...core.policy.policy import Configured
from ...core.schema.cached import cached
from ...service.service import stand_in
from ...workspace.files.settings import Settings
from ...workspace.files.tool_files import server_tools
from .offers import MCP_NAME, Offered, under_names
from .turns import Setting

_PREFIXED = ("mcp__{}__{}", "{}__{}", "mcp_{}_{}", "{}_{}")
"""How hosts join a server's name and its tool's. Any other separator counts as `_`."""
_REPLACED = re.compile(r"[^A-Za-z0-9]")


def _plain(name: str) -> str:
    """Hosts write `_` for what an API does not allow in a name, and Codex for `-` too."""
    return _REPLACED.sub("_", name)


def _only(tools: list[Configured]) -> Configured | None:
    return tools[0] if len(tools) == 1 else None


class Match(NamedTuple):
    tool: Configured | None
    among: Toolbox | None = None
    """For a name that is not exact: the tools to repair it against, or to refuse it by."""


class Names:
    def __init__(self, files: Toolbox, settings: Settings) -> None:
        self._files, self._settings = files, settings
        self._loose = {tool.name: tool for tool in files.given if tool.server is None}
        self._loose_plain = set(map(_plain, self._loose))
        self._prefixed: dict[str, list[Configured]] = {}
        for tool in files.given:
            for form in _PREFIXED if tool.server else ():
                self._prefixed.setdefault(_plain(form.format(tool.server, tool.name)), []).append(tool)
        self._servers = {_plain(tool.server) for tool in files.given if tool.server}
        times = Counter(tool.name for tool in files.given)
        self._shared = {name for name in times if times[name] > 1}
        self._for_text: tuple[Offered | None, Toolbox] | None = None

    def match(self, name: str, setting: Setting) -> Match | None:
        """None if nothing shows what the tool takes, or that there was no such tool."""
        offered = setting.offered
        for listed in (offered, setting.earlier):
            if listed and name in listed.by_name:
                tool = listed.by_name[name] or self._in_files(name)
                return Match(tool) if tool else None
        if offered and setting.is_whole:
            return self._by_spelling(name, offered) or Match(None, offered.toolbox)
        if tool := self._in_files(name):
            return Match(tool)
        # An agent's own Read is not a server's read, and a prefix is never the model's misspelling.
        if setting.is_agent or name.startswith("mcp__"):
            return None
        if offered and (match := self._by_spelling(name, offered)):
            return match
        tool = tool_for(name, self._files)
        return Match(tool, self._files) if tool and tool.name not in self._shared else None

    def _by_spelling(self, name: str, offered: Offered) -> Match | None:
        names = list(tools_named(name, offered.toolbox))
        return Match(offered.by_name[names[0]], offered.toolbox) if len(names) == 1 else None

    def _in_files(self, name: str) -> Configured | None:
        return self._loose.get(name) or self.after_prefix(name)

    def after_prefix(self, name: str) -> Configured | None:
        """That server's tool from its snapshot. If it has no snapshot, a tool that no file gives to any server."""
        if tools := self._prefixed.get(_plain(name[:256])):
            return _only(tools) or _only([tool for tool in tools if name == f"mcp__{tool.server}__{tool.name}"])
        mcp = MCP_NAME.fullmatch(name)
        if not mcp or _plain(mcp[1]) in self._servers or _plain(mcp[2]) not in self._loose_plain:
            return None
        by_name = server_tools(self._files, mcp[1], self._settings).by_name
        return by_name.get(mcp[2]) or _only([tool for tool in by_name.values() if _plain(tool.name) == _plain(mcp[2])])

    def for_text(self, setting: Setting) -> Toolbox:
        """The tools by which the reply machine knows a call in text, and types its values."""
        offered = setting.offered
        if offered is None:
            return self._hosted
        if setting.is_whole:
            return offered.toolbox
        if self._for_text is None or self._for_text[0] is not offered:
            self._for_text = offered, Toolbox([*offered.toolbox.by_name.values(), *self._hosted.by_name.values()])
        return self._for_text[1]

    @cached
    def _hosted(self) -> Toolbox:
        if not self._files.by_name:
            return stand_in("_")  # without any tool, the machine would not look for calls
        prefixed = [(f"mcp__{tool.server}__{tool.name}", tool) for tool in self._files.given if tool.server]
        return under_names([*self._files.by_name.items(), *prefixed])
