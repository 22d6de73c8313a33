"""The recipes in docs/agents.md are the ones that the real agents are run with."""

import configparser
import json
import re
import shlex
import subprocess
import tomllib

import httpx
import pytest
import yaml

from tests.bench.real_recipes import AGENTS
from tests.support.client import COMMAND, TIMEOUT
from tests.support.tools import PROJECT
from tests.support.upstream import Reply, Upstream

PAGE = (PROJECT / "docs" / "agents.md").read_text(encoding="utf-8")
FILES = re.findall(r"^\*\*(\w+) .* In `~/(.*)`:\n\n```(\w+)\n([^`]*)```", PAGE, re.MULTILINE)
READERS = {"json": json.loads, "yaml": yaml.safe_load, "toml": tomllib.loads}


def test_every_file_of_the_page_is_found():
    assert len(FILES) == len(re.findall(r"^```(?:json|yaml|toml)$", PAGE, re.MULTILINE)) > 0


@pytest.mark.parametrize(("name", "path", "language", "shown"), FILES, ids=[name for name, *_ in FILES])
def test_a_file_is_the_one_that_is_run_less_its_switches_for_telemetry(name, path, language, shown):
    content = AGENTS[name.lower()].recipe.files[path]
    text = (content if isinstance(content, str) else json.dumps(content)).replace("{url}", "http://127.0.0.1:8484/v1")
    assert READERS[language](shown).items() <= READERS[language](text).items()


def test_the_units_command_serves_and_stops_cleanly(tmp_path):
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(PROJECT / "docs" / "examples" / "argrepair.service")
    (tmp_path / unit["Service"]["ConfigurationDirectory"]).mkdir()
    with Upstream() as upstream:
        upstream.play(Reply("Hello."))
        line = re.sub(r"http://\S+", upstream.url, unit["Service"]["ExecStart"]).replace("%E", str(tmp_path))
        command = [*COMMAND, *shlex.split(line)[1:], "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as gateway:
            try:
                url = f"{gateway.stdout.readline().split()[-1]}/chat/completions"
                answer = httpx.post(url, json={"model": "m", "messages": []}, timeout=TIMEOUT, trust_env=False)
            finally:
                gateway.terminate()
    assert "Hello." in answer.text and gateway.returncode == 0
