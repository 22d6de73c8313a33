"""What every form of the report shows, worked out from the counts."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ..policy.entry import label
from ..syntax.names import fold
from ..syntax.values import Json
from ..telemetry.counter_key import FaultKey, Times
from ..telemetry.counts import Counts
from ..workspace.files.settings import Settings
from ..workspace.workspace import Workspace
from . import advice
from .fault import Fault
from .outcomes import Outcomes

_FATES = ("refused", "passed", "repaired")

_Rows = list[tuple[FaultKey, Times]]
_Place = tuple[str, str, str]
"""Tool, server and path."""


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
        self.groups = dict(sorted(groups.items(), key=lambda item: (item[1].worst_first(), item[0])))
        """By tool and model, with the highest rate of refusals first."""
        self.faults = sorted(_faults(counts, settings), key=_worst_first)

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


def saved_report(workspace: Workspace, tool: str | None = None) -> Report:
    return Report(workspace.counters.read(tool)[0], workspace.settings)


def _joined(parts: Iterable[Outcomes]) -> Outcomes:
    whole = Outcomes()
    for part in parts:
        whole.acted += part.acted
        whole.watched += part.watched
        whole.shapes += part.shapes
    return whole


def _is_a_fix(fault: Fault) -> bool:
    # A missing property that has an alias is mended with its key, and a bystander has nothing to mend.
    has_own_fix = fault.is_key if fault.alias else not advice.is_bystander(fault)
    return fault.fate == "refused" and has_own_fix and not fault.is_mended


def _worst_first(fault: Fault) -> tuple[object, ...]:
    # A refusal that has other causes too counts for half.
    weight = fault.count + fault.alone
    return _FATES.index(fault.fate), not _is_a_fix(fault), -weight, fault.label, fault.path, fault.code, fault.keyword


def _safe_aliases(counts: Counts) -> dict[_Place, str]:
    """An alias holds for every later call, so one call in which it would have been wrong rules it out."""
    found: defaultdict[_Place, set[str]] = defaultdict(set)
    for key in counts.faults:
        if key.is_key and key.fate != "repaired":
            found[key.tool, key.server, key.path].add(key.alias)
    return {place: names.pop() for place, names in found.items() if len(names) == 1}


def _faults(counts: Counts, settings: Settings) -> Iterable[Fault]:
    aliases = _safe_aliases(counts)
    groups: defaultdict[tuple[object, ...], _Rows] = defaultdict(list)
    for key, times in counts.faults.items():
        if times.calls:
            # A missing property's row names the key that stood in for it.
            place = f"{key.path.rpartition('/')[0]}/{key.alias}" if key.alias and not key.is_key else key.path
            alias = key.alias if aliases.get((key.tool, key.server, place)) else ""
            kept = key._replace(alias=alias)
            alone = times.alone if alias == key.alias else 0
            group = kept._replace(model="", is_observed=False, may_open=False)
            groups[group].append((kept, times._replace(alone=alone)))
    return (_fault(rows, settings) for rows in groups.values())


def _fault(rows: _Rows, settings: Settings) -> Fault:
    key, models = rows[0][0], Counter[str]()
    for row, times in sorted(rows):
        models[row.model] += times.calls
    entry = settings.entry_for(key.tool, key.server or None)
    fault = Fault(
        *(key.tool, key.server, key.path, key.is_key, key.fate, key.code, key.keyword),
        models=dict(models.most_common()),
        observed=sum(times.calls for row, times in rows if row.is_observed),
        alone=sum(times.alone for _, times in rows),
        seen=max(times.seen for _, times in rows),
        meant=key.meant,
        alias=key.alias,
        may_open=all(row.may_open for row, _ in rows) and not (entry and entry.origin),
    )
    sent = fault.name if fault.is_key else fault.alias
    # An alias that the settings had all along does not mend a key that is refused for having a rival.
    could_be_mended = fault.fate != "repaired" and fault.code != "ambiguous-alias"
    fault.is_mended = bool(entry and sent and could_be_mended and fold(sent) in map(fold, entry.aliases))
    fault.what, fault.advice, fault.setting = advice.what(fault), advice.advice(fault), advice.setting(fault)
    return fault
