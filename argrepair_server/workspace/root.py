"""Where a workspace starts, and where the user's state is kept."""

import os
from pathlib import Path

SETTINGS_FILE = "argrepair.json5"


def find_root(start: Path) -> Path:
    """The nearest folder upward that holds the settings or a git repository, else `start`."""
    start = start.resolve()
    marked = (folder for folder in (start, *start.parents) if is_marked(folder))
    return next(marked, start)


def is_marked(folder: Path) -> bool:
    return os.path.exists(folder / SETTINGS_FILE) or os.path.exists(folder / ".git")


def state_folder() -> Path:
    """It follows no XDG variable: MCP hosts pass few, and an agent and its editor must agree on the place."""
    chosen = os.environ.get("ARGREPAIR_STATE_DIR")
    return Path(os.path.realpath(os.path.expanduser(chosen or "~/.local/state/argrepair")))
