"""What all the connections of one server share."""

from pathlib import Path

from ..cascade.result import Outcome
from .feed import Feed
from .log import log_bug


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.feed = Feed()

    def record(self, outcome: Outcome, model: str | None) -> None:
        if outcome.notices:
            self.feed.report(outcome, model)
        if outcome.bug:
            log_bug(outcome.bug)
