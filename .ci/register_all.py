"""Fails unless every tool in the given files registers."""

import json
import sys
from pathlib import Path

from argrepair_server.workspace.registry import Registry

results = [Registry().register(json.loads(Path(path).read_bytes())) for path in sys.argv[1:]]
rejected = [item for result in results for item in result.rejected]
print(f"{sum(len(result.registered) for result in results)} tools registered, {len(rejected)} rejected", *rejected)
sys.exit(bool(rejected))
