"""npm's jsonrepair followed by ajv, installed on first use."""

import json
import shutil
import subprocess
from pathlib import Path

from .tables import Skipped

FOLDER = Path(__file__).with_name("peers")


def versions():
    return json.loads((FOLDER / "package.json").read_text())["dependencies"]


def install():
    npm = shutil.which("npm")
    if not npm or not shutil.which("node"):
        raise Skipped("Node.js or npm is missing")
    for command in (["ls"], ["ci", "--ignore-scripts", "--no-audit"]):
        if subprocess.run([npm, *command], cwd=FOLDER, capture_output=True).returncode == 0:
            return
    raise Skipped("`npm ci` failed in tests/bench/peers")


def repair_all(calls):
    """The value for each pair of text and schema, or None for a refusal."""
    install()
    given = json.dumps([{"text": text, "schema": schema} for text, schema in calls]).encode()
    return json.loads(subprocess.check_output(["node", "repair.js"], input=given, cwd=FOLDER))
