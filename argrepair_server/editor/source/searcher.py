"""The process that searches the source for one editor. A parser holds the GIL, so in the server it would delay calls.

It answers each pickled Question on its input, and ends with that input.
"""

import pickle
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ...system.environment import Root, is_marked
from ...system.log import log_bug
from ..locate.found import SUFFIXES, Wanted

_BUILT = (".d.ts", ".d.mts", ".d.cts", ".min.js")


class Question(NamedTuple):
    wanted: frozenset[Wanted]
    unsaved: Mapping[Path, str]
    looks_at_disk: bool = False
    """Whether to look for new and changed files everywhere, and not only where the tools were found."""


def serve(root: Root) -> None:
    from ...workspace.files.finder import Finder
    from ...workspace.files.watched import stamp_of
    from ..locate.files import Files
    from ..locate.index import Index

    sys.setrecursionlimit(5000)  # a long chain of `+` or of methods is a deep tree
    globs = tuple(f"**/*{suffix}" for suffix in SUFFIXES)
    finder = Finder(root.path, globs, deep=root.deep or is_marked(root.path), is_for_source=True)
    index, sent = Index(Files(stamp_of)), None
    while True:
        question: Question = pickle.load(sys.stdin.buffer)
        index.set_unsaved(question.unsaved)
        if question.looks_at_disk or sent is None:
            index.look_at(path for path in finder.find() if not path.name.endswith(_BUILT))
        found = index.find(question.wanted)
        pickle.dump(None if found is sent else found, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        sent = found


def main() -> None:
    try:
        serve(pickle.load(sys.stdin.buffer))
    except (EOFError, BrokenPipeError):
        pass  # the editor has gone
    except Exception as error:
        log_bug(error)
