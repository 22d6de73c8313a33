"""This process's judges. Each is made at its first call, so that a server may fork before or after."""

import atexit
import os
import threading
from typing import NamedTuple

from ...core.policy.posture import Posture, read_posture
from ...system.environment import Root, find_root, is_disabled
from ...system.log import warn_of_first
from ...workspace.workspace import Workspace
from ..judge import Judge, Options


class RepairSetup(NamedTuple):
    """What `repair_tool_calls` was given."""

    root: Root
    options: Options

    @property
    def is_off(self) -> bool:
        return self.options.posture is Posture.OFF or is_disabled()


def read_setup(
    observe: bool, model: str | None, posture: str | None, root: str | os.PathLike[str] | None
) -> RepairSetup:
    """Checks the options of `repair_tool_calls`. Raises TypeError or ValueError."""
    if not isinstance(model, str | None):
        raise TypeError(f"model must be a string, not {type(model).__name__}")
    if root is not None and not os.path.isdir(root):
        raise ValueError(f"root must be a folder, and {os.fspath(root)} is not")
    options = Options(model, None if posture is None else read_posture(posture), bool(observe))
    return RepairSetup(find_root(None if root is None else os.fspath(root)), options)


class _JudgeCache:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        """Starts afresh, as a forked child must: it has none of the threads, and must not save its parent's counts."""
        self._lock = threading.Lock()
        self._workspaces: dict[Root, Workspace] = {}
        self._judges: dict[RepairSetup, Judge] = {}

    def get(self, setup: RepairSetup) -> Judge:
        with self._lock:
            if setup.root not in self._workspaces:
                workspace = self._workspaces[setup.root] = Workspace(setup.root)
                warn_of_first(workspace.settings_findings)
                workspace.start()
            if setup not in self._judges:
                self._judges[setup] = Judge(self._workspaces[setup.root], setup.options)
            return self._judges[setup]

    def close(self) -> None:
        for judge in self._judges.values():
            judge.close()
        for workspace in self._workspaces.values():
            workspace.close()
        self.forget()


JUDGES = _JudgeCache()
atexit.register(JUDGES.close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=JUDGES.forget)
