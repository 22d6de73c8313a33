"""Calls through the real cascade, counted in this process."""

from msgspec.structs import replace

from argrepair_server.authoring.report.summary import Report
from argrepair_server.core.cascade.base.toolbox import Toolbox
from argrepair_server.service.service import Request, Service
from argrepair_server.telemetry.sighting import sighting_of
from argrepair_server.telemetry.tally import Tally
from argrepair_server.workspace.files.settings import Settings
from argrepair_server.workspace.registry import compile_tool
from tests.support.tools import BOOLEAN, STRING, obj, tool

BASH = tool(
    obj(
        "command",
        command=STRING,
        timeout={"type": "integer", "maximum": 600},
        level={"enum": ["low", "high"]},
        dryRun=BOOLEAN,
    ),
    "bash",
)


def outcome_of(definition, arguments, *, is_observed=False, **request):
    toolbox = Toolbox([compile_tool(definition)])
    outcome = Service(Settings).repair(Request(definition["name"], arguments, **request), toolbox)
    return replace(outcome, is_observed=is_observed)


def counts_of(definition, *calls, model="m", **options):
    tally = Tally()
    for arguments in calls:
        tally.add(sighting_of(outcome_of(definition, arguments, **options), model))
    return tally.counts()


def report_of(*parts, settings=None):
    counts = Tally().counts()
    for part in parts:
        counts.add(part)
    return Report(counts, settings or Settings())
