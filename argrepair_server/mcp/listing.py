"""One list of a server's tools."""

import math
import time

from ..core.syntax.values import Json
from .judge import ServerTools, compile_tools
from .message import Message
from .server import OwnRequestFailed

_MAX_PAGES = 1000


class ToolListing:
    """The server's tools, gathered page by page."""

    def __init__(self, version: str | None, changes: int = 0) -> None:
        self.version, self.changes = version, changes
        self.began = self.ended = time.monotonic()
        self.good_until = math.inf
        self.by_name: dict[str | None, Json] = {}
        self.cursor: str | None = None
        """Of the next page, while there is one."""
        self._cursors: set[str] = set()
        self._compiled: ServerTools | None = None

    def add(self, answer: Message) -> None:
        """Adds a page. Raises OwnRequestFailed."""
        page = answer.value("result")
        if not (isinstance(page, dict) and isinstance(page.get("tools"), list)):
            raise OwnRequestFailed("the server's answer to tools/list has no tools")
        self.by_name |= {str(tool.get("name")) if isinstance(tool, dict) else None: tool for tool in page["tools"]}
        self.ended = time.monotonic()
        if isinstance(life := page.get("ttlMs"), int | float):
            self.good_until = min(self.good_until, self.ended + max(0, min(life, 1e15)) / 1000)
        # An empty cursor is a valid one, but one seen before leads only to the same page.
        cursor = page.get("nextCursor")
        self.cursor = cursor if isinstance(cursor, str) and cursor not in self._cursors else None
        if self.cursor is not None:
            self._cursors.add(self.cursor)
        if len(self._cursors) >= _MAX_PAGES:
            raise OwnRequestFailed(f"the server lists its tools on more than {_MAX_PAGES:,} pages")

    def compiled(self, server: str) -> ServerTools:
        """Compiles the tools on first use, since that may take long."""
        self._compiled = self._compiled or compile_tools(server, [*self.by_name.values()])
        return self._compiled

    def is_quick(self, name: str, size: int) -> bool:
        """Whether arguments of this many bytes are sure to be judged too soon to be worth handing to a thread."""
        tool = self._compiled.registry.toolbox.by_name.get(name) if self._compiled else None
        return tool is not None and size <= tool.tool.quick_bytes
