"""What every form of the report shows, worked out from the counts."""

import functools
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ...core.policy.entry import label
from ...core.syntax.values import Json
from ...telemetry.counts import Counts
from ...workspace.files.settings import Settings
from ...workspace.workspace import Workspace
from . import advice
from .fault import Fault
from .gather import gather
from .outcomes import Outcomes


class Group(NamedTuple):
    label: str
    model: str
    is_observed: bool


class Report:
    def __init__(self, counts: Counts, settings: Settings) -> None:
        self.counts = counts
        self.total = Outcomes()
        groups: defaultdict[Group, Outcomes] = defaultdict(Outcomes)
        self._by_tool: defaultdict[str, list[tuple[str, Outcomes]]] = defaultdict(list)
        for key, count in sorted(counts.calls.items()):
            if (group := Group(label(key.tool, key.server), key.model, key.is_observed)) not in groups:
                self._by_tool[key.tool].append((key.server, groups[group]))
            groups[group].add(key, count)
            self.total.add(key, count)
        for fate, count in counts.fates.items():
            if outcomes := groups.get(Group(label(fate.tool, fate.server), fate.model, fate.is_observed)):
                self.total.add_fate(fate, outcomes.add_fate(fate, count))
        for fault, times in counts.faults.items():
            if fault.code == "invalid" and fault.keyword and times.calls and fault.fate not in ("worked", "failed"):
                group = Group(label(fault.tool, fault.server), fault.model, fault.is_observed)
                groups.get(group, Outcomes()).keywords[fault.keyword] += times.calls
        self.groups = dict(sorted(groups.items(), key=lambda item: (item[1].worst_first(), item[0])))
        """By tool and model, with the highest rate of refusals first."""
        self._settings = settings

    @functools.cached_property
    def faults(self) -> list[Fault]:
        """Worst first."""
        return sorted(gather(self.counts, self._settings), key=_worst_first)

    def outcomes_of(self, name: str, server: str | None = None) -> Outcomes:
        """Without `server`, of every tool of that name."""
        return _joined(group for owner, group in self._by_tool.get(name, ()) if server in (None, owner))

    def faults_of(self, name: str, server: str | None = None, path: str | None = None) -> list[Fault]:
        own = (fault for fault in self.faults if fault.tool == name and server in (None, fault.server))
        return [fault for fault in own if path is None or fault.concerns(path)]

    def faults_by_tool(self) -> dict[str, list[Fault]]:
        found: dict[str, list[Fault]] = {}
        for fault in self.faults:
            found.setdefault(fault.label, []).append(fault)
        return found

    def by_model(self) -> dict[Group, Outcomes]:
        """As `groups`, with all of a model's tools together."""
        parts: defaultdict[Group, list[Outcomes]] = defaultdict(list)
        for group, outcomes in self.groups.items():
            parts[group._replace(label="")].append(outcomes)
        joined = ((group, _joined(outcomes)) for group, outcomes in parts.items())
        return dict(sorted(joined, key=lambda item: (item[1].worst_first(), item[0])))

    def fixes(self) -> list[Fault]:
        """The faults whose mending would remove refusals, the most first."""
        return [fault for fault in self.faults if _is_a_fix(fault)]

    def to_json(self) -> dict[str, Json]:
        said = [fault.to_json() for fault in self.faults]
        return {**self.counts.to_json(), **({"advice": said} if said else {})}


def saved_report(workspace: Workspace, tool: str | None = None, *, with_faults: bool = True) -> Report:
    """Of one tool, or without faults, it is much less to read."""
    return Report(workspace.counters.read(tool, with_faults=with_faults)[0], workspace.settings)


def _joined(parts: Iterable[Outcomes]) -> Outcomes:
    whole = Outcomes()
    for part in parts:
        whole.acted += part.acted
        whole.watched += part.watched
        whole.results += part.results
        whole.shapes += part.shapes
        whole.keywords += part.keywords
    return whole


def _rank(fault: Fault) -> int:
    """What does not fit the schema comes first, whatever a host did with it, then warnings, then repairs."""
    return 2 if fault.fate == "repaired" else int(fault.is_warning)


def _is_a_fix(fault: Fault) -> bool:
    has_own_fix = bool(fault.alias or fault.displaces) or not advice.is_bystander(fault)
    return _rank(fault) == 0 and has_own_fix and not fault.is_mended


def _worst_first(fault: Fault) -> tuple[object, ...]:
    # A refusal that has other causes too counts for half.
    weight = fault.count + fault.alone
    return _rank(fault), not _is_a_fix(fault), -weight, fault.label, fault.path, fault.code, fault.keyword
