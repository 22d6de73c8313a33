"""Measures argrepair against its goals and its peers, and prints the tables of docs/figures.md."""

import argparse
from pathlib import Path

from . import edit, feed, in_process, memory, quality, replies, round_trips, scaling
from .tables import Skipped, heading, line

FIGURES = {
    "clean": round_trips.clean,
    "repaired": round_trips.repaired,
    "start": round_trips.start,
    "large": round_trips.large,
    "in-process": in_process.in_process,
    "scale-string": scaling.string,
    "scale-members": scaling.members,
    "scale-rules": scaling.rules,
    "scale-tools": scaling.tools,
    "scale-clients": scaling.clients,
    "reply-prose": replies.prose,
    "scale-reply": replies.long_reply,
    "scale-openers": replies.openers,
    "scale-echoes": replies.echoes,
    "scale-stream": replies.streamed,
    "memory": memory.memory,
    "feed": feed.feed,
    "edit": edit.edit,
}
ROWS = [*FIGURES, "quality"]


def print_figures(names, cases):
    heading("Row", "Work", "Measured", "Ratio", "Goal", "Reached")
    for name in names:
        try:
            *cells, reached = FIGURES[name](cases)
            line(f"`{name}`", *cells, "Yes" if reached else "No")
        except Skipped as reason:
            line(f"`{name}`", f"Skipped: {reason}", "", "", "", "")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
    parser.add_argument(
        "--cases", type=Path, metavar="DIR", help="a folder with real.jsonl and tools/notion.tools.json"
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; the default is all")
    options = parser.parse_args()
    rows = options.rows or ROWS
    if unknown := [name for name in rows if name not in ROWS]:
        parser.error(f"no row is called {unknown[0]}; choose from {', '.join(ROWS)}")
    if figures := [name for name in rows if name in FIGURES]:
        print_figures(figures, options.cases)
    if "quality" in rows:
        quality.print_tables(options.cases)


if __name__ == "__main__":
    main()
