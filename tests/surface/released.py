"""The released surface, and the installed command that is checked against it."""

import sys
import tomllib
from pathlib import Path

RELEASED = tomllib.loads(Path(__file__).with_name("released.toml").read_text(encoding="utf-8"))
ARGREPAIR = [str(Path(sys.executable).with_name("argrepair"))]
