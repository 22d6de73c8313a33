"""ReAct: a line for the tool, and a line for its input."""

from ...syntax.patterns import regex
from ..bodies.json_calls import read_arguments
from ..cursor import GAP, NAME, Dialect, Family

FAMILY = Family(
    (Dialect("react", regex(rf"Action: ?(?P<name>{NAME}){GAP}Action Input:"), read_arguments, ("Action:",)),)
)
