"""From the counters, which have a row for each model, to each tool's faults."""

from collections import Counter, defaultdict

from ...core.policy.entry import ITEM
from ...core.schema.references import unescape
from ...core.syntax.names import fold
from ...telemetry.counter_key import OTHER, FaultKey, Times
from ...telemetry.counts import Counts
from ...workspace.files.settings import Settings
from . import advice
from .fault import Fault

_RESULTS = ("worked", "failed")
_Rows = list[tuple[FaultKey, Times]]
_Place = tuple[str, str, str]
"""Tool, server and path."""


def gather(counts: Counts, settings: Settings) -> list[Fault]:
    safe = _with_a_safe_alias(counts)
    groups: defaultdict[FaultKey, _Rows] = defaultdict(list)
    for key, times in sorted(counts.faults.items()):
        was_passed = key._replace(fate="passed") in counts.faults
        if key.alias and _place_of_key(key) not in safe and not _is_mended(key, settings):
            key, times = key._replace(alias=""), times._replace(alone=0)
        if times.calls:
            fate = key.fate
            if fate in _RESULTS:
                # Only where it is observed does a call run that would be asked about.
                fate = "passed" if was_passed else "asked"
            group = key._replace(model="", is_observed=False, may_open=key.may_open and not key.is_key, fate=fate)
            groups[group].append((key, times))
    # A filter by time may keep a result, and leave out its call.
    called = {key: rows for key, rows in groups.items() if any(row.fate not in _RESULTS for row, _ in rows)}
    faults = _one_for_each_mistake([_fault(key, rows, settings) for key, rows in called.items()])
    for fault in faults:
        fault.what, fault.advice, fault.setting = advice.what(fault), advice.advice(fault), advice.setting(fault)
    return faults


def _one_for_each_mistake(faults: list[Fault]) -> list[Fault]:
    """Leaves out each missing property that a key was sent in place of, since that key's fault says both."""
    objects: defaultdict[tuple[str, ...], list[Fault]] = defaultdict(list)
    for fault in faults:
        objects[fault.tool, fault.server, fault.path.rpartition("/")[0], fault.fate].append(fault)
    covered = {id(fault) for fault in faults if fault.alias and not fault.is_key}
    for own in objects.values():
        missing = [fault for fault in own if fault.keyword == "required" and not fault.is_key]
        keys = [fault for fault in own if fault.is_key and fault.fate != "repaired" and not fault.is_warning]
        stand_ins = {(fault.alias, fault.name) for fault in missing}
        for key in (key for key in keys if (key.name, key.alias) in stand_ins):
            key.displaces = key.alias
        missing, keys = ([fault for fault in group if not fault.alias] for group in (missing, keys))
        # A key that was never a call's only fault, and came as often as the property was missing, came with it.
        keys = [key for key in keys if not key.alone]
        if len(missing) == len(keys) == 1 and missing[0].models == keys[0].models and keys[0].name != OTHER:
            keys[0].displaces, keys[0].alone = missing[0].name, missing[0].alone
            covered.add(id(missing[0]))
    return [fault for fault in faults if id(fault) not in covered]


def _place_of_key(key: FaultKey) -> _Place:
    """For a missing property, that of the key which was sent in its place."""
    return key.tool, key.server, key.path if key.is_key else f"{key.path.rpartition('/')[0]}/{key.alias}"


def _with_a_safe_alias(counts: Counts) -> set[_Place]:
    """An alias holds for every later call, so one call in which it would have been wrong rules it out."""
    verdicts: defaultdict[_Place, set[str]] = defaultdict(set)
    for key in counts.faults:
        if key.is_key and key.fate != "repaired":
            verdicts[_place_of_key(key)].add(key.alias)
    return {place for place, aliases in verdicts.items() if len(aliases) == 1 and "" not in aliases}


def _is_mended(key: FaultKey, settings: Settings) -> bool:
    """Whether the settings have since been given the alias, or the `stringify`, that it called for."""
    entry, name = settings.entry_for(key.tool, key.server or None), unescape(key.path.rpartition("/")[2])
    if entry and key.may_open and not key.is_key:
        steps = tuple(ITEM if step == OTHER else unescape(step) for step in key.path.split("/")[1:])
        return entry.fields.get(steps) == "stringify"
    sent, meant = (name, key.alias or key.meant) if key.is_key else (key.alias, name)
    aliases = {fold(alias): target for alias, target in entry.aliases.items()} if entry else {}
    return key.fate != "repaired" and aliases.get(fold(sent)) == meant


def _fault(key: FaultKey, rows: _Rows, settings: Settings) -> Fault:
    worked, failed = (sum(times.calls for row, times in rows if row.fate == fate) for fate in _RESULTS)
    rows = [(row, times) for row, times in rows if row.fate not in _RESULTS]
    models: Counter[str] = Counter()
    for row, times in rows:
        models[row.model] += times.calls
    entry = settings.entry_for(key.tool, key.server or None)
    return Fault(
        *(key.tool, key.server, key.path, key.is_key, key.fate, key.code, key.keyword),
        models=dict(models.most_common()),
        observed=sum(times.calls for row, times in rows if row.is_observed),
        alone=sum(times.alone for _, times in rows),
        seen=max(times.seen for _, times in rows),
        meant=key.meant,
        alias=key.alias,
        may_open=all(row.may_open for row, _ in rows) and not (key.is_key and entry and entry.origin),
        is_mended=_is_mended(key, settings),
        worked=worked,
        failed=failed,
    )
