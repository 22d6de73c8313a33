"""What others may ask of the cascade's steps without running a call. Nothing outside the cascade imports a step."""

from .steps.s0_tool_name import is_near_a_tool, tool_for, tools_named
from .steps.s1_parse.bare_words import children
from .steps.s1_parse.remarks import says_nothing
from .steps.s1_parse.rules import SYNTAX_RULES
from .steps.s3_keys.renames import properties_for

__all__ = [
    "SYNTAX_RULES",
    "children",
    "is_near_a_tool",
    "properties_for",
    "says_nothing",
    "tool_for",
    "tools_named",
]
