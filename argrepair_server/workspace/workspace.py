"""What all the connections of one server share."""

import threading
from collections.abc import Callable

from ..core.syntax.values import Json
from ..system.environment import SETTINGS_FILE, Root
from ..system.log import log_bug
from ..telemetry.counters import Counters
from ..telemetry.feed import Feed
from ..telemetry.sighting import Sighting
from .files.settings import Settings, read_settings
from .files.source import FileError, FileFinding
from .files.tool_files import Snapshot, ToolFiles
from .files.watched import Watched
from .sources import Sources

_POLL_SECONDS = 0.1
_FLUSH_SECONDS = 1.0


class Workspace:
    has_unsaved = False
    """Always false. A connection works with a Workspace or with an editor's View of it, which may have some."""

    def __init__(self, root: Root, *, shared: bool = False) -> None:
        self.root = root
        self.shared = shared
        self.feed = Feed()
        self.sources = Sources()
        self.counters = Counters(root)
        self.settings = Settings()
        self.settings_findings: list[FileFinding] = []
        self.other_versions: frozenset[str] = frozenset()
        """The versions of the other daemons that serve this root."""
        self.settings_file = Watched(root.path / SETTINGS_FILE)
        self._tool_files: ToolFiles | None = None
        self._loading = threading.Lock()
        self._first_search = threading.Lock()
        self._saves = 0
        self._closed = threading.Event()
        if self.settings_file.poll():
            # Settings that were never readable may be the ones that say not to count.
            self.settings = Settings(telemetry=False)
            self._load_settings()

    def start(self) -> None:
        """Follow the files and save the counters, until `close`."""
        for job, seconds in (
            (self.refresh, _POLL_SECONDS),
            (self.search, _POLL_SECONDS),
            (self._flush, _FLUSH_SECONDS),
        ):
            threading.Thread(target=self._repeat, args=(job, seconds), daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self.counters.close()

    def _flush(self) -> None:
        self.counters.flush()
        if self._saves != (saves := self.counters.saves):
            self._saves = saves
            self.feed.changed()  # the lenses show the counts

    def _repeat(self, job: Callable[[], None], seconds: float) -> None:
        while not self._closed.wait(seconds):
            try:
                job()
            except Exception as error:
                log_bug(error)
                self._closed.wait(5)

    def files(self) -> Snapshot:
        """The tool files. They are first searched for when first needed, which for many agents is never."""
        if self._tool_files is None:
            with self._first_search:
                if self._tool_files is None:
                    found = ToolFiles()
                    found.search(self.root, self.settings)
                    found.refresh(self.root, self.settings)
                    self._tool_files = found
        return self._tool_files.snapshot

    @property
    def findings(self) -> list[FileFinding]:
        """Of the settings, and of the tool files if they have been read."""
        return [*self.settings_findings, *(self._tool_files.snapshot.findings if self._tool_files else ())]

    def stats(self) -> dict[str, Json]:
        report = self.counters.report()
        if self.settings_findings and not self.settings.telemetry:
            report.setdefault("warning", f"Calls are not being counted. {self.settings_findings[0]}")
        return report

    def search(self, *, saved: str | None = None, now: bool = False) -> None:
        """Apart from `refresh`, so that a long search holds up no reload."""
        if self._tool_files:
            self._tool_files.search(self.root, self.settings, saved=saved, now=now)

    def refresh(self) -> None:
        with self._loading:
            is_changed = self.settings_file.poll()
            if is_changed:
                self._load_settings()
            if files := self._tool_files:
                before = files.snapshot.toolbox
                if files.refresh(self.root, self.settings):
                    is_changed = True
                    self.feed.files_changed(before, files.snapshot.toolbox)
        if is_changed:
            self.feed.changed()

    def _load_settings(self) -> None:
        """Wrong settings leave the last good ones in force."""
        try:
            settings = read_settings(self.settings_file.path, self.settings_file.content)
        except FileError as error:
            self.settings_findings = error.findings
            return
        if settings.models != self.settings.models:
            self.feed.withdraw_code("tool-not-allowed")
        self.settings, self.settings_findings = settings, []
        self.feed.settings_changed(settings.tools)

    def record_retry(self, model: str, tokens: int) -> None:
        if self.settings.telemetry:
            self.counters.count_retry(model, tokens)

    def record(self, call: Sighting, owner: object) -> None:
        """Count a call and report its problems. `owner` stands for whoever defined the tool."""
        if self.settings.telemetry:
            self.counters.count(call)
        if call.problems:
            self.feed.report(call, owner)
            # The settings may have been reloaded since the call was judged.
            entries, tool = self.settings.tools, call.configured
            if tool and tool.under(entries).fingerprint != tool.fingerprint:
                self.feed.settings_changed(entries)
