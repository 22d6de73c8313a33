"""Where a workspace starts, where the user's state is kept, and the switch that turns repairs off."""

import os
from pathlib import Path
from typing import NamedTuple

SETTINGS_FILE = "argrepair.json5"


class Root(NamedTuple):
    path: Path
    deep: bool = True
    """False for a folder that nothing marks as a workspace, of which only the top is searched for tool files."""

    @property
    def key(self) -> str:
        """Names this root's files in the state folder."""
        import hashlib  # not needed for a first answer

        return hashlib.sha256(os.fsencode(self.path)).hexdigest()[:16]


def find_root(given: str | None, start: Path | None = None) -> Root:
    """`given`, else the nearest folder upward from `start` that holds the settings or a git repository."""
    if given is not None:
        return Root(Path(given).resolve())
    start = (start or Path.cwd()).resolve()
    return next((Root(folder) for folder in (start, *start.parents) if is_marked(folder)), Root(start, deep=False))


def is_marked(folder: Path) -> bool:
    return os.path.exists(folder / SETTINGS_FILE) or os.path.exists(folder / ".git")


def state_folder() -> Path:
    """It follows no XDG variable: MCP hosts pass few, and an agent and its editor must agree on the place."""
    chosen = os.environ.get("ARGREPAIR_STATE_DIR")
    return Path(os.path.realpath(os.path.expanduser(chosen or "~/.local/state/argrepair")))


def is_disabled() -> bool:
    return os.environ.get("ARGREPAIR_DISABLE", "").strip().lower() in ("1", "true", "yes")
