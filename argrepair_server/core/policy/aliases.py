"""The common aliases. Each group is good in every direction, and in any spelling."""

from ..schema.node import Node
from ..syntax.names import fold

GROUPS = (
    ("path", "file", "filename", "filepath", "pathname", "target_file", "absolute_path"),
    ("content", "contents", "text", "body", "file_text", "file_content", "file_contents"),
    ("command", "cmd", "command_line", "cmdline", "shell_command"),
    ("query", "q", "search_query", "search_term", "query_string"),
    ("directory", "dir", "folder", "dir_path", "directory_path", "folder_path"),
    ("cwd", "workdir", "working_dir", "working_directory"),
    ("recursive", "recurse", "recursively"),
    ("op", "operation", "action"),
    ("old", "old_text", "old_string", "old_str", "old_content"),
    ("new", "new_text", "new_string", "new_str", "new_content"),
)
# When optional, these often name an output.
_ONLY_IF_REQUIRED = ("file", "filename")

_GROUP_OF = {fold(name): tuple(map(fold, group)) for group in GROUPS for name in group}


def group_of(folded: str) -> tuple[str, ...]:
    return _GROUP_OF.get(folded, ())


def aliased(folded: str, node: Node) -> list[str]:
    """The properties of `node` that a key is a common alias of."""
    return [
        name
        for other in group_of(folded)
        if other != folded
        for name in node.spellings.get(other, ())
        if other not in _ONLY_IF_REQUIRED or name in node.required
    ]
