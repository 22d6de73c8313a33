"""From a call's redacted problems and repairs to its faults: the properties that failed, and the undeclared keys.

The tool's schema is at hand only here, so this is also where an alias is judged.
"""

from collections.abc import Iterator

from ..core.cascade.base.result import RedactedProblem
from ..core.policy.policy import Configured
from ..core.schema.node import Node
from ..core.schema.references import escape, unescape
from . import remedies
from .counter_key import OTHER, Fate, FaultKey
from .feed import ProblemTally
from .names import is_name
from .relevance import ABOUT_A_KEY, nodes_at
from .sighting import Sighting


def faults_in(call: Sighting) -> dict[FaultKey, bool]:
    """Each with whether it is the only reason for a refusal."""
    reported = list(dict.fromkeys(_reported(call)))
    beside = list(dict.fromkeys(_keys_beside(call, {fault.path for fault in reported})))
    # A property that is missing because it came under another key has the same cause as that key.
    stand_ins = {
        _sibling(key.path, key.alias): key.path.rpartition("/")[2] for key in (*reported, *beside) if key.alias
    }
    reported = [fault if fault.is_key else fault._replace(alias=stand_ins.get(fault.path, "")) for fault in reported]
    causes = [fault for fault in reported if fault.is_key or not fault.alias] + [key for key in beside if key.alias]
    return {fault: call.is_refused and causes == [fault] for fault in (*reported, *beside, *_repaired(call))}


def _fate(call: Sighting) -> Fate:
    return call.fate or ("refused" if call.is_refused else "passed")


def _reported(call: Sighting) -> Iterator[FaultKey]:
    for problem in call.problems:
        fault = _fault(call, _fate(call), problem.code, problem.path)
        fault = fault._replace(keyword=problem.keyword, meant=problem.meant)
        if fault.is_key:
            tally = _tally(call, problem)
            fault = _with_alias(fault, dict(remedies.aliases(tally)))._replace(
                may_open=remedies.could_be_generated(tally)
            )
        else:
            fault = fault._replace(may_open=remedies.could_be_stringified(_tally(call, problem)))
        yield fault


def _keys_beside(call: Sighting, reported: set[str]) -> Iterator[FaultKey]:
    """On an open object, a key that was sent in place of a required property is no problem of its own."""
    found: dict[str, FaultKey] = {}
    for problem in (problem for problem in call.problems if problem.code not in ABOUT_A_KEY):
        tally = _tally(call, problem)
        aliases = dict(remedies.aliases(tally))
        for key in remedies.undeclared_keys(tally):
            fault = _fault(call, _fate(call), problem.code, _sibling(problem.path, key))
            if fault.is_key and fault.path not in reported and not (fault.path in found and found[fault.path].alias):
                found[fault.path] = _with_alias(fault, aliases)
    yield from found.values()


def _repaired(call: Sighting) -> Iterator[FaultKey]:
    for rule, path, sent in call.repairs:
        if sent:
            fault = _fault(call, "repaired", rule, _sibling(path, sent))
            yield fault._replace(is_key=True, meant=unescape(path.rpartition("/")[2]))
        else:
            yield _fault(call, "repaired", rule, path)


def _fault(call: Sighting, fate: Fate, code: str, path: str) -> FaultKey:
    path, is_key = _screened(call.configured, path, code in ABOUT_A_KEY)
    return FaultKey(call.tool, call.server, call.model, call.is_observed, fate, code, path, is_key=is_key)


def _sibling(path: str, name: str) -> str:
    return f"{path.rpartition('/')[0]}/{escape(name)}"


def _tally(call: Sighting, problem: RedactedProblem) -> ProblemTally:
    tally = ProblemTally(call.tool, problem, None, None, None, 1, (), call.configured, problem.near, problem.sent)
    return tally._replace(server=call.server or None)


def _with_alias(fault: FaultKey, aliases: dict[str, str]) -> FaultKey:
    return fault._replace(alias=aliases.get(fault.path.rpartition("/")[2], ""))


def _screened(tool: Configured | None, path: str, is_about_a_key: bool) -> tuple[str, bool]:
    """The path with `*` for each key that may be a value, and whether it ends in an undeclared key."""
    names = [unescape(step) for step in path.split("/")[1:]]
    kept, is_key = "", False
    for depth, name in enumerate(names):
        owners = nodes_at(tool, names[:depth]) if tool else []
        is_declared = any(name in node.properties for node in owners)
        is_key = not is_declared and (is_about_a_key or (name != OTHER and any(node.properties for node in owners)))
        is_safe = is_declared or (is_name(name) and not any(map(_is_a_map, owners)))
        kept += f"/{escape(name) if is_safe else OTHER}"
    return kept, is_key


def _is_a_map(node: Node) -> bool:
    """A key is a map's even where it is unknown: to another branch of a union, or for failing the map's pattern."""
    takes_keys = node.is_map or node.keyword("patternProperties") or node.keyword("propertyNames")
    return bool(node.parts and "object" in node.types and takes_keys)
