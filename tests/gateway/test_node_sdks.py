"""The official Node SDKs and their accumulators, in a tool loop through the gateway."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.client import TIMEOUT
from tests.support.sdk_agents import (
    AS_TEXT,
    CLEAN,
    GOT_CLEAN,
    GOT_REPAIRED,
    GOT_TEXT,
    REFUSED,
    REPAIRABLE,
    SCHEMA,
    rig_in,
)
from tests.support.tools import PROJECT
from tests.support.upstream import OUTPUT_TOKENS, Reply, Thought

PACKAGES = PROJECT / ".ci/mcp/node_modules"
HAS_SDKS = shutil.which("node") and all((PACKAGES / name).is_dir() for name in ("openai", "@anthropic-ai/sdk"))
LOOP = [
    Reply("Looking.", REPAIRABLE),
    Reply(AS_TEXT),
    *(Reply(Thought("Hm."), REFUSED), Reply("Again.", CLEAN, REPAIRABLE)),
    *(Reply(REFUSED), Reply(REFUSED), Reply("I cannot.")),
]


@pytest.fixture
def rig(tmp_path):
    with rig_in(tmp_path) as rig:
        yield rig


@pytest.mark.skipif(not HAS_SDKS, reason="the Node SDKs are not in .ci/mcp; .ci/run installs them")
def test_a_repair_a_call_as_text_a_retry_and_an_answer_in_words(rig):
    rig.upstream.play(*LOOP * 6)
    command = ["node", Path(__file__).with_name("sdk_loops.cjs"), rig.gateway.url, json.dumps(SCHEMA)]
    env = {"PATH": os.environ["PATH"], "NODE_PATH": str(PACKAGES)}
    node = subprocess.run(command, env=env, capture_output=True, text=True, timeout=TIMEOUT)
    assert node.returncode == 0, node.stderr
    loops = json.loads(node.stdout)
    assert len(loops) == 6 and len(rig.upstream.bodies) == 6 * len(LOOP)
    for name, turns in loops.items():
        texts, calls, tokens = zip(*turns, strict=True)
        assert texts == ("Looking.", "", "Again.", "I cannot."), name
        got = [list(map(tuple, each)) for each in calls]
        assert got == [[GOT_REPAIRED], [GOT_TEXT], [GOT_CLEAN, GOT_REPAIRED], []], name
        assert tokens == (OUTPUT_TOKENS,) * 4, name
