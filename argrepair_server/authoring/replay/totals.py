"""What came of a replay's calls. Each table has a bounded number of rows."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from ...core.cascade.base.result import STATUSES, Outcome
from ...core.syntax.values import Json
from ...core.syntax.words import counted
from ...telemetry.names import public_tool_name
from ...telemetry.sighting import public_model, sighting_of
from ...telemetry.tally import Tally
from .offers import MCP_NAME
from .turns import Lack

MAX_ROWS = 10_000
_MAX_NAMED = 8
_WHY = {Lack.SCHEMA: "for want of a schema", Lack.ARGUMENTS: "since the log lacks all or part of the arguments"}


def _row(table: Mapping[str, object], name: str) -> str:
    return name if name in table or len(table) < MAX_ROWS else "(other)"


def shown_name(name: str) -> str:
    """Returns a name from a log as it may be printed."""
    return name if MCP_NAME.fullmatch(name) else public_tool_name(name)


class Totals:
    def __init__(self) -> None:
        self.tally = Tally()
        self.unjudged: dict[Lack, Counter[str]] = {lack: Counter() for lack in Lack}
        self._total: Counter[str] = Counter()
        self._by_model: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._by_tool: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._by_rule: Counter[str] = Counter()
        self._by_code: Counter[str] = Counter()

    def add(self, outcome: Outcome, model: str | None) -> None:
        self.tally.add(sighting_of(outcome, model))
        result = outcome.result
        tool = outcome.tool.name if outcome.tool else shown_name(result.name)
        self._total[result.status] += 1
        self._by_model[_row(self._by_model, public_model(model) or "(no model)")][result.status] += 1
        self._by_tool[_row(self._by_tool, tool)][result.status] += 1
        self._by_rule.update(dict.fromkeys((item.rule for item in result.repairs), 1))
        self._by_code.update(problem.code for problem in result.problems[:1])

    def pass_over(self, lack: Lack, name: str) -> None:
        table = self.unjudged[lack]
        table[_row(table, shown_name(name))] += 1

    def notes(self) -> list[str]:
        """For people: the calls that the report leaves out, and how to bring them in."""
        notes = []
        for lack, table in self.unjudged.items():
            names = ", ".join(f"{name} ({count:,})" for name, count in table.most_common(_MAX_NAMED))
            more = f" and {counted(len(table) - _MAX_NAMED, 'more tool')}" if len(table) > _MAX_NAMED else ""
            notes += [f"{counted(table.total(), 'call')} not judged, {_WHY[lack]}: {names}{more}."] if table else []
        matches = (MCP_NAME.fullmatch(name) for name, _ in self.unjudged[Lack.SCHEMA].most_common())
        if server := next((match[1] for match in matches if match), None):
            notes.append(f"To judge the calls to {server}, save its tools and give that file with --tools:")
            notes.append(f"  argrepair snapshot --name {server} -- SERVER_COMMAND > {server}.tools.json")
        if not all(map(MCP_NAME.fullmatch, self.unjudged[Lack.SCHEMA])):
            notes.append("To judge an agent's own tools, record a session that calls them, and give it with --tools:")
            notes.append("  argrepair run --observe --record agent.jsonl -- AGENT_COMMAND")
        return notes

    def to_dict(self) -> dict[str, Json]:
        def row(counts: Counter[str]) -> dict[str, int]:
            return {"calls": counts.total(), **{status: counts[status] for status in STATUSES}}

        return {
            **row(self._total),
            "byModel": {name: row(counts) for name, counts in self._by_model.items()},
            "byTool": {name: row(counts) for name, counts in self._by_tool.items()},
            "byRule": dict(self._by_rule.most_common()),
            "byCode": dict(self._by_code.most_common()),
            "unjudged": {
                "calls": sum(table.total() for table in self.unjudged.values()),
                **{lack.value: dict(table.most_common()) for lack, table in self.unjudged.items()},
            },
        }
