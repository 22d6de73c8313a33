import json

import msgspec
import pytest

from argrepair_server.core.policy.entry import read_entry
from argrepair_server.rpc import reporter
from argrepair_server.service.service import Request, Service
from argrepair_server.system.environment import find_root
from argrepair_server.telemetry.sighting import sighting_of
from argrepair_server.workspace.files.settings import Settings
from argrepair_server.workspace.registry import Registry
from argrepair_server.workspace.workspace import Workspace
from tests.support.tools import STRING, obj, tool

ENTRY = {"fields": {"a[].b": "unescape"}, "disable": ["envelope"], "posture": "minimal", "names": ["u"]}


@pytest.mark.parametrize(("aliases", "is_shown"), [({}, True), ({"keywords": "query"}, False)])
def test_a_refusal_under_older_settings_shows_only_if_the_new_ones_do_not_mend_it(root, aliases, is_shown):
    def registry():
        tools = Registry()
        tools.register(tool(obj("query", query=STRING)))
        return tools

    older = Settings({"t": read_entry(ENTRY, ["envelope"])})
    outcome = Service(lambda: older).repair(Request("t", {"keywords": "x"}), registry())
    sent = msgspec.json.decode(msgspec.json.encode(sighting_of(outcome, None), enc_hook=reporter._as_judged))

    (root / "argrepair.json5").write_text(json.dumps({"tools": {"t": {**ENTRY, "aliases": aliases}}}))
    daemon = Workspace(find_root(str(root)))
    call = reporter.read_report(sent, registry().follow(daemon.settings.tools).by_name)
    daemon.record(call, daemon)
    assert call.configured.entry == outcome.tool.entry
    assert bool(daemon.feed.tallies()) == is_shown
